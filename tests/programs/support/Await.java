package support;

import java.util.function.BooleanSupplier;

/** Starts threads, and waits for what other threads and the collector do. */
public final class Await {
    private static final long PATIENCE_NANOS = 60_000_000_000L;

    public interface Work {
        void run(int index) throws Throwable;
    }

    private Await() {}

    /** Whether the condition came true before the patience ran out. */
    public static boolean until(BooleanSupplier condition) throws InterruptedException {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); Thread.sleep(2)) {
            if (System.nanoTime() - start > PATIENCE_NANOS) return false;
        }
        return true;
    }

    /** Whether the condition came true within some collections. */
    public static boolean collected(BooleanSupplier condition) throws InterruptedException {
        for (int attempt = 0; attempt < 20 && !condition.getAsBoolean(); attempt++) {
            System.gc();
            Thread.sleep(10L * attempt);
        }
        return condition.getAsBoolean();
    }

    /** Starts a thread, which prints what it throws. */
    public static Thread start(String name, Show.Action action) {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Throwable thrown) {
                Show.show(name, thrown);
            }
        }, name);
        thread.start();
        return thread;
    }

    /** Starts a thread, and returns once it is in that state. */
    public static Thread startUntil(Thread.State state, String name, Show.Action action) throws InterruptedException {
        Thread thread = start(name, action);
        if (!until(() -> thread.getState() == state)) Show.show(name + " is not " + state, thread.getState());
        return thread;
    }

    /** Does the work on several threads at once. */
    public static void together(int count, Work work) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = start("worker", () -> work.run(index));
        }
        for (Thread thread : threads) thread.join();
    }
}
