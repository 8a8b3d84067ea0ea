import static support.Show.fails;

import java.util.Arrays;

/** Work that nobody could tell was left out: exceptions, arrays, stores and whole loops. And more loops as vectors. */
public class Sparing {
    static int made;
    int count;
    volatile int published;

    // @lacks Call
    static int unreadExceptionIsNotMade(int[] values, int divisor) {
        try {
            return values[0] / divisor;
        } catch (IllegalStateException other) {
            return -3;
        } catch (ArithmeticException zero) {
            return -1;
        } catch (RuntimeException absent) {
            return -2;
        }
    }

    // @has throw_division_by_zero
    static int readExceptionIsMade(int divisor) {
        try {
            return 100 / divisor;
        } catch (ArithmeticException zero) {
            return zero.getMessage().length() + zero.getStackTrace().length;
        }
    }

    // @has throw_array_index
    static int rethrownExceptionIsMade(int[] values, int index) {
        try {
            try {
                return values[index];
            } finally {
                values[0]++;
            }
        } catch (IndexOutOfBoundsException beyond) {
            return beyond.getMessage().length();
        }
    }

    // @lacks NewArray
    static int unusedArrayIsNotMade(int length) {
        return new int[length].length;
    }

    // @has NewArray
    static int arrayThatAStateNamesIsMade(int length) {
        int[] array = new int[length];
        made++;
        return length == 77 ? array.clone().length : 0;
    }

    // @has 1 Store
    void overwrittenStoreGoes(int value) {
        count = value;
        count = value + 1;
    }

    // @has 3 Store
    void storeBeforeVolatileStays(int value) {
        count = value;
        published = 1;
        count = value + 1;
    }

    // @has 2 Store
    void storeBeforeGuardStays(int value, int divisor) {
        count = value;
        count = value / divisor;
    }

    // @has 2 Store
    int storeThatAnAliasReadsStays(Sparing other, int value) {
        other.hashCode();
        count = value;
        int seen = other.count;
        count = value + 1;
        return seen;
    }

    // @has Max
    static int idleLoopIsSkipped(int from, int to) {
        int i = from;
        while (i < to) i += 3;
        return i;
    }

    // @has Min, Mul
    static long idleLoopMayCountTwice(int from, int to) {
        long total = 5;
        int other = 1;
        for (int i = from; i > to; i -= 2) {
            total += 7;
            other -= 30_000;
        }
        return total ^ other;
    }

    // @lacks Fence, New
    static int volatileStoreThatNobodySeesGoes(int value) {
        Sparing own = new Sparing();
        own.published = value;
        return own.published;
    }

    // @has 1 Fence.Full
    static int fenceOfItsOwnStays(int value) {
        Sparing own = new Sparing();
        own.published = value;
        java.lang.invoke.VarHandle.fullFence();
        return own.published;
    }

    // @loops-have Mul
    static int loopThatComputesStays(int to) {
        int product = 1;
        for (int i = 1; i < to; i++) product *= i | 1;
        return product;
    }

    // @lacks Rem, Div
    static long negativeDivisorsMultiply(int a, long b) {
        return a % -8 + a / -7 + b % -1000 + b / -4;
    }

    // @loops-have Vector(Blend), Vector(F64) = Floor
    static void choicesAreVectorized(double[] to, double[] from) {
        for (int i = 0; i < to.length; i++) to[i] = Math.signum(from[i]) * Math.floor(from[i]);
    }

    // @loops-have Vector(I64) = Max, Vector(I64) = Shl
    static void rotationsAreVectorized(long[] to, long[] from, int distance) {
        for (int i = 0; i < to.length; i++) to[i] = Math.max(Long.rotateLeft(from[i], distance), -5);
    }

    public static void main(String[] args) {
        Sparing one = new Sparing();
        int[] values = {7, 8};
        double[] awkward = {0.0, -0.0, Double.NaN, -Double.MIN_VALUE, 2.5, -2.5, Double.NEGATIVE_INFINITY};
        double[] doubles = new double[60];
        long[] longs = new long[60];
        double[] doublesOut = doubles.clone();
        long[] longsOut = longs.clone();
        Arrays.setAll(doubles, i -> awkward[i % awkward.length]);
        Arrays.setAll(longs, i -> i * 0x9E3779B97F4A7C15L);
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += unreadExceptionIsNotMade(i % 5 == 0 ? null : values, i % 3) + readExceptionIsMade(i % 3);
            sum += rethrownExceptionIsMade(values, i % 3) + unusedArrayIsNotMade(i % 99) + arrayThatAStateNamesIsMade(i % 70);
            one.overwrittenStoreGoes(i);
            sum += one.count;
            one.storeBeforeVolatileStays(i);
            one.storeBeforeGuardStays(i, 3);
            sum += one.count + one.storeThatAnAliasReadsStays(one, i);
            sum += idleLoopIsSkipped(i % 7 - 3, i % 90) + loopThatComputesStays(i % 30) + negativeDivisorsMultiply(i - 2000, (2000L - i) * 977);
            sum += idleLoopMayCountTwice(i % 90, i % 7 - 3) + volatileStoreThatNobodySeesGoes(i) + fenceOfItsOwnStays(i);
            choicesAreVectorized(doublesOut, doubles);
            rotationsAreVectorized(longsOut, longs, i);
            sum += Arrays.hashCode(doublesOut) + Arrays.hashCode(longsOut);
        }
        System.out.println(sum + " " + arrayThatAStateNamesIsMade(77) + " " + unreadExceptionIsNotMade(new int[0], 1));
        System.out.println(idleLoopIsSkipped(Integer.MAX_VALUE - 9, Integer.MAX_VALUE - 1) + " " + idleLoopIsSkipped(5, -5));
        System.out.println(idleLoopMayCountTwice(2_000_001, -9) + " " + idleLoopMayCountTwice(Integer.MIN_VALUE + 8, Integer.MIN_VALUE));
        System.out.println(negativeDivisorsMultiply(Integer.MIN_VALUE, Long.MIN_VALUE));
        fails("negative", () -> unusedArrayIsNotMade(-1));
        fails("huge", () -> unusedArrayIsNotMade(Integer.MAX_VALUE));
        fails("zero", () -> one.storeBeforeGuardStays(41, 0));
        System.out.println(one.count);
    }
}
