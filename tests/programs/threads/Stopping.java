// Thread.stop, suspend and resume, on threads that spin in hot code, sleep and wait. JDK 20 removed them.
// @max-jdk 17
package threads;

import static support.Show.fails;
import static support.Show.show;

import java.util.concurrent.atomic.AtomicLong;
import support.Await;

@SuppressWarnings({"deprecation", "removal"})
public class Stopping {
    static final AtomicLong SPINS = new AtomicLong();

    static synchronized void spin() {
        try {
            while (true) SPINS.incrementAndGet();
        } finally {
            show("finally", Thread.holdsLock(Stopping.class));
        }
    }

    static synchronized void await() throws InterruptedException {
        Stopping.class.wait();
    }

    static void stop(Thread thread) throws InterruptedException {
        thread.stop();
        thread.join();
    }

    /** The linter's JDK has no such methods. */
    static void call(Thread thread, String method) throws ReflectiveOperationException {
        Thread.class.getMethod(method).invoke(thread);
    }

    public static void main(String[] args) throws Exception {
        Thread spinner = Await.start("spinner", Stopping::spin);
        Await.until(() -> SPINS.get() > 3_000_000);
        call(spinner, "suspend");
        System.gc();
        long spins = SPINS.get();
        Thread.sleep(30);
        show("suspended", (SPINS.get() == spins) + " " + spinner.getState());
        call(spinner, "resume");
        show("resumed", Await.until(() -> SPINS.get() > spins + 100_000));
        stop(spinner);
        stop(Await.startUntil(Thread.State.TIMED_WAITING, "sleeper", () -> Thread.sleep(Long.MAX_VALUE)));
        stop(Await.startUntil(Thread.State.WAITING, "waiter", Stopping::await));
        fails("itself", Thread.currentThread()::stop);
    }
}
