import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/** Has 64 threads at once use what a VM shares between them. Arguments choose some kernels by name. */
public class Crowds {
    static final int THREADS = 64;
    static final ExecutorService POOL = Executors.newFixedThreadPool(THREADS);
    static final String[] WORDS = IntStream.range(0, 500).mapToObj(i -> "word" + i).toArray(String[]::new);
    static final Map<Integer, Integer> TABLE = new HashMap<>();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final BlockingQueue<Integer> QUEUE = new ArrayBlockingQueue<>(4);

    static Kernels.Kernel onAll(Callable<Integer> job) {
        return () -> {
            long sum = 0;
            for (Future<Integer> result : POOL.invokeAll(Collections.nCopies(THREADS, job))) sum += result.get();
            return sum;
        };
    }

    static int allocate() {
        Object[] recent = new Object[64];
        for (int i = 0; i < 10_000; i++) recent[i % 64] = new long[i % 8];
        return ((long[]) recent[7]).length;
    }

    static int intern() {
        int length = 0;
        for (String word : WORDS) length += new String(word).intern().length();
        return length;
    }

    static int refer() {
        Object[] references = new Object[1000];
        for (int i = 0; i < references.length; i++) references[i] = new WeakReference<>(new int[4]);
        return List.of(references).size();
    }

    static int updateInMonitor() {
        for (int i = 0; i < 1000; i++) {
            synchronized (TABLE) {
                TABLE.merge(i % 100, 1, (a, b) -> a ^ b);
            }
        }
        return 1;
    }

    static int updateInLock() {
        for (int i = 0; i < 1000; i++) {
            LOCK.lock();
            TABLE.merge(i % 100, 1, (a, b) -> a ^ b);
            LOCK.unlock();
        }
        return 1;
    }

    static int handOver() throws InterruptedException {
        int sum = 0;
        for (int i = 0; i < 50; i++) {
            QUEUE.put(1);
            sum += QUEUE.take();
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Thread main = Thread.currentThread();
        Map<String, Kernels.Kernel> all = new HashMap<>();
        all.put("allocate", onAll(Crowds::allocate));
        all.put("intern", onAll(Crowds::intern));
        all.put("weak-references", onAll(Crowds::refer));
        all.put("monitor", onAll(Crowds::updateInMonitor));
        all.put("lock", onAll(Crowds::updateInLock));
        all.put("queue", onAll(Crowds::handOver));
        all.put("stack-traces", onAll(() -> allocate() + Math.min(main.getStackTrace().length, 1)));
        if (args.length > 0) all.keySet().retainAll(List.of(args));
        Kernels.time(THREADS, all);
        POOL.shutdown();
    }
}
