package generator.runtime;

/** {@code Batch FIRST END} runs the programs of those seeds in turn, and ends with a line of its own if one hangs. */
public final class Batch {
    /** Hundreds of times what a program needs in the slowest mode. */
    private static final int PATIENCE_SECONDS = Integer.getInteger("patience", 60);
    private static volatile int running;

    private Batch() {}

    public static void main(String[] args) throws Exception {
        Threads.start(Thread::new, Batch::watch);
        if (Threads.ARE_VIRTUAL) {
            Threads.start(() -> runAll(args)).get();
        } else {
            runAll(args);
        }
    }

    private static Void runAll(String[] args) throws ReflectiveOperationException {
        for (running = Integer.parseInt(args[0]); running < Integer.parseInt(args[1]); running++) {
            Class.forName("P" + running).getMethod("main", String[].class).invoke(null, (Object) args);
        }
        return null;
    }

    /** Allocates nothing while it waits, since a program may have filled the heap. */
    private static Void watch() throws InterruptedException {
        for (int seconds = 0, seen = running; seconds < PATIENCE_SECONDS; seconds++) {
            try {
                Thread.sleep(1000);
            } catch (OutOfMemoryError fromTheLibrary) {
                continue;
            }
            if (seen != running) seconds = -1;
            seen = running;
        }
        System.out.println("P" + running + " hangs");
        Runtime.getRuntime().halt(1);
        return null;
    }
}
