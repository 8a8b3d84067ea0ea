package benchmarks;

/** Floating point in registers: a loop with a data-dependent exit. */
public class Mandelbrot {
    static int escapeTime(double re, double im) {
        double x = 0, y = 0;
        int steps = 0;
        while (steps < 200 && x * x + y * y <= 4) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
            steps++;
        }
        return steps;
    }

    static long round() {
        int size = 400;
        long sum = 0;
        for (int row = 0; row < size; row++) {
            for (int column = 0; column < size; column++) {
                sum += escapeTime(3.0 * column / size - 2, 3.0 * row / size - 1.5);
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, 6095446L, Mandelbrot::round);
    }
}
