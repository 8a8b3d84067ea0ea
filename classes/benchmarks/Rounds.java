package benchmarks;

import java.util.Arrays;
import java.util.function.LongSupplier;

/** Times the rounds of a benchmark, and checks the answer of each. */
final class Rounds {
    private static final int MOST_ROUNDS = 1000;

    private Rounds() {}

    /**
     * Warms up for {@code args[0]} milliseconds (1000), measures for {@code args[1]} (500) or one round if that is longer,
     * and prints the median round's time in microseconds.
     */
    static void run(String[] args, long answer, LongSupplier round) {
        long warmUp = args.length > 0 ? Long.parseLong(args[0]) : 1000;
        long measured = args.length > 1 ? Long.parseLong(args[1]) : 500;
        if (warmUp > 0) timesWithin(warmUp, answer, round);
        long[] times = timesWithin(measured, answer, round);
        Arrays.sort(times);
        System.out.println(times[times.length / 2] / 1000);
    }

    private static long[] timesWithin(long millis, long answer, LongSupplier round) {
        long[] times = new long[MOST_ROUNDS];
        long deadline = System.nanoTime() + millis * 1_000_000;
        int count = 0;
        do {
            long start = System.nanoTime();
            long result = round.getAsLong();
            times[count++] = System.nanoTime() - start;
            if (result != answer) throw new AssertionError("the answer is " + answer + ", not " + result);
        } while (count < MOST_ROUNDS && System.nanoTime() < deadline);
        return Arrays.copyOf(times, count);
    }
}
