package benchmarks;

/** Gives each of as many threads as the property {@code threads} says the same computing and allocating to do. */
public class BusyThreads {
    static long round() {
        long[] results = new long[Integer.getInteger("threads", 2)];
        Thread[] threads = new Thread[results.length];
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> results[index] = Mandelbrot.round() + Recursion.round() + RayTracer.round());
            threads[i].start();
        }
        for (int i = 0; i < threads.length; i++) {
            try {
                threads[i].join();
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
            if (results[i] != results[0]) throw new AssertionError("thread " + i + " has another answer");
        }
        return results[0];
    }

    public static void main(String[] args) {
        Rounds.run(args, 15291286L, BusyThreads::round);
    }
}
