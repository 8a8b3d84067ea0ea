package benchmarks;

/** Little but calls: Fibonacci numbers, Takeuchi's function and the queens problem. */
public class Recursion {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int takeuchi(int x, int y, int z) {
        return y >= x ? z : takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
    }

    static int queens(int board, int columns, int rising, int falling) {
        if (columns == board) return 1;
        int solutions = 0;
        for (int free = board & ~(columns | rising | falling); free != 0; free &= free - 1) {
            int square = free & -free;
            solutions += queens(board, columns | square, (rising | square) << 1, (falling | square) >> 1);
        }
        return solutions;
    }

    static long round() {
        return fibonacci(32) + takeuchi(24, 16, 8) + queens((1 << 11) - 1, 0, 0, 0);
    }

    public static void main(String[] args) {
        Rounds.run(args, 2180998L, Recursion::round);
    }
}
