import static support.Show.attempt;
import static support.Show.fails;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Hoisting, predication, polls, unrolling and SIMD. */
public class Looping {
    static class Scale {
        int factor = 3;
        volatile int shared = 2;
    }

    // @lacks RangeCheck, LoopRange
    static long wholeArrayNeedsNoCheck(int[] array) {
        long sum = 0;
        for (int i = 0; i < array.length; i++) {
            sum += array[i];
        }
        return sum;
    }

    // @has LoopRange
    // @loops-lack Guard
    static long checksMoveInFront(int[] array, int from, int to, int shift) {
        long sum = 0;
        for (int i = from; i < to; i += 3) {
            sum += array[i + shift] ^ array[to - i];
        }
        return sum;
    }

    // @loops-lack Guard
    static long checksMoveInFrontWithinTry(int[] array, int[] other) {
        long sum = 0;
        try {
            for (int i = 0; i < array.length; i++) {
                sum += other[i];
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            sum = -sum;
        }
        return sum;
    }

    // @loops-lack Guard
    static long checksMoveInFrontOfFallingLoop(int[] array, int from, int to) {
        long sum = 0;
        for (int i = from, j = 0; i >= to; i--, j++) {
            sum = sum * 3 + array[i] - array[j];
        }
        return sum;
    }

    // @loops-have RangeCheck
    static long indirectIndexIsChecked(int[] array, int[] indices) {
        long sum = 0;
        for (int index : indices) {
            sum += array[index];
        }
        return sum;
    }

    // @loops-lack (field
    static long fieldIsLoadedOnce(Scale scale, int[] array) {
        long sum = 0;
        for (int element : array) {
            sum += (long) element * scale.factor;
        }
        return sum;
    }

    // @loops-have Load (field
    static long writtenFieldIsLoadedEachTime(Scale scale, Scale alias, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += scale.factor;
            alias.factor = i;
        }
        return sum;
    }

    // @loops-lack Load (field, RangeCheck
    static void updatedFieldIsCarried(Scale scale, int[] array) {
        for (int element : array) {
            if (element > 40) {
                scale.factor ^= element;
            }
            scale.factor += 3;
        }
    }

    static final int[] COUNTS = new int[256];

    // @has Hold
    static void constantArrayIsHeld(byte[] bytes) {
        for (byte element : bytes) {
            COUNTS[element & 255]++;
        }
    }

    // @lacks Phi, New, Guard
    static int constantLoopIsFlattened(int a) {
        int[] powers = new int[4];
        for (int i = 0; i < 4; i++) {
            powers[i] = i == 0 ? 1 : powers[i - 1] * a;
        }
        return powers[2] + powers[3];
    }

    // @loops-have Mul
    static int longerConstantLoopStays(int a) {
        for (int i = 0; i < 100; i++) {
            a *= i | 1;
        }
        return a;
    }

    // @loops-have Load.ordered
    static long volatileFieldIsLoadedEachTime(Scale scale, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += scale.shared;
        }
        return sum;
    }

    // @loops-have Load (field
    static long loadStaysBehindItsNullTest(Scale scale, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            if (scale != null) {
                sum += scale.factor;
            }
        }
        return sum;
    }

    // @lacks Poll
    static int shortLoopHasNoPoll(int[] array, int wanted, int count) {
        for (int i = 0; i < count; i++) {
            if (array[i & 7] == wanted) {
                return i;
            }
        }
        return -1;
    }

    // @has Poll
    static int uncountedLoopPolls(long number) {
        int steps = 0;
        while (number != 1) {
            number = number % 2 == 0 ? number / 2 : 3 * number + 1;
            steps++;
        }
        return steps;
    }

    // @has 5 Mul
    static int hashIsUnrolled(byte[] bytes, int from, int to) {
        int hash = 1;
        for (int i = from; i <= to; i++) {
            hash = 31 * hash + bytes[i];
        }
        return hash;
    }

    // @has 1 Mul
    static int briefLoopIsNotUnrolled(byte[] bytes) {
        int hash = 1;
        for (byte element : bytes) {
            hash = 31 * hash + element;
        }
        return hash;
    }

    // @has Vector(I32), Lane
    static int sumIsVectorized(int[] array, int from, int to) {
        int sum = 17;
        int largest = Integer.MIN_VALUE;
        for (int i = from; i < to; i++) {
            sum += array[i] * 3;
            largest = array[i] > largest ? array[i] : largest;
        }
        return sum ^ largest;
    }

    // @lacks Vector
    static double floatingSumKeepsItsOrder(double[] array) {
        double sum = 0;
        for (double element : array) {
            sum += element;
        }
        return sum;
    }

    // @has Vector(F64)
    static void scalingIsVectorized(double[] to, double[] from, double factor) {
        for (int i = 0; i < to.length; i++) {
            to[i] = to[i] * 0.5 + factor * from[i];
        }
    }

    // @has Vector(F32)
    static void clampingIsVectorized(float[] to, float[] from, float low) {
        for (int i = 0; i < to.length; i++) {
            to[i] = Math.min(Math.max(from[i], low), 0f);
        }
    }

    // @loops-lack Unreached, RangeCheck
    static long iteratorLoopIsCounted(List<Scale> scales) {
        long sum = 0;
        for (Scale scale : scales) {
            sum += scale.factor;
        }
        return sum;
    }

    // @has Vector(I8)
    static void copyIsVectorizedForDistinctArrays(byte[] to, int start, byte[] from, int count) {
        for (int i = 0; i < count; i++) {
            to[start + i] = (byte) (from[i] + 1);
        }
    }

    // @lacks Vector
    static void recurrenceIsNotVectorized(int[] array) {
        for (int i = 1; i < array.length; i++) {
            array[i] += array[i - 1];
        }
    }

    // @loops-lack Guard
    static long inequalityIsCounted(int[] array, int from, int to) {
        long sum = 0;
        for (int i = from; i != to; i++) {
            sum = sum * 3 + array[i];
        }
        return sum;
    }

    // @loops-lack Guard
    static long countdownIsCounted(int[] array, int count) {
        long sum = 0;
        do {
            sum = sum * 3 + array[count];
        } while (count-- != 0);
        return sum;
    }

    static int inequalityWraps(int from, int to) {
        int sum = 0;
        for (int i = from; i != to; i++) {
            sum = sum * 3 + i;
        }
        return sum;
    }

    // @loops-lack Guard
    static long longCounterIsNarrowed(int[] array, long from, long to, long shift) {
        long sum = 0;
        for (long i = from; i <= to; i += 2) {
            sum = sum * 3 + array[(int) (i + shift)] + i;
        }
        return sum;
    }

    static int counterWraps(int from, int to) {
        int rounds = 0;
        for (int i = from; i < to; i += 1000) {
            if (++rounds == 50) {
                return i;
            }
        }
        return rounds;
    }

    // @loops-have 5 Load (element
    static int searchIsUnrolled(int[] values, int wanted) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] == wanted) return i;
        }
        return -1;
    }

    // @loops-have 1 Store
    static int searchThatWritesIsNotUnrolled(int[] values, int[] counts, int wanted) {
        for (int i = 0; i < values.length; i++) {
            counts[i]++;
            if (values[i] == wanted) return i;
        }
        return -1;
    }

    public static void main(String[] args) {
        int[] ints = new int[200];
        int[] indices = new int[20];
        int[] sums = new int[100];
        int[] visits = new int[200];
        double[] doubles = new double[100];
        double[] scaled = new double[100];
        byte[] bytes = new byte[300];
        byte[] copy = new byte[310];
        Arrays.setAll(ints, i -> i * i % 101 - 50);
        Arrays.setAll(indices, i -> i * 7);
        Arrays.setAll(doubles, i -> 1.0 / (i + 1));
        Scale scale = new Scale();
        List<Scale> scales = new ArrayList<>(Collections.nCopies(30, scale));
        float[] awkward = {Float.NaN, -0f, 0f, 1f, -1f, Float.NEGATIVE_INFINITY, -Float.MIN_VALUE};
        float[] floats = new float[40];
        float[] clamped = new float[40];
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            bytes[i % 300] = (byte) i;
            sums[0] = i;
            sum += wholeArrayNeedsNoCheck(ints) + checksMoveInFront(ints, i % 5, 100, 9);
            sum += checksMoveInFrontOfFallingLoop(ints, 99, i % 7) + indirectIndexIsChecked(ints, indices);
            sum += fieldIsLoadedOnce(scale, ints) + writtenFieldIsLoadedEachTime(scale, scale, 9);
            sum += volatileFieldIsLoadedEachTime(scale, 9) + loadStaysBehindItsNullTest(i % 2 == 0 ? scale : null, 5);
            sum += shortLoopHasNoPoll(ints, -(i % 100), 20) + uncountedLoopPolls(i + 1) + counterWraps(0, i * 20);
            sum += hashIsUnrolled(bytes, i % 9, 200) + briefLoopIsNotUnrolled(new byte[] {1, 2, (byte) i});
            sum += sumIsVectorized(ints, i % 13, 190) + (long) (1e6 * floatingSumKeepsItsOrder(doubles));
            sum += inequalityIsCounted(ints, i % 9, 80) + countdownIsCounted(ints, 60 + i % 9) + inequalityWraps(-9, i % 40);
            sum += longCounterIsNarrowed(ints, i % 9 - 5, 90, 5);
            updatedFieldIsCarried(scale, ints);
            constantArrayIsHeld(bytes);
            sum += COUNTS[i & 255] + checksMoveInFrontWithinTry(indices, ints);
            sum += scale.factor + constantLoopIsFlattened(i) + longerConstantLoopStays(i);
            scalingIsVectorized(scaled, doubles, i);
            copyIsVectorizedForDistinctArrays(copy, i % 10, bytes, 300);
            recurrenceIsNotVectorized(sums);
            floats[i % 40] = awkward[i % 7];
            clampingIsVectorized(clamped, floats, awkward[i / 7 % 7]);
            sum += Arrays.hashCode(clamped) + iteratorLoopIsCounted(scales);
            sum += searchIsUnrolled(ints, i % 200 - 100) + searchThatWritesIsNotUnrolled(ints, visits, i % 120 - 60) + visits[9];
        }
        System.out.println(sum + " " + Arrays.hashCode(scaled) + " " + Arrays.hashCode(copy) + " " + sums[99]);
        for (int length = 0; length < 70; length++) {
            sum = 31 * sum + hashIsUnrolled(bytes, 3, length) + sumIsVectorized(ints, 5, length);
            copyIsVectorizedForDistinctArrays(copy, length % 3, bytes, length);
            copyIsVectorizedForDistinctArrays(bytes, length % 5, bytes, length);
        }
        System.out.println(sum + " " + Arrays.hashCode(bytes) + " " + Arrays.hashCode(copy));
        attempt("last element", () -> checksMoveInFront(ints, 0, 100, 100));
        attempt("one beyond", () -> checksMoveInFront(ints, 0, 100, 101));
        attempt("lowest limit", () -> checksMoveInFrontOfFallingLoop(ints, 5, Integer.MIN_VALUE));
        attempt("highest limit", () -> hashIsUnrolled(bytes, 0, Integer.MAX_VALUE));
        attempt("no iterations", () -> sumIsVectorized(null, 5, 5));
        attempt("before the start", () -> sumIsVectorized(ints, -1, 100));
        attempt("null, unused", () -> fieldIsLoadedOnce(null, new int[0]));
        attempt("long after all", () -> shortLoopHasNoPoll(ints, 1000, 3_000_000));
        attempt("caught", () -> checksMoveInFrontWithinTry(ints, indices));
        attempt("overflow", () -> counterWraps(Integer.MAX_VALUE - 5500, Integer.MAX_VALUE));
        attempt("limit behind", () -> inequalityIsCounted(ints, 190, 5));
        attempt("at the limit", () -> countdownIsCounted(ints, 0));
        attempt("past the limit", () -> countdownIsCounted(ints, -1));
        attempt("round to the limit", () -> inequalityWraps(Integer.MAX_VALUE - 9, Integer.MIN_VALUE + 9));
        attempt("wide shift", () -> longCounterIsNarrowed(ints, 0, 90, 1L << 32));
        attempt("across the ints' end", () -> longCounterIsNarrowed(ints, (1L << 31) - 50, (1L << 31) + 50, 50 - (1L << 31)));
        attempt("wide limit", () -> longCounterIsNarrowed(ints, 0, (1L << 32) + 9, 0));
        fails("copy beyond the end", () -> copyIsVectorizedForDistinctArrays(copy, 100, bytes, 300));
        System.out.println(Arrays.hashCode(copy));
    }
}
