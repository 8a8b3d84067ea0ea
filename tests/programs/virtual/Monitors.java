// Virtual threads unmount inside monitors, and to wait for them.
// @min-jdk 25
// @options -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// @stress-every 4m
package virtual;

import static support.Show.show;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import support.Await;
import support.Virtuals;

public class Monitors {
    static final Object LOCK = new Object();
    static final ScopedValue<Integer> NUMBER = ScopedValue.newInstance();
    static long total;
    static int turn;

    static synchronized void add(int amount, boolean yields) {
        long before = total;
        synchronized (Monitors.class) {
            if (yields) Thread.yield();
        }
        total = before + amount;
    }

    static double contend(int index) {
        double real = index;
        for (int i = 0; i < 2000; i++) {
            add(i, i % 16 == 0);
            synchronized (LOCK) {
                real = real / 2 + i;
                if (i % 64 == 0) Thread.yield();
                if (!Thread.holdsLock(LOCK) || Thread.holdsLock(Monitors.class)) throw new AssertionError();
            }
        }
        return real;
    }

    static void takeTurns(int index, int count) throws InterruptedException {
        for (int round = 0; round < 50; round++) {
            synchronized (LOCK) {
                synchronized (LOCK) {
                    while (turn % count != index) LOCK.wait(round % 3);
                }
                turn++;
                LOCK.notifyAll();
            }
        }
    }

    static class Pinning {
        static {
            add(1, true);
        }
    }

    static void dump() throws Exception {
        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Arrays.stream(Files.readString(file).split("\n\n")).filter(entry -> entry.contains(" virtual ") && !entry.contains("\"waiting")).map(entry -> entry.lines()
                .filter(line -> !line.contains("at ")).map(line -> line.replaceAll("#\\d+ |@\\w+| \\d{4}-.*", "").strip()).toList().toString())
                .sorted().forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        double[] reals = new double[12];
        Thread platform = Await.start("platform", () -> contend(0));
        Virtuals.together(12, index -> {
            reals[index] = contend(index);
            if (index == 5) new Pinning();
        });
        platform.join();
        show("contended", total + " " + Arrays.stream(reals).sum());

        platform = Await.start("platform", () -> takeTurns(8, 9));
        Virtuals.together(8, index -> takeTurns(index, 9));
        platform.join();
        show("turns", turn);

        CountDownLatch everyone = new CountDownLatch(500);
        Virtuals.together(500, index -> ScopedValue.where(NUMBER, index).call(() -> {
            synchronized (new Object()) {
                NUMBER.get();
                everyone.countDown();
                everyone.await();
            }
            if (NUMBER.get() != index) show("another's value", NUMBER.get());
            return null;
        }));
        show("met, each in a monitor", everyone.getCount());

        Object bell = new Object();
        Thread waiting = Virtuals.startUntil(Thread.State.WAITING, "waiting", () -> {
            synchronized (bell) {
                try {
                    bell.wait();
                } catch (InterruptedException expected) {
                    show("interrupted", List.of(Thread.holdsLock(bell), Thread.interrupted()));
                }
                bell.wait(5);
                bell.wait(1_000_000);
            }
        });
        Semaphore gate = new Semaphore(0);
        Thread holding = Virtuals.startUntil(Thread.State.WAITING, "holding", () -> {
            synchronized (LOCK) {
                gate.acquire();
            }
        });
        Thread blocked = Virtuals.startUntil(Thread.State.BLOCKED, "blocked", () -> {
            synchronized (LOCK) {
                show("an interrupt outlasts the wait for a monitor", Thread.interrupted());
            }
        });
        System.gc();
        show("waits in", waiting.getStackTrace()[0].getMethodName());
        dump();
        blocked.interrupt();
        gate.release();
        holding.join();
        blocked.join();
        synchronized (bell) {
            waiting.interrupt();
            show("it needs the monitor to throw", Await.until(() -> waiting.getState() == Thread.State.BLOCKED));
        }
        while (!waiting.join(java.time.Duration.ofMillis(5))) {
            synchronized (bell) {
                bell.notify();
            }
        }
    }
}
