package benchmarks;

/** Nested loops over arrays of arrays: a matrix product and a relaxation of its result. */
public class Matrices {
    static final int SIZE = 200;

    static double[][] filled(int seed) {
        double[][] matrix = new double[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++) matrix[i][j] = (i * seed + j) % 17 - 8.5;
        }
        return matrix;
    }

    static double[][] product(double[][] a, double[][] b) {
        double[][] result = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < b[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                result[i][j] = sum;
            }
        }
        return result;
    }

    static void relax(double[][] grid) {
        for (int i = 1; i < grid.length - 1; i++) {
            double[] above = grid[i - 1], row = grid[i], below = grid[i + 1];
            for (int j = 1; j < row.length - 1; j++) row[j] = (above[j] + below[j] + row[j - 1] + row[j + 1]) * 0.25;
        }
    }

    static long round() {
        double[][] grid = product(filled(3), filled(5));
        for (int pass = 0; pass < 40; pass++) relax(grid);
        return Double.doubleToLongBits(grid[SIZE / 2][SIZE / 3]);
    }

    public static void main(String[] args) {
        Rounds.run(args, 4632246298891505045L, Matrices::round);
    }
}
