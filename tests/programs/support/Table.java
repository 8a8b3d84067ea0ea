package support;

/** Applies operations to every pair of awkward values, over and over, and prints a digest of the results. */
public final class Table {
    public static final long[] INTEGERS = {
        0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 63, 64, 127, 128, -129, 255, 32767, 32768, 65535, 65536, 1_000_000_007,
        Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1, 1L << 32, 0xFFFF_FFFFL, (1L << 53) + 1,
        0x0123_4567_89AB_CDEFL, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1,
    };
    public static final double[] REALS = {
        0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3, 1e10, -1e10, 1e19, -1e19, 16_777_217, 2147483647.5,
        2147483648.0, -2147483649.0, 0x1p63, -0x1p63, 0.49999999999999994, Float.MAX_VALUE, Float.MIN_VALUE,
        Double.MAX_VALUE, Double.MIN_VALUE, Double.MIN_NORMAL, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY,
        Double.NaN,
    };
    private static final int ROUNDS = 12;

    /** Operation number {@code operation} on the values at two indexes. */
    public interface Operations {
        long apply(int operation, int left, int right);
    }

    private Table() {}

    /** Prints a line for each operation, and another for each later round whose digest is not the first's. */
    public static void print(String label, int operationCount, int valueCount, Operations operations) {
        long[] first = new long[operationCount];
        for (int round = 0; round < ROUNDS; round++) {
            for (int operation = 0; operation < operationCount; operation++) {
                long digest = digest(operations, operation, valueCount);
                if (round == 0 || digest != first[operation]) {
                    first[operation] = digest;
                    Show.show(label, new long[] {operation, round, digest});
                }
            }
        }
    }

    private static long digest(Operations operations, int operation, int valueCount) {
        long digest = 0;
        for (int left = 0; left < valueCount; left++) {
            for (int right = 0; right < valueCount; right++) {
                try {
                    digest = mix(digest, operations.apply(operation, left, right));
                } catch (ArithmeticException thrown) {
                    digest = mix(digest, thrown.getMessage().hashCode());
                }
            }
        }
        return digest;
    }

    public static long mix(long digest, long value) {
        long mixed = (digest ^ value) * 0x9E37_79B9_7F4A_7C15L + 1;
        return mixed ^ mixed >>> 29;
    }
}
