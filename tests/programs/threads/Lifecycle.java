// Threads' states, interrupts, groups, handlers, locals, and their stacks as other threads see them.
package threads;

import static java.lang.Thread.State.*;
import static support.Show.fails;
import static support.Show.show;

import java.util.*;
import java.util.concurrent.locks.LockSupport;
import support.Await;
import support.Show;

public class Lifecycle {
    static final Object LOCK = new Object();
    static volatile boolean spinning;

    static void interrupted(String name, Thread.State state, Show.Action blocking) throws InterruptedException {
        Thread thread = Await.startUntil(state, name, blocking);
        show(name + " is at", thread.getStackTrace()[0]);
        thread.interrupt();
        thread.join();
        show(name + " ended", thread.getState() + " " + thread.isInterrupted() + " " + thread.getStackTrace().length);
        Thread.currentThread().interrupt();
        fails(name + " when already interrupted", blocking);
        show("flag", Thread.interrupted());
    }

    static void waitOnLock(long millis) throws InterruptedException {
        synchronized (LOCK) {
            LOCK.wait(millis);
        }
    }

    static void spin() {
        spinning = true;
        while (spinning) Thread.onSpinWait();
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        show("main", List.of(main.getName(), main.getPriority(), main.getState(), main.isDaemon(), main.isAlive(),
                main.getThreadGroup(), main.getThreadGroup().getParent(), main.getContextClassLoader().getName()));
        Thread fresh = new Thread(() -> {});
        show("new", fresh.getName() + " " + fresh.getState() + " " + fresh.isAlive());
        fresh.interrupt();
        fresh.start();
        fresh.join();
        show("ended", fresh.getState() + " " + fresh.getThreadGroup() + " " + fresh.isInterrupted());
        fails("started twice", fresh::start);

        interrupted("sleep", TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupted("wait", WAITING, () -> waitOnLock(0));
        interrupted("timed wait", TIMED_WAITING, () -> waitOnLock(Long.MAX_VALUE));
        interrupted("join", WAITING, main::join);
        interrupted("park", WAITING, () -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.park(LOCK);
        });
        fails("negative sleep", () -> Thread.sleep(-1));
        fails("negative wait", () -> waitOnLock(-1));
        long start = System.nanoTime();
        Thread.sleep(20);
        waitOnLock(20);
        show("long enough", System.nanoTime() - start >= 40_000_000);
        LockSupport.unpark(main);
        LockSupport.park();
        LockSupport.parkUntil(1);
        LockSupport.parkNanos(-1);

        Thread spinner = Await.start("spinner", Lifecycle::spin);
        Await.until(() -> spinning);
        spinner.setName("renamed");
        spinner.setPriority(Thread.MAX_PRIORITY);
        show("seen spinning", Arrays.stream(Thread.getAllStackTraces().get(spinner))
                .anyMatch(frame -> frame.getMethodName().equals("spin")));
        spinning = false;
        spinner.join();

        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("from main");
        ThreadGroup group = new ThreadGroup("group") {
            @Override public void uncaughtException(Thread thread, Throwable thrown) {
                show("uncaught", thread.getName() + " " + thrown + " " + activeCount());
                throw new IllegalStateException("from the handler");
            }
        };
        Thread failing = new Thread(group, () -> Integer.parseInt(inherited.get()), "failing");
        failing.start();
        failing.join();
        show("group", group.activeCount());

        int[] count = {0};
        for (int wave = 0; wave < 4; wave++) {
            Await.together(50, index -> {
                synchronized (count) {
                    count[0] += index;
                }
            });
        }
        show("many", count[0]);
    }
}
