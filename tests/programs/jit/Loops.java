// Loops that invite unrolling, vectors, hoisting and the removal of range checks, where each would be wrong if careless.
package jit;

import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;

import java.util.Arrays;
import support.Table;

public class Loops {
    static final int MAX = Integer.MAX_VALUE;
    static final int MIN = Integer.MIN_VALUE;

    static class Cell { int value; }

    static int[] ramp(int length) {
        int[] values = new int[length];
        for (int i = 0; i < length; i++) values[i] = i * 0x9E37_79B9;
        return values;
    }

    static void fill(int[] array, int from, int to, int offset) {
        for (int i = from; i < to; i++) array[i + offset] = i;
    }

    static void fillDown(int[] array, int from, int to, int offset) {
        for (int i = from; i >= to; i -= 2) array[offset - i] = i;
    }

    static void add(int[] to, int[] from, int shift) {
        for (int i = 0; i < to.length - shift; i++) to[i + shift] = from[i] + to[i + shift] * 3;
    }

    static int trips(int from, int to) {
        int trips = 0;
        for (int i = from; i <= to && trips < 100; i++) trips++;
        for (int i = from; i < to; i += 3) if (++trips > 200) break;
        for (int i = to; i > from; i -= 5) if (++trips > 300) break;
        return trips;
    }

    static long elementwise(int length) {
        int[] ints = ramp(length);
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        short[] shorts = new short[length];
        long[] longs = new long[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        for (int i = 0; i < length; i++) bytes[i] = (byte) ints[i];
        for (int i = 0; i < length; i++) bytes[i] = (byte) (bytes[i] >>> 2 ^ bytes[i] * 3);
        for (int i = 0; i < length; i++) chars[i] = (char) (bytes[i] - 1);
        for (int i = 0; i < length; i++) shorts[i] = (short) (chars[i] >> 1);
        for (int i = 0; i < length; i++) longs[i] = (long) ints[i] * ints[i] >> 7;
        for (int i = 0; i < length; i++) floats[i] = ints[i];
        for (int i = 0; i < length; i++) doubles[i] = floats[i] / 3.0;
        for (int i = 0; i < length; i++) doubles[i] = doubles[i] * doubles[i] - 1;
        for (int i = 0; i < length; i++) ints[i] = ints[i] << 35 | ints[i] >> 3;
        int sum = 0;
        int largest = MIN;
        long wideSum = 0;
        float ordered = 0;
        for (int value : ints) sum += value;
        for (int value : ints) wideSum += value;
        for (int value : ints) largest = Math.max(largest, value);
        for (float value : floats) ordered += value;
        return Arrays.deepHashCode(new Object[] {bytes, chars, shorts, longs, doubles, sum, largest, wideSum, ordered});
    }

    static int aliased(Cell a, Cell b, int[] x, int[] y) {
        int sum = 0;
        for (int i = 0; i < 8; i++) {
            a.value = i;
            b.value++;
            x[0] = i;
            y[0] += 2;
            sum += a.value * 100 + x[0];
        }
        return sum;
    }

    /** Nothing that can throw may be hoisted out of a loop that does not reach it. */
    static int invariants(int trips, Cell cell, int divisor, int[] array, Object text) {
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            sum++;
            if (i > 2) sum += cell.value + 100 / divisor + array[5] + ((String) text).length();
        }
        return sum;
    }

    record Row(int[] cells) {}

    /** Only the test of the array says that its element is a row. */
    static int typedByItsArray(Object[] array, int trips) {
        int sum = 0;
        if (array[0] == null) return -1;
        for (int i = 0; i < trips; i++) {
            if (array instanceof Row[] rows) sum += rows[0].cells.length;
        }
        return sum;
    }

    static int swaps(int trips) {
        int a = 1;
        int b = 2;
        int c = 3;
        int previous = 0;
        for (int i = 0; i < trips; i++) {
            previous = a;
            a = b;
            b = c;
            c = previous;
        }
        return previous * 1000 + a * 100 + b * 10 + c;
    }

    static Object partly(int[] array, Runnable loop) {
        Arrays.fill(array, -1);
        try {
            loop.run();
            return array.clone();
        } catch (ArrayIndexOutOfBoundsException expected) {
            return new Object[] {expected.getMessage(), array.clone()};
        }
    }

    static long enteredMidway() {
        long sum = 0;
        StringBuilder log = new StringBuilder();
        for (int outer = 0; outer < 3; outer++) {
            float scale = outer + 0.5f;
            synchronized (log) {
                try {
                    for (int middle = 0; ; middle++) {
                        for (long i = 0; i < 500; i++) sum += (long) (i * scale) / (400 - middle);
                    }
                } catch (ArithmeticException expected) {
                    log.append(sum).append(' ');
                }
            }
        }
        show("nested", log);
        return sum;
    }

    public static void main(String[] args) {
        int[] array = new int[12];
        hot("in range", () -> partly(array, () -> fill(array, 1, 11, 1)));
        attempt("off the end", () -> partly(array, () -> fill(array, 1, 12, 1)));
        attempt("before the start", () -> partly(array, () -> fill(array, 0, 5, -1)));
        attempt("empty and out of range", () -> partly(array, () -> fill(null, 50, 50, 0)));
        attempt("offset wraps", () -> partly(array, () -> fill(array, MIN, MIN + 9, MIN + 1)));
        attempt("huge limit", () -> partly(array, () -> fill(array, 0, MAX, 5)));
        hot("down", () -> partly(array, () -> fillDown(array, 11, 0, 11)));
        attempt("down and off", () -> partly(array, () -> fillDown(array, 11, -3, 11)));
        attempt("down and wraps", () -> partly(array, () -> fillDown(array, MIN + 4, MIN, MIN + 4)));
        hot("trips", () -> trips(0, 17));
        show("trips at the edges", new int[] {trips(MAX - 4, MAX), trips(MIN, MIN + 7), trips(MIN, MAX), trips(1, 0)});
        hot("separate arrays", 5000, () -> {
            int[] to = ramp(37);
            add(to, ramp(37), 1);
            return Arrays.hashCode(to);
        });
        for (int shift = 0; shift < 10; shift++) {
            int[] both = ramp(37);
            add(both, both, shift);
            show("overlapping", Arrays.hashCode(both));
        }
        hot("every length", 60, () -> {
            long digest = 0;
            for (int length = 0; length < 70; length++) digest = Table.mix(digest, elementwise(length));
            return digest;
        });
        Cell cell = new Cell();
        hot("not aliased", () -> aliased(cell, new Cell(), array, new int[1]));
        show("aliased", aliased(cell, cell, array, array));
        hot("invariants", () -> invariants(9, cell, 7, array, "text"));
        show("not reached", invariants(3, null, 0, new int[0], cell) + invariants(0, null, 0, null, null));
        attempt("reached", () -> invariants(4, cell, 0, null, null));
        Object[] rows = new Row[] {new Row(array)};
        Object[] others = {Integer.valueOf(-1)};
        hot("typed by its array", () -> typedByItsArray(rows, 20) + typedByItsArray(others, 20));
        hot("swaps", () -> new int[] {swaps(0), swaps(1), swaps(2), swaps(9), swaps(16)});
        show("entered midway", enteredMidway());
    }
}
