// Virtual threads block, are interrupted and keep their locals like any other.
// @min-jdk 21
package threads;

import static support.Show.show;

import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;

public class Virtual {
    public static void main(String[] args) throws Exception {
        AtomicInteger sum = new AtomicInteger();
        ThreadLocal<Integer> local = new ThreadLocal<>();
        CountDownLatch allStarted = new CountDownLatch(100);
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                int number = i;
                executor.submit(() -> {
                    local.set(number);
                    allStarted.countDown();
                    allStarted.await();
                    Thread.yield();
                    return sum.addAndGet(local.get());
                });
            }
        }
        show("sum", sum);
        Thread sleeper = Thread.ofVirtual().name("sleeper").start(() -> {
            try {
                Thread.sleep(100_000);
            } catch (InterruptedException expected) {
                Thread self = Thread.currentThread();
                show("interrupted", List.of(self.getName(), self.isVirtual(), self.isDaemon(), self.getThreadGroup().getName()));
            }
        });
        sleeper.interrupt();
        sleeper.join();
        show("state", sleeper.getState());
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> show(thread.getName(), thrown));
        Class.forName("java.lang.VirtualThread");
        for (Thread helper : Thread.getAllStackTraces().keySet()) {
            if (helper.getName().equals("VirtualThread-unblocker")) {
                helper.join(100);
                show("the library's helper lives", helper.isAlive());
            }
        }
    }
}
