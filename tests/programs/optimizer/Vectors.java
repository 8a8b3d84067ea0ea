// @min-jdk 21
// @language --add-modules=jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.*;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import jdk.incubator.vector.*;

/** The Vector API: what is kept in registers, what deoptimization must make after all, and each operation's answers. */
public class Vectors {
    static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_128;
    static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_128;
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_128;
    static final VectorSpecies<Long> LONGS = LongVector.SPECIES_128;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_128;
    static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_128;
    // JDK 21 and 25 have different names for it.
    static final Comparison UNSIGNED_AT_MOST = comparison(Runtime.version().feature() < 24 ? "UNSIGNED_LE" : "ULE");
    static final int LENGTH = 96;
    static final byte[] bytes = new byte[LENGTH];
    static final short[] shorts = new short[LENGTH];
    static final int[] ints = new int[LENGTH];
    static final long[] longs = new long[LENGTH];
    static final float[] floats = new float[LENGTH];
    static final double[] doubles = new double[LENGTH];
    static Object kept;

    static Comparison comparison(String name) {
        try {
            return (Comparison) VectorOperators.class.getField(name).get(null);
        } catch (ReflectiveOperationException absent) {
            throw new IllegalStateException(absent);
        }
    }

    // @loops-have Vector(Compare
    // @loops-lack New, Call, Booleans
    static int maskedSumStaysInRegisters(int[] numbers, int surprise) {
        IntVector sums = IntVector.zero(INTS);
        for (int i = 0; i < INTS.loopBound(numbers.length); i += INTS.length()) {
            IntVector some = IntVector.fromArray(INTS, numbers, i);
            sums = sums.add(some, some.compare(GT, 0));
        }
        if (surprise > 0) System.out.println("sums " + sums);
        return sums.reduceLanes(ADD);
    }

    // @has New
    static void vectorThatEscapesIsMade(int at) {
        kept = IntVector.fromArray(INTS, ints, at).neg();
    }

    // @lacks Vector(I32)
    static int widerVectorIsLeftToTheLibrary(int at) {
        return IntVector.fromArray(IntVector.SPECIES_256, ints, at).reduceLanes(XOR);
    }

    static int masksAreRemade(int at, int surprise) {
        VectorMask<Byte> many = ByteVector.fromArray(BYTES, bytes, at).lt((byte) 0);
        VectorMask<Long> few = LongVector.fromArray(LONGS, longs, at).lt(0);
        DoubleVector zeros = DoubleVector.zero(DOUBLES), halves = DoubleVector.fromArray(DOUBLES, doubles, at).mul(0.5);
        if (surprise > 0) System.out.println(many + " " + few + " " + zeros + " " + halves);
        return many.trueCount() + few.trueCount();
    }

    static int storeIsSeenByLaterLoads(int[] to, int[] from) {
        int before = from[1];
        IntVector.broadcast(INTS, before + 1).intoArray(to, 0);
        to[2] = 5;
        return from[1] * 100 + IntVector.fromArray(INTS, from, 0).reduceLanes(ADD);
    }

    static Object onBytes(int at) {
        ByteVector a = ByteVector.fromArray(BYTES, bytes, at), b = ByteVector.fromArray(BYTES, bytes, at + 7);
        VectorMask<Byte> less = a.lt(b), other = a.compare(UNSIGNED_AT_MOST, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        byte[] out = new byte[3 * BYTES.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.and(b).or(a.lanewise(LSHL, at)).lanewise(XOR, b.lanewise(ASHR, 3)).sub(a.lanewise(LSHR, at, less)).intoArray(out, BYTES.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(ADD), a.reduceLanes(MUL, less), a.reduceLanes(MIN), b.reduceLanes(MAX, less), a.reduceLanes(AND, less));
    }

    static Object onShorts(int at) {
        ShortVector a = ShortVector.fromArray(SHORTS, shorts, at), b = ShortVector.fromArray(SHORTS, shorts, at + 7);
        VectorMask<Short> less = a.lt(b), other = a.compare(UNSIGNED_AT_MOST, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        short[] out = new short[3 * SHORTS.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.and(b).or(a.lanewise(LSHL, at)).lanewise(XOR, b.lanewise(ASHR, 3)).sub(a.lanewise(LSHR, at, less)).intoArray(out, SHORTS.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(ADD), a.reduceLanes(MUL, less), a.reduceLanes(MIN), b.reduceLanes(MAX, less), a.reduceLanes(AND, less));
    }

    static Object onInts(int at) {
        IntVector a = IntVector.fromArray(INTS, ints, at), b = IntVector.fromArray(INTS, ints, at + 7);
        VectorMask<Integer> less = a.lt(b), other = a.compare(UNSIGNED_AT_MOST, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        int[] out = new int[3 * INTS.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.and(b).or(a.lanewise(LSHL, at)).lanewise(XOR, b.lanewise(ASHR, 3)).sub(a.lanewise(LSHR, at, less)).intoArray(out, INTS.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(ADD), a.reduceLanes(MUL, less), a.reduceLanes(MIN), b.reduceLanes(MAX, less), a.reduceLanes(AND, less), a.convert(I2F, 0).reinterpretAsBytes().reduceLanes(XOR));
    }

    static Object onLongs(int at) {
        LongVector a = LongVector.fromArray(LONGS, longs, at), b = LongVector.fromArray(LONGS, longs, at + 7);
        VectorMask<Long> less = a.lt(b), other = a.compare(UNSIGNED_AT_MOST, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        long[] out = new long[3 * LONGS.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.and(b).or(a.lanewise(LSHL, at)).lanewise(XOR, b.lanewise(ASHR, 3)).sub(a.lanewise(LSHR, at, less)).intoArray(out, LONGS.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(ADD), a.reduceLanes(MUL, less), a.reduceLanes(MIN), b.reduceLanes(MAX, less), a.reduceLanes(AND, less));
    }

    static Object onFloats(int at) {
        FloatVector a = FloatVector.fromArray(FLOATS, floats, at), b = FloatVector.fromArray(FLOATS, floats, at + 7);
        VectorMask<Float> less = a.lt(b), other = a.compare(NE, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        float[] out = new float[3 * FLOATS.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.div(b).add(a.sqrt()).fma(a, b).intoArray(out, FLOATS.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(MIN), b.reduceLanes(MAX, less), ((IntVector) a.convert(F2I, 0)).reduceLanes(ADD, less.cast(INTS)));
    }

    static Object onDoubles(int at) {
        DoubleVector a = DoubleVector.fromArray(DOUBLES, doubles, at), b = DoubleVector.fromArray(DOUBLES, doubles, at + 7);
        VectorMask<Double> less = a.lt(b), other = a.compare(NE, b).and(less.not()).or(a.compare(GE, b, a.eq(a.abs())));
        double[] out = new double[3 * DOUBLES.length()];
        a.add(b).mul(a, less).sub(b.neg()).blend(a.min(b).max(b.abs()), other).intoArray(out, 0);
        a.div(b).add(a.sqrt()).fma(a, b).intoArray(out, DOUBLES.length() + 1);
        return List.of(Arrays.hashCode(out), a.lane(1), other.toLong(), less.firstTrue(), less.lastTrue(), less.anyTrue(),
                other.allTrue(), a.reduceLanes(MIN), b.reduceLanes(MAX, less));
    }

    /** Prints a digest of the answers for each place, before and after the method is compiled. */
    static void check(String name, IntFunction<Object> operation) {
        long digest = 0;
        for (int round = 0; round < 60; round++) {
            for (int at = 0; at < 64; at++) digest = digest * 31 + operation.apply(at).hashCode();
        }
        System.out.println(name + " " + digest);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long[] edges = {0, 1, -1, Byte.MIN_VALUE, Byte.MAX_VALUE, Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
        double[] oddities = {0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 1e30};
        for (int i = 0; i < LENGTH; i++) {
            longs[i] = random.nextInt(3) == 0 ? edges[random.nextInt(edges.length)] : random.nextLong();
            ints[i] = (int) longs[i];
            shorts[i] = (short) longs[i];
            bytes[i] = (byte) longs[i];
            doubles[i] = random.nextInt(5) == 0 ? oddities[random.nextInt(oddities.length)] : random.nextInt(64) / 4.0 - 8;
            floats[i] = (float) doubles[i];
        }
        long total = 0;
        for (int i = 0; i < 4000; i++) {
            int[] shared = new int[4];
            total += maskedSumStaysInRegisters(ints, 0) + masksAreRemade(i % 64, 0) + widerVectorIsLeftToTheLibrary(i % 64);
            total += storeIsSeenByLaterLoads(shared, shared);
            vectorThatEscapesIsMade(i % 64);
        }
        System.out.println(total + " " + kept + " " + maskedSumStaysInRegisters(ints, 1) + " " + masksAreRemade(3, 1));
        check("bytes", Vectors::onBytes);
        check("shorts", Vectors::onShorts);
        check("ints", Vectors::onInts);
        check("longs", Vectors::onLongs);
        check("floats", Vectors::onFloats);
        check("doubles", Vectors::onDoubles);
    }
}
