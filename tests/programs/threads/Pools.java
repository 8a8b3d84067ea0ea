// Executors, futures, fork and join, explicit locks, atomics and synchronizers.
package threads;

import static support.Show.attempt;
import static support.Show.show;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import support.Await;

public class Pools {
    static final class Fibonacci extends RecursiveTask<Integer> {
        final int n;

        Fibonacci(int n) {
            this.n = n;
        }

        @Override protected Integer compute() {
            if (n < 2) return n;
            ForkJoinTask<Integer> forked = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + forked.join();
        }
    }

    static final AtomicLongFieldUpdater<Pools> UPDATED = AtomicLongFieldUpdater.newUpdater(Pools.class, "updated");
    volatile long updated;
    long guarded;

    static void executors() throws Exception {
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(3);
        List<Callable<Integer>> tasks = new ArrayList<>();
        for (int i = 0; i < 200; i++) tasks.add(Integer.toString(i)::length);
        int digits = 0;
        for (Future<Integer> future : pool.invokeAll(tasks)) digits += future.get();
        show("digits", digits);
        attempt("failed", pool.submit(() -> List.of().iterator().next())::get);
        show("delayed", pool.schedule(() -> "late", 10, TimeUnit.MILLISECONDS).get());
        Future<?> endless = pool.submit(new SynchronousQueue<>()::take);
        attempt("too slow", () -> endless.get(10, TimeUnit.MILLISECONDS));
        endless.cancel(true);
        show("composed", CompletableFuture.supplyAsync(() -> 6, pool)
                .thenCombine(CompletableFuture.supplyAsync(() -> 0), (a, b) -> a / b)
                .exceptionally(thrown -> thrown.getMessage().length()).join());
        pool.shutdown();
        show("terminated", pool.awaitTermination(1, TimeUnit.MINUTES));
        show("fork and join", new ForkJoinPool(4).invoke(new Fibonacci(19)));
    }

    static void synchronizers() throws InterruptedException {
        Pools shared = new Pools();
        List<Lock> locks = List.of(new ReentrantLock(), new ReentrantLock(true), new StampedLock().asWriteLock(),
                new ReentrantReadWriteLock().writeLock());
        CyclicBarrier barrier = new CyclicBarrier(4);
        LongAdder adder = new LongAdder();
        AtomicReferenceArray<Long> boxes = new AtomicReferenceArray<>(new Long[] {0L});
        Map<Integer, Integer> counts = new ConcurrentHashMap<>();
        Await.together(4, index -> {
            for (Lock lock : locks) {
                barrier.await();
                for (int i = 0; i < 1500; i++) {
                    lock.lock();
                    shared.guarded++;
                    lock.unlock();
                    adder.add(i);
                    UPDATED.addAndGet(shared, index);
                    boxes.updateAndGet(0, box -> box + 1000);
                    counts.merge(i, 1, Integer::sum);
                }
            }
        });
        show("totals", List.of(shared.guarded, adder, shared.updated, boxes, counts.hashCode()));
    }

    public static void main(String[] args) throws Exception {
        executors();
        synchronizers();
    }
}
