import benchmarks.LongOperations;
import java.util.concurrent.Callable;

/**
 * Prints each long operation during one call of which it could not stop the world several times. A call that does not
 * poll lets a pause or two through, at its ends. The argument is how many short calls come first, to compile it.
 */
public class Interruptions {
    static final int SIZE = 16 << 20;
    static final int PAUSES = 8;
    static final long PATIENCE_NANOS = 30_000_000_000L;

    /** Odd during a call. */
    static volatile int phase;
    static volatile boolean isDone;

    static void repeat(Callable<?> call) {
        try {
            while (!isDone) {
                phase++;
                call.call();
                phase++;
            }
        } catch (Exception thrown) {
            thrown.printStackTrace(System.out);
        }
    }

    static boolean isInterrupted(Callable<?> call) throws InterruptedException {
        isDone = false;
        Thread worker = new Thread(() -> repeat(call));
        worker.start();
        int pauses = 0;
        for (long start = System.nanoTime(), seen = -1; pauses < PAUSES && System.nanoTime() - start < PATIENCE_NANOS;) {
            int before = phase;
            if (before != seen) pauses = 0;
            worker.getStackTrace();
            if (phase == before && before % 2 == 1) pauses++;
            seen = before;
        }
        isDone = true;
        worker.join();
        return pauses == PAUSES;
    }

    public static void main(String[] args) throws Exception {
        int count = 0;
        for (var operation : LongOperations.all().entrySet()) {
            Callable<?> small = operation.getValue().on(64);
            for (int call = Integer.parseInt(args[0]); call > 0; call--) small.call();
            if (!isInterrupted(operation.getValue().on(SIZE))) System.out.println(operation.getKey() + " does not poll");
            count++;
        }
        System.out.println(count > 0 ? "all were tried" : "there are none");
    }
}
