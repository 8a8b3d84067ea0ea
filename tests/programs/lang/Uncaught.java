// After main throws, other threads finish, then shutdown hooks run, and the exit status is 1. Daemons are not awaited.
// @exit 1
package lang;

public class Uncaught {
    static void afterEnd(Thread thread, String message) {
        try {
            thread.join();
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
        System.out.println(message);
    }

    public static void main(String[] args) throws InterruptedException {
        System.setErr(System.out);
        Thread handled = new Thread(() -> Integer.parseInt("handled"), "handled");
        handled.setUncaughtExceptionHandler((thread, thrown) -> System.out.println(thread.getName() + " " + thrown));
        handled.start();
        handled.join();
        Thread daemon = new Thread(() -> {
            for (long spins = 0; ; spins++) {
                if (spins < 0) System.out.println("unreachable");
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        Thread main = Thread.currentThread();
        new Thread(() -> afterEnd(main, "outlived main")).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        throw new IllegalStateException("from main", new Error("cause"));
    }
}
