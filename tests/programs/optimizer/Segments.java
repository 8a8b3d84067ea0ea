// @min-jdk 22
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static support.Show.failsWith;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Checks of memory segments in loops. */
public class Segments {
    // @has 2 Guard.Below (LoopRange
    static long checksMoveInFront(MemorySegment segment, long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) sum = 3 * sum + segment.getAtIndex(JAVA_INT, i);
        return sum;
    }

    // @lacks Shl
    static long wholeStepsKeepAlignment(long base, long index) {
        return base + 8 * index & 7;
    }

    // @has Shl
    static long halfStepsDoNot(long base, long index) {
        return base + 4 * index & 7;
    }

    // @loops-have RangeCheck, And
    static long unevenStepsKeepTheirChecks(MemorySegment segment, int to) {
        long sum = 0;
        for (int i = 0; i < to; i++) sum += segment.get(JAVA_INT, i < 60 ? 4L * i : 2L * i);
        return sum;
    }

    public static void main(String[] args) {
        Arena arena = Arena.ofConfined();
        MemorySegment segment = arena.allocateFrom(JAVA_INT, new java.util.Random(1).ints(100).toArray());
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += checksMoveInFront(segment, i % 7, 100 - i % 5) + unevenStepsKeepTheirChecks(segment, 61);
            sum = 3 * sum + wholeStepsKeepAlignment(i / 3, i) + halfStepsDoNot(i / 3, i);
        }
        System.out.println(sum);
        failsWith("past the end", () -> checksMoveInFront(segment, 0, 101));
        failsWith("before the start", () -> checksMoveInFront(segment, -1, 9));
        failsWith("beyond an int", () -> checksMoveInFront(segment, 1L << 32, (1L << 32) + 9));
        failsWith("not aligned", () -> checksMoveInFront(segment.asSlice(2), 0, 9));
        failsWith("half a step", () -> unevenStepsKeepTheirChecks(segment, 62));
        arena.close();
        failsWith("closed", () -> checksMoveInFront(segment, 0, 9));
    }
}
