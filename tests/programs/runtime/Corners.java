// Corners of the natives of java.lang: batches of stack walks, the first threads, signals, and refused arguments.
package runtime;

import static support.Show.attempt;
import static support.Show.show;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import sun.misc.Signal;

public class Corners {
    static <T> T below(int frames, Supplier<T> action) {
        return frames == 0 ? action.get() : below(frames - 1, action);
    }

    /** Finishes an outer walk from inside an inner one. */
    static List<Long> nestedWalks(Stream<StackWalker.StackFrame> outer) {
        Iterator<StackWalker.StackFrame> frames = outer.iterator();
        frames.next();
        return StackWalker.getInstance().walk(inner -> {
            long rest = 0;
            for (; frames.hasNext(); frames.next()) {
                rest++;
            }
            return List.of(rest, inner.count());
        });
    }

    static void copy(Object from, int fromIndex, Object to, int toIndex, int count) {
        attempt("copy", () -> {
            System.arraycopy(from, fromIndex, to, toIndex, count);
            return "copied";
        });
    }

    static void copies() {
        copy(new Object[1], 0, new long[1], 0, 0);
        copy("", 0, new long[1], 0, 0);
        copy(new int[1], 0, "", 0, 0);
        copy(new int[1][], 0, new int[1][], -1, 0);
        copy(new byte[1], 0, new byte[1], 0, -1);
        copy(new String[1], 1, new String[3], 0, Integer.MAX_VALUE);
        copy(new boolean[3], 1, new boolean[1], 0, 2);
        copy(new Object[] {1}, 0, new String[1], 0, 1);
        copy(new int[1][1], 0, new long[1][], 0, 1);
    }

    static void signals() throws InterruptedException {
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        Signal.handle(new Signal("USR1"), signal -> heard.add(signal + " on " + Thread.currentThread().getName()));
        Signal.raise(new Signal("USR1"));
        show("raised", heard.take());
        for (String name : List.of("QUIT", "SEGV", "KILL", "NONE")) {
            attempt(name, () -> Signal.handle(new Signal(name), signal -> heard.add(name)));
        }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes, int offset, int length) {
            return defineClass(null, bytes, offset, length);
        }
    }

    static class Copied extends WeakReference<Object> implements Cloneable {
        Copied() {
            super(null);
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    public static void main(String[] args) throws Exception {
        show("threads in main's group", Thread.activeCount());
        show("deep walk", below(700, () -> StackWalker.getInstance().walk(Stream::count)));
        show("nested walks", below(40, () -> StackWalker.getInstance().walk(Corners::nestedWalks)));
        show("deep trace", below(1100, () -> new Throwable().getStackTrace().length));
        copies();
        signals();
        attempt("define", () -> new Definer().define(new byte[4], 2, 4));
        attempt("define less than nothing", () -> new Definer().define(new byte[4], 2, -1));
        show("domain of an array", Corners[].class.getProtectionDomain().getCodeSource() == null);
        try {
            Class.forName("x".repeat(70_000));
        } catch (ClassNotFoundException expected) {
            show("long name", expected.getMessage().substring(0, 60));
        }
        attempt("clone", () -> new Copied().copy());
        show("metaspace", ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Metaspace"))
                .map(MemoryPoolMXBean::getUsage).anyMatch(usage -> usage.getUsed() > 100_000));
    }
}
