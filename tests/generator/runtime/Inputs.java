package generator.runtime;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Draws the arguments of library calls. Those of one call resemble each other, so that searches find something and
 * comparisons go far. Tame ones are seldom refused; wild ones include nulls, bad ranges and odd bits.
 */
public final class Inputs {
    private static final int[] LENGTHS = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 127, 128, 129, 257};
    private static final char[] CHARS = {'a', 'b', 0, 0x7f, 0x80, 0xe9, 0xff, 0x100, 0x161, 0x6100, 0xd800, 0xdc61, 0xffe9, 0xffff};
    private static final double[] DOUBLES = {0, 0.5, 1, 1.5, 2, 2.5, 3, 0.49999999999999994, 0x1p52, 0x1p53, 0x1p63, 1e22, Math.PI,
        709.782712893384, 745.1332191019411, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE, Double.POSITIVE_INFINITY};
    private static final Object[] OBJECTS = {"a", 1, 2L, 'c', -0.0, new int[20], new String[20], new Object[20], new long[1][1], List.of()};
    private static final Class<?>[] TYPES = {Object.class, String.class, Integer.class, Number.class, Comparable.class,
        Cloneable.class, int.class, void.class, int[].class, Object[].class, String[].class, Comparable[].class, long[][].class};

    /** The arrays of this call, which it may have changed. */
    final List<Object> arrays = new ArrayList<>();
    private long state;
    private boolean isWild;
    private int shortest;
    private char[] last;

    Inputs(long seed) {
        state = seed;
    }

    void beginCall(boolean wild) {
        isWild = wild;
        shortest = Integer.MAX_VALUE;
        last = null;
        arrays.clear();
    }

    private long bits() {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return state ^ state >>> 32;
    }

    private int below(int bound) {
        return (int) ((bits() >>> 33) % bound);
    }

    private boolean surprise(int chances) {
        return isWild && below(chances) == 0;
    }

    public long longValue() {
        if (!surprise(2)) return bits() >> below(64);
        long nearPower = (1L << (below(2) == 0 ? below(64) : below(9) * 8 - 1)) + below(3) - 1;
        return below(2) == 0 ? nearPower : -nearPower;
    }

    public int intValue() { return (int) longValue(); }
    public char charValue() { return CHARS[below(isWild ? CHARS.length : 2)]; }
    public float floatValue() { return surprise(4) ? Float.intBitsToFloat(intValue()) : (float) doubleValue(); }
    public double exponent() { return surprise(3) ? doubleValue() : (below(13) - 6) / 2.0; }
    public Object object() { return surprise(8) ? null : OBJECTS[below(isWild ? OBJECTS.length : 2)]; }
    public Class<?> type() { return surprise(20) ? null : TYPES[below(isWild ? TYPES.length : 2)]; }

    public double doubleValue() {
        if (!isWild) return below(100_000) / 7.0;
        return switch (below(6)) {
            case 0 -> Double.longBitsToDouble(bits());
            case 1 -> Double.longBitsToDouble(longValue() | 0x7ffL << 52); // NaNs, quiet and signalling
            default -> around(DOUBLES);
        };
    }

    /** One of these or of their neighbours, with either sign. */
    public double around(double... values) {
        double value = values[below(values.length)];
        if (surprise(4)) value = below(2) == 0 ? Math.nextUp(value) : Math.nextDown(value);
        return below(2) == 0 ? value : -value;
    }

    public int offset() {
        int length = Math.min(shortest, 5000);
        if (!surprise(4)) return below(length / 2 + 1);
        return below(2) == 0 ? length + below(3) - 1 : below(2) == 0 ? -1 - below(2) : Integer.MIN_VALUE - below(3);
    }

    /** Never so large that an array of that length would strain the heap. */
    public int count() {
        int count = offset();
        return count > 1 << 20 ? Integer.MIN_VALUE : count;
    }

    /** Usually a character of the last text, perhaps with other bits above it. */
    public int point() {
        int point = last == null || last.length == 0 ? charValue() : Character.codePointAt(last, below(last.length));
        if (!surprise(2)) return point;
        return below(2) == 0 ? point | -1 << 8 + 8 * below(2) : point + (1 << 8 + below(24));
    }

    /** New characters, or the last ones, whole or in part, perhaps with one changed. */
    private char[] pattern() {
        char[] made;
        if (last == null || below(4) == 0) {
            made = new char[surprise(60) ? 1000 + below(4000) : LENGTHS[isWild ? below(LENGTHS.length) : 4 + below(10)]];
            int variety = below(3) == 0 ? 2 : below(2) == 0 ? 7 : CHARS.length;
            for (int i = 0; i < made.length; i++) made[i] = CHARS[below(below(4) == 0 ? variety : 2)];
        } else {
            int start = below(2) * below(last.length + 1), end = last.length - below(2) * below(last.length - start + 1);
            made = Arrays.copyOfRange(last, start, end);
            if (made.length > 0 && below(2) == 0) made[below(made.length)] = charValue();
        }
        shortest = Math.min(shortest, made.length);
        return last = made;
    }

    public String text() {
        return surprise(30) ? null : new String(pattern());
    }

    private <T> T given(T array, IntConsumer fill) {
        for (int i = 0, length = Array.getLength(array); i < length; i++) fill.accept(i);
        arrays.add(array);
        return surprise(30) ? null : array;
    }

    /** Equal characters stand for equal elements. */
    private long element(int index) {
        return last[index] == 0 ? 0 : last[index] * 0x9E3779B97F4A7C15L >>> 16 << 16 | last[index];
    }

    private double real(int index) {
        return last[index] == 0x7f ? Double.NaN : last[index] == 0x80 ? -0.0 : last[index];
    }

    public byte[] bytes() { byte[] a = new byte[pattern().length]; return given(a, i -> a[i] = (byte) last[i]); }
    public char[] chars() { char[] a = new char[pattern().length]; return given(a, i -> a[i] = last[i]); }
    public short[] shorts() { short[] a = new short[pattern().length]; return given(a, i -> a[i] = (short) last[i]); }
    public int[] ints() { int[] a = new int[pattern().length]; return given(a, i -> a[i] = (int) element(i)); }
    public long[] longs() { long[] a = new long[pattern().length]; return given(a, i -> a[i] = element(i)); }
    public float[] floats() { float[] a = new float[pattern().length]; return given(a, i -> a[i] = (float) real(i)); }
    public double[] doubles() { double[] a = new double[pattern().length]; return given(a, i -> a[i] = real(i)); }

    public Object[] objects() {
        boolean onlyStrings = surprise(2);
        Object[] a = onlyStrings ? new String[pattern().length] : new Object[pattern().length];
        return given(a, i -> a[i] = last[i] == 0 ? null : onlyStrings || last[i] < 0x80 ? String.valueOf(last[i]) : (Object) i);
    }

    /** Has runs of zeroes and ones, which carry far. */
    public BigInteger big() {
        byte[] magnitude = new byte[1 + LENGTHS[below(LENGTHS.length)]];
        for (int i = 0, run = below(3); i < magnitude.length; i++) magnitude[i] = (byte) (run == 2 || below(9) == 0 ? bits() : -run);
        return new BigInteger(surprise(4) ? -1 : 1, magnitude);
    }
}
