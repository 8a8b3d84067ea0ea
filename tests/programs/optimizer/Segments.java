// @min-jdk 22
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static support.Show.failsWith;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Checks of memory segments in loops. */
public class Segments {
    // @loops-lack RangeCheck, And
    static long checksMoveInFront(MemorySegment segment, long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) sum = 3 * sum + segment.getAtIndex(JAVA_INT, i);
        return sum;
    }

    // @loops-have And
    static long smallStepKeepsItsTestOfAlignment(MemorySegment segment, int to) {
        long sum = 0;
        for (int i = 0; i < to; i++) sum += segment.get(JAVA_INT, i < 60 ? 4L * i : 2L * i);
        return sum;
    }

    public static void main(String[] args) {
        Arena arena = Arena.ofConfined();
        MemorySegment segment = arena.allocateFrom(JAVA_INT, new java.util.Random(1).ints(100).toArray());
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += checksMoveInFront(segment, i % 7, 100 - i % 5) + smallStepKeepsItsTestOfAlignment(segment, 61);
        }
        System.out.println(sum);
        failsWith("past the end", () -> checksMoveInFront(segment, 0, 101));
        failsWith("before the start", () -> checksMoveInFront(segment, -1, 9));
        failsWith("beyond an int", () -> checksMoveInFront(segment, 1L << 32, (1L << 32) + 9));
        failsWith("not aligned", () -> checksMoveInFront(segment.asSlice(2), 0, 9));
        failsWith("half a step", () -> smallStepKeepsItsTestOfAlignment(segment, 62));
        arena.close();
        failsWith("closed", () -> checksMoveInFront(segment, 0, 9));
    }
}
