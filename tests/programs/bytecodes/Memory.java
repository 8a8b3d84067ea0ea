// Arrays and fields of every type: narrowing, sign extension, bounds, store checks, and the dup family.
package bytecodes;

import static support.Show.hot;

import java.io.Serializable;
import java.util.List;

public class Memory {
    static boolean staticFlag;
    static byte staticByte;
    static char staticChar;
    static short staticShort;
    static volatile long staticLong;
    static double staticDouble;

    static class Base {
        byte small;
        long wide;
        boolean flag;
        int hidden = 1;
    }

    static class Derived extends Base {
        char letter;
        volatile double real;
        short half;
        float single;
        Object reference;
        int hidden = 2;
    }

    static int minusOne = -1;
    static int three = 3;

    static Object instanceFields() {
        Derived d = new Derived();
        d.small = (byte) (minusOne << 7);
        d.wide = Long.MIN_VALUE + three;
        d.flag = three > 0;
        d.letter = (char) minusOne;
        d.real = -0.0;
        d.half = (short) (minusOne << 15);
        d.single = 1f / three;
        d.reference = "text";
        long before = d.wide++;
        return List.of(d.small--, d.small, before, d.wide, d.flag, d.letter + 0, d.real, d.half, d.single *= 2,
                d.reference, d.hidden, ((Base) d).hidden);
    }

    static Object staticFields() {
        staticFlag = true;
        staticByte = (byte) (200 + three);
        staticChar = (char) minusOne;
        staticShort = (short) staticChar;
        staticDouble = staticLong = minusOne;
        return List.of(staticFlag, staticByte, staticChar + 0, staticShort, staticLong++, staticLong, staticDouble--);
    }

    static Object elements() {
        boolean[] flags = new boolean[three];
        byte[] bytes = new byte[three];
        char[] chars = new char[three];
        short[] shorts = new short[three];
        int[] ints = new int[three];
        long[] longs = new long[three];
        float[] floats = new float[three];
        double[] doubles = new double[three];
        int i = three - 2;
        flags[i] ^= true;
        doubles[i] = floats[i] = longs[i] = ints[i] = shorts[i] = bytes[i] -= 100;
        chars[i]--;
        longs[2] = longs[i]++ + ++longs[i];
        doubles[0] = doubles[i]-- / 0;
        ints[i] = i = 2;
        return new Object[] {flags, bytes, chars[1] + 0, shorts, ints, longs, floats, doubles};
    }

    static Object store(Object[] array, int index, Object value) {
        array[index] = value;
        return array[index] == value;
    }

    static Object copy(Object from, int start, Object to, int at, int length) {
        System.arraycopy(from, start, to, at, length);
        return to;
    }

    static int manyLocals(int a) {
        long l0 = a, l1 = l0 + 1, l2 = l1 * l0, l3 = l2 - l1, l4 = l3 ^ l2, l5 = l4 + l3, l6 = l5 * 3, l7 = l6 - l0;
        double d0 = l7, d1 = d0 / 3, d2 = d1 + d0, d3 = d2 * d1, d4 = d3 - d2, d5 = d4 / 7, d6 = d5 + 1, d7 = d6 * 2;
        int[] allocated = new int[a];
        return (int) (l0 + l1 + l2 + l3 + l4 + l5 + l6 + l7 + d0 + d1 + d2 + d3 + d4 + d5 + d6 + d7) + allocated.length;
    }

    public static void main(String[] args) {
        hot("instance fields", Memory::instanceFields);
        hot("static fields", Memory::staticFields);
        hot("elements", Memory::elements);
        hot("many locals", () -> manyLocals(three));
        hot("multi", () -> new Object[] {new int[2][three], new String[2][0][three], new long[1][three][]});
        hot("clone", () -> new Object[] {new long[] {1, three}.clone(), new String[] {"a"}.clone().getClass()});
        int rounds = 3000;
        hot("below", rounds, () -> (new int[three])[minusOne]);
        hot("above", rounds, () -> (new byte[three])[three] = 1);
        hot("far above", rounds, () -> (new long[three])[Integer.MIN_VALUE + minusOne]);
        hot("negative size", rounds, () -> new Object[minusOne]);
        hot("negative inner size", rounds, () -> new int[0][minusOne]);
        hot("store", () -> store(new Serializable[1], 0, new int[0]));
        hot("store null", () -> store(new String[1], 0, null));
        hot("store covariant", () -> store(new Base[1][], 0, new Derived[0]));
        hot("store wrong", rounds, () -> store(new String[1], 0, three));
        hot("store wrong array", rounds, () -> store(new Derived[1][], 0, new Base[0]));
        hot("bounds before type", rounds, () -> store(new String[1], 1, three));
        hot("copy overlapping", () -> {
            short[] both = {1, 2, 3, 4, 5, 6, 7, 8, 9};
            return copy(copy(both, 0, both, 1, 8), three, both, 0, 5);
        });
        hot("copy nothing", () -> copy(new int[1], 1, new int[] {7}, 1, 0));
        hot("copy past end", rounds, () -> copy(new int[4], 2, new int[9], 0, three));
        hot("copy overflow", rounds, () -> copy(new Object[4], 1, new Object[9], 1, Integer.MAX_VALUE));
        hot("copy negative", rounds, () -> copy(new byte[4], 0, new byte[9], minusOne, 1));
        hot("copy negative length", rounds, () -> copy(new byte[4], 0, new byte[9], 0, minusOne));
        hot("copy other type", rounds, () -> copy(new int[4], 0, new long[4], 0, 1));
        hot("copy no array", rounds, () -> copy("text", 0, new long[4], 0, 1));
        hot("copy stops midway", rounds, () -> {
            String[] strings = new String[three];
            try {
                return copy(new Object[] {"a", three, "c"}, 0, strings, 0, three);
            } catch (ArrayStoreException expected) {
                return new Object[] {strings, expected.getMessage()};
            }
        });
    }
}
