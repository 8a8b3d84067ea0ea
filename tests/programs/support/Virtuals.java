package support;

/** Starts virtual threads. JDK 17 compiles this class too. */
public final class Virtuals {
    private Virtuals() {}

    /** Starts one, which prints what it throws. */
    public static Thread start(String name, Show.Action action) {
        Runnable body = () -> {
            try {
                action.run();
            } catch (Throwable thrown) {
                Show.show(name, thrown);
            }
        };
        try {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = type.getMethod("name", String.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), name);
            return (Thread) type.getMethod("start", Runnable.class).invoke(builder, body);
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** Starts one, and returns once it is in that state. */
    public static Thread startUntil(Thread.State state, String name, Show.Action action) throws InterruptedException {
        Thread thread = start(name, action);
        if (!Await.until(() -> thread.getState() == state)) Show.show(name + " is not " + state, thread.getState());
        return thread;
    }

    /** Does the work on so many at once. */
    public static void together(int count, Await.Work work) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = start("worker", () -> work.run(index));
        }
        for (Thread thread : threads) thread.join();
    }
}
