// On a single carrier, virtual threads take turns wherever they block, and show their frames meanwhile.
// @min-jdk 21
// @options -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
// @stress-every 8m
package virtual;

import static support.Show.show;

import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import support.Await;
import support.Virtuals;

public class Blocking {
    static volatile boolean isSpinning, stops;

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).filter(it -> !it.startsWith("lambda")).toList();
    }

    static void spin() {
        isSpinning = true;
        while (!stops) {}
    }

    static class Slow {
        static {
            // A class initializer pins.
            String carrier = Thread.currentThread().toString();
            LockSupport.parkNanos(1_000_000);
            Thread.yield();
            show("pinned in an initializer", carrier.equals(Thread.currentThread().toString()));
        }
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch everyone = new CountDownLatch(5000);
        AtomicInteger count = new AtomicInteger();
        Virtuals.together(5000, index -> {
            everyone.countDown();
            everyone.await();
            Thread.sleep(1);
            count.incrementAndGet();
        });
        show("met", count);

        SynchronousQueue<Integer> queue = new SynchronousQueue<>();
        Virtuals.together(2, index -> {
            for (int i = 0; i < 5000; i++) {
                if (index == 0) queue.put(i);
                else count.addAndGet(queue.take());
            }
        });
        show("handed over", count);

        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            Virtuals.together(2, index -> {
                try (Socket socket = index == 0 ? server.accept() : new Socket(server.getInetAddress(), server.getLocalPort())) {
                    int last = 0;
                    if (index == 0) socket.getOutputStream().write(0);
                    while (last < 100) socket.getOutputStream().write(last = socket.getInputStream().read() + 1);
                    if (index == 0) show("counted over a socket", last);
                }
            });
        }

        Thread parked = Virtuals.startUntil(Thread.State.WAITING, "parked", () -> new Semaphore(0).acquire());
        Thread sleeping = Virtuals.startUntil(Thread.State.TIMED_WAITING, "sleeping", () -> Thread.sleep(100_000));
        for (Thread thread : List.of(parked, sleeping)) {
            System.gc();
            show(thread.getName(), names(thread.getStackTrace()));
            thread.interrupt();
            thread.join();
            show("ended", names(thread.getStackTrace()));
        }

        Thread spinning = Virtuals.start("spinning", Blocking::spin);
        Await.until(() -> isSpinning);
        show("mounted", names(spinning.getStackTrace()));
        Thread.getAllStackTraces().forEach((thread, trace) -> {
            if (thread.getName().contains("worker")) show("its carrier", List.of(names(thread.getStackTrace()).subList(0, 2), names(trace).contains("spin")));
        });
        stops = true;
        spinning.join();

        Virtuals.start("own", () -> {
            Thread.yield();
            show("thrown", names(new Throwable().getStackTrace()));
            show("walked", StackWalker.getInstance().walk(frames -> {
                Thread.yield();
                return frames.count();
            }));
            new Slow();
        }).join();
    }
}
