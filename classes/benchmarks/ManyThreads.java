package benchmarks;

import java.util.concurrent.CountDownLatch;

/** Starts {@code args[0]} threads, and while they all wait, collects and takes their stack traces; then ends them. */
public class ManyThreads {
    static volatile Object garbage;

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        CountDownLatch started = new CountDownLatch(threads.length), released = new CountDownLatch(1);
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int n = 0; n < 100; n++) garbage = new byte[100];
                started.countDown();
                try {
                    released.await();
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            });
            threads[i].start();
        }
        started.await();
        for (int i = 0; i < 5; i++) System.gc();
        int traces = Thread.getAllStackTraces().size();
        released.countDown();
        for (Thread thread : threads) thread.join();
        if (traces <= threads.length) throw new AssertionError("only " + traces + " threads were alive");
        System.out.println(threads.length);
    }
}
