import static support.Show.attempt;

/** Tests that never change in a loop. */
public class Unswitching {
    static class Mode {
        boolean adds;
        volatile boolean shared;
        int[] weights = {1, 2, 3};
    }

    // @loops-lack Branch.Eq, Branch.Ne
    static long fixedTestLeavesTheLoop(Mode mode, int[] from, long[] to) {
        long sum = 0;
        for (int i = 0; i < from.length; i++) {
            if (mode.adds) to[i] += from[i];
            else sum = sum * 31 + from[i] / 7;
        }
        return sum;
    }

    // @loops-lack (field
    static long loadFollowsItsTestOut(Mode mode, int[] from, long[] to) {
        for (int i = 0; i < from.length; i++) {
            if (mode != null) to[i] += mode.weights.length;
            else to[i] ^= from[i];
        }
        return to[9];
    }

    // @loops-lack v1 0
    static int bothCopiesKeepTheirExits(int[] array, int flag, int wanted, long[] to) {
        int sum = 0;
        for (int i = 0; i < array.length; i++) {
            if (flag == 0) to[i] = sum;
            else sum += array[i] / 3;
            if (array[i] == wanted) return i + sum;
        }
        return -sum;
    }

    // @loops-have Load.ordered
    static long volatileTestStays(Mode mode, int[] from, long[] to) {
        long sum = 0;
        for (int i = 0; i < from.length; i++) {
            if (mode.shared) to[i] += from[i];
            else sum = sum * 31 + from[i] / 7;
        }
        return sum;
    }

    // @loops-have Load (element
    static long testThatTheLoopMayChangeStays(boolean[] flags, boolean[] others, long[] to) {
        for (int i = 0; i < to.length; i++) {
            if (flags[0]) to[i]++;
            else others[0] = i % 5 == 0;
        }
        return to[40];
    }

    public static void main(String[] args) {
        Mode mode = new Mode();
        int[] ints = new java.util.Random(1).ints(50, 0, 100).toArray();
        long[] longs = new long[50];
        boolean[] flags = new boolean[1];
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            mode.shared = mode.adds = flags[0] = i % 2 == 0;
            sum += fixedTestLeavesTheLoop(mode, ints, longs) + loadFollowsItsTestOut(i % 2 == 0 ? mode : null, ints, longs);
            sum += bothCopiesKeepTheirExits(ints, i % 2, i / 2 % 100, longs) + volatileTestStays(mode, ints, longs);
            sum += testThatTheLoopMayChangeStays(flags, i % 3 == 0 ? flags : new boolean[1], longs);
        }
        System.out.println(sum);
        for (boolean adds : new boolean[] {false, true}) {
            long[] few = new long[20];
            mode.adds = adds;
            attempt("too few", () -> fixedTestLeavesTheLoop(mode, ints, few));
            attempt("too few", () -> bothCopiesKeepTheirExits(ints, adds ? 1 : 0, -1, few));
            System.out.println(java.util.Arrays.toString(few));
        }
    }
}
