import java.util.Map;
import java.util.TreeMap;

/** Times small kernels once they are warm. */
final class Kernels {
    interface Kernel {
        long run() throws Throwable;
    }

    private static final long ROUND_NANOS = 100_000_000;
    private static final int ROUNDS = 10;

    private Kernels() {}

    /** Prints each kernel's name, the nanoseconds for one of its {@code steps} in the best round, and its answer. */
    static void time(int steps, Map<String, Kernel> kernels) throws Throwable {
        for (Map.Entry<String, Kernel> entry : new TreeMap<>(kernels).entrySet()) {
            double best = Double.MAX_VALUE;
            long answer = 0;
            for (int round = 0; round < ROUNDS; round++) {
                long start = System.nanoTime(), runs = 0, elapsed;
                do {
                    for (int i = 0; i < 20; i++, runs++) answer = entry.getValue().run();
                } while ((elapsed = System.nanoTime() - start) < ROUND_NANOS);
                best = Math.min(best, (double) elapsed / runs / steps);
            }
            System.out.println(entry.getKey() + " " + best + " " + answer);
        }
    }
}
