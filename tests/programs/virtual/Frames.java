// The frames of a virtual thread keep their values and their meaning, whatever happens while it is unmounted.
// @min-jdk 21
// @options -Djdk.virtualThreadScheduler.parallelism=2
// @stress-every 4m
package virtual;

import static support.Show.show;

import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import support.Await;
import support.Loader;
import support.Virtuals;

public class Frames {
    static class Shape {
        int sides() {
            return 0;
        }
    }

    static class Square extends Shape {
        @Override int sides() {
            return 4;
        }
    }

    public static class Plugin implements Consumer<Semaphore> {
        static String word = "kept";

        @Override public void accept(Semaphore gate) {
            for (int i = 0; i < 20_000; i++) pass(i == 19_999 ? gate : null);
        }

        static void pass(Semaphore gate) {
            if (gate != null) {
                gate.acquireUninterruptibly();
                show("an unreachable class", word);
            }
        }
    }

    static Shape shape = new Shape();

    static double mixed(int depth, long wide, double real, float small, String text, int[] box, Object last) {
        if (depth == 0) {
            Thread.yield();
            if (wide % 5 == 0) throw new IllegalStateException(text);
            return real;
        }
        double below;
        try {
            below = mixed(depth - 1, wide * 31 + 1, real / 3, small + 1, text + depth, new int[] {depth}, box);
        } catch (IllegalStateException thrown) {
            if (depth < 3) throw thrown;
            Thread.yield();
            below = thrown.getMessage().length();
        }
        return below + wide % 1000 + real + small + text.length() + box[0] + (last instanceof int[] array ? array[0] : -1);
    }

    static long loop(int seed) {
        Thread self = Thread.currentThread();
        double real = seed;
        long sum = 0;
        int[] cells = new int[8];
        for (int i = 0; i < 300_000; i++) {
            real = real * 0.5 + i;
            sum += cells[i & 7]++ + (long) real;
            if (i % 1024 == 0) {
                Thread.yield();
                if (Thread.currentThread() != self) return -1;
                cells = cells.clone();
            }
        }
        return sum;
    }

    static int sidesAfter(Semaphore gate) {
        int[] removed = {shape.sides()};
        gate.acquireUninterruptibly();
        return 100 * removed[0] + shape.sides();
    }

    static int deepest;

    static void overflow(int depth) {
        deepest = depth;
        if (depth == 1000) Thread.yield();
        overflow(depth + 1);
    }

    static int deep(int depth) {
        if (depth > 0) return deep(depth - 1) + 1;
        Thread.yield();
        return 0;
    }

    static Thread runPlugin(Semaphore gate, WeakReference<?>[] loader) throws Exception {
        Loader own = new Loader("own", name -> name.endsWith("$Plugin"));
        loader[0] = new WeakReference<>(own);
        Object[] once = {own.instance("virtual.Frames$Plugin")};
        return Virtuals.startUntil(Thread.State.WAITING, "plugin", () -> {
            @SuppressWarnings("unchecked") Consumer<Semaphore> plugin = (Consumer<Semaphore>) once[0];
            once[0] = null;
            plugin.accept(gate);
        });
    }

    public static void main(String[] args) throws Exception {
        AtomicLong digest = new AtomicLong();
        Virtuals.together(20, index -> {
            for (int i = 0; i < 300; i++) digest.addAndGet((long) mixed(3 + i % 5, i + index, i, index, "", new int[1], null));
        });
        show("locals and exceptions", digest.getAndSet(0));
        Virtuals.together(6, index -> digest.addAndGet(loop(index)));
        show("loops", digest);

        Semaphore gate = new Semaphore(30_000);
        Thread guesser = Virtuals.startUntil(Thread.State.WAITING, "guesser", () -> {
            int last = 0;
            for (int i = 0; i <= 30_000; i++) last = sidesAfter(gate);
            show("after a new subclass", last);
        });
        shape = (Shape) Class.forName("virtual.Frames$Square").getDeclaredConstructor().newInstance();
        System.gc();
        gate.release();
        guesser.join();

        WeakReference<?>[] loader = new WeakReference<?>[1];
        Thread plugin = runPlugin(gate, loader);
        System.gc();
        System.gc();
        show("its loader lives", loader[0].get() != null);
        gate.release();
        plugin.join();
        show("until the thread ends", Await.collected(() -> loader[0].get() == null));

        Virtuals.start("overflow", () -> {
            try {
                overflow(0);
            } catch (StackOverflowError expected) {
                Thread.yield();
                show("overflowed", deepest > 2000);
            }
            show("deep", deep(2000));
        }).join();
    }
}
