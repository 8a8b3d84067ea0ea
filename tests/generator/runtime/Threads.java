package generator.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntConsumer;

/** Runs the threads of generated programs. */
public final class Threads {
    static final boolean ARE_VIRTUAL = Boolean.getBoolean("virtual");
    private static final ThreadFactory FACTORY = ARE_VIRTUAL ? virtualFactory() : Thread::new;
    private static int chance = 1;

    private Threads() {}

    /** JDK 17 compiles this class too. */
    private static ThreadFactory virtualFactory() {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static <T> Future<T> start(Callable<T> work) {
        return start(FACTORY, work);
    }

    static <T> Future<T> start(ThreadFactory factory, Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = factory.newThread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Now and then unmounts a virtual thread. */
    public static void mayYield() {
        if (ARE_VIRTUAL && (chance = chance * 1664525 + 1013904223) >>> 26 == 0) {
            try {
                Thread.yield();
            } catch (OutOfMemoryError | StackOverflowError noRoom) {
                chance++;
            }
        }
    }

    public static VarHandle field(MethodHandles.Lookup owner, String name, Class<?> type) {
        try {
            return owner.findVarHandle(owner.lookupClass(), name, type);
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** Runs {@code work} on so many threads at once, each with its own number from 1. */
    public static void race(int count, IntConsumer work) throws Exception {
        CyclicBarrier ready = new CyclicBarrier(count);
        List<Future<?>> racers = new ArrayList<>();
        for (int i = 1; i <= count; i++) {
            int id = i;
            racers.add(start(() -> {
                ready.await();
                work.accept(id);
                return null;
            }));
        }
        for (Future<?> racer : racers) racer.get();
    }

    /** The main thread gives turns 1, 2 and so on, and every follower takes each before the next is given. */
    public abstract static class Relay {
        /** The last turns come late, so that the followers' loops are compiled while they wait. */
        private static final int SLOW_TURNS = 4;

        protected Relay() {}

        protected abstract void give(int next);

        /** Waits for that turn, and returns what came with it. */
        protected abstract long take(int wanted) throws Exception;

        /** In the first turns the main thread is alone, so that the methods are compiled without ever having waited. */
        public void run(int loneTurns, int quickTurns, int followerCount) throws Exception {
            for (int turn = 1; turn <= loneTurns; turn++) {
                give(turn);
                take(turn);
            }
            int last = loneTurns + quickTurns + SLOW_TURNS;
            Semaphore waiting = new Semaphore(0);
            List<Future<Long>> followers = new ArrayList<>();
            for (int i = 0; i < followerCount; i++) followers.add(start(() -> follow(loneTurns + 1, last, waiting)));
            for (int turn = loneTurns + 1; turn <= last; turn++) {
                waiting.acquire(followerCount);
                if (turn > last - SLOW_TURNS) Thread.sleep(1);
                give(turn);
            }
            for (Future<Long> follower : followers) Journal.note(follower.get());
        }

        private long follow(int first, int last, Semaphore waiting) throws Exception {
            long digest = 0;
            for (int turn = first; turn <= last; turn++) {
                waiting.release();
                digest = digest * 31 + take(turn);
            }
            return digest;
        }
    }
}
