// Monitors under contention: exclusion, nesting, wait and notify, and locked objects that move or are hashed.
package threads;

import static support.Show.fails;
import static support.Show.show;

import java.util.ArrayDeque;
import java.util.Queue;
import support.Await;

public class Monitors {
    static long counter;

    static synchronized void increment(int nesting) {
        if (nesting > 0) increment(nesting - 1);
        else counter++;
    }

    static final class Buffer {
        private final Queue<Integer> items = new ArrayDeque<>();

        synchronized void put(int item) throws InterruptedException {
            while (items.size() == 3) wait();
            items.add(item);
            notifyAll();
        }

        synchronized int take() throws InterruptedException {
            // Waiting gives up both holds, and takes both back.
            synchronized (this) {
                while (items.isEmpty()) wait();
            }
            notifyAll();
            return items.remove();
        }
    }

    static int holdMany(Object[] locks, int index) {
        if (index == locks.length) {
            System.gc();
            return 0;
        }
        synchronized (locks[index]) {
            return holdMany(locks, index + 1) + (Thread.holdsLock(locks[index]) ? 1 : 0);
        }
    }

    static void moveWhileContended() throws InterruptedException {
        Object lock = new Object();
        Thread blocked;
        int hash;
        synchronized (lock) {
            blocked = Await.startUntil(Thread.State.BLOCKED, "blocked", () -> {
                synchronized (lock) {
                    show("entered with its interrupt", Thread.interrupted());
                }
            });
            hash = lock.hashCode();
            blocked.interrupt();
            System.gc();
            show("still", blocked.getState());
        }
        blocked.join();
        show("same hash", hash == lock.hashCode());
    }

    static void notifyWakesOne() throws InterruptedException {
        int[] woken = {0};
        Thread[] waiters = new Thread[3];
        for (int i = 0; i < waiters.length; i++) {
            waiters[i] = Await.startUntil(Thread.State.WAITING, "waiter", () -> {
                synchronized (woken) {
                    woken.wait();
                    woken[0]++;
                }
            });
        }
        System.gc();
        synchronized (woken) {
            woken.notify();
            show("notified, not yet in", waiters[0].getState() + " " + waiters[1].getState());
        }
        waiters[0].join();
        synchronized (woken) {
            show("woken", woken[0]);
            woken.notifyAll();
        }
    }

    public static void main(String[] args) throws Exception {
        Await.together(6, index -> {
            for (int i = 0; i < 30_000; i++) increment(i & 3);
        });
        show("counter", counter);

        Buffer buffer = new Buffer();
        long[] sums = new long[6];
        Await.together(6, index -> {
            for (int i = 0; i < 1000; i++) {
                if (index < 3) buffer.put(i);
                else sums[index] += buffer.take();
            }
        });
        show("handed over", sums[3] + sums[4] + sums[5]);

        Object[] locks = new Object[1500];
        for (int i = 0; i < locks.length; i++) locks[i] = i % 3 == 2 ? locks[i / 2] : new Object();
        show("held at once", holdMany(locks, 0));
        moveWhileContended();
        notifyWakesOne();
        fails("wait without it", buffer::wait);
        fails("notify without it", buffer::notify);
        fails("null", () -> Thread.holdsLock(null));
    }
}
