package generator.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.IntSupplier;

/** Calls methods that use classes whose initializers may be running, or may have failed. */
public final class Probes {
    private static final int CALLS = 200;
    private static final List<IntSupplier> HEATED = new ArrayList<>();
    private static final List<Future<Object>> BYSTANDERS = new ArrayList<>();

    private Probes() {}

    public static void initialize(Class<?> type) {
        try {
            Class.forName(type.getName());
        } catch (ClassNotFoundException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    private static Object answer(IntSupplier probe) {
        try {
            return probe.getAsInt();
        } catch (Error thrown) {
            return Journal.classes(thrown);
        }
    }

    /** Calls the probe until it is compiled, and notes each answer that differs from the one before. */
    public static void heat(IntSupplier probe) {
        HEATED.add(probe);
        Object last = null;
        for (int i = 0; i < CALLS; i++) {
            Object answer = answer(probe);
            if (!answer.equals(last)) Journal.note(answer);
            last = answer;
        }
    }

    /**
     * Heats the probe, and gives another thread a moment to call it. By then this thread has begun to initialize every
     * class that the probe uses, so the other can only wait for the outcome, and its answer is the same whenever it runs.
     */
    public static void share(IntSupplier probe) {
        heat(probe);
        Semaphore started = new Semaphore(0);
        BYSTANDERS.add(Threads.start(() -> {
            started.release();
            return answer(probe);
        }));
        started.acquireUninterruptibly();
        try {
            Thread.sleep(1);
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** Notes what the other threads saw, and heats every probe again now that no initializer is running. */
    public static void repeatAll() throws Exception {
        Journal.note("| others:");
        for (Future<Object> bystander : BYSTANDERS) Journal.note(bystander.get());
        Journal.note("| again:");
        List.copyOf(HEATED).forEach(Probes::heat);
        HEATED.clear();
        BYSTANDERS.clear();
    }
}
