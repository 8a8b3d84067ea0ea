// Hot code meets what it has never seen: a new branch, receiver, class, null or exception. Locals, operand stacks, locks
// and objects that were never allocated must all survive.
// @stress-every 4m
package jit;

import static support.Show.attempt;
import static support.Show.show;

import java.util.function.IntUnaryOperator;

public class LateChanges {
    static final int WARM = 300_000;
    static Object escaped;

    static class Animal { int legs() { return 4; } }
    static class Bird extends Animal { @Override int legs() { return 2; } }
    interface Priced { int price(); }
    static class Cheap implements Priced { @Override public int price() { return 1; } }
    static class Dear implements Priced { @Override public int price() { return 1000; } }

    static final class Pair {
        long first;
        double second;
        Pair other;

        Pair(long first, double second) {
            this.first = first;
            this.second = second;
        }
    }

    static Animal animal = new Animal();
    static Priced priced = new Cheap();

    @SuppressWarnings("unchecked")
    static <T> T load(String name) {
        try {
            return (T) Class.forName("jit.LateChanges$" + name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static void maybeLoad(int i) {
        if (i == WARM) animal = load("Bird");
    }

    /** The class arrives while this frame, which may have assumed that there is none, is on the stack. */
    static long subclassLoadedBelow() {
        long sum = 0;
        for (int i = 0; i < WARM + 1000; i++) {
            maybeLoad(i);
            sum += animal.legs();
        }
        return sum;
    }

    static long implementorLoadedElsewhere() throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < WARM + 1000; i++) {
            if (i == WARM) {
                Thread loader = new Thread(() -> priced = load("Dear"));
                loader.start();
                loader.join();
            }
            sum += priced.price();
        }
        return sum;
    }

    static int inner(int i, float f) {
        return i < WARM ? i & 3 : (int) (f * i);
    }

    static double operandStack(int i) {
        long wide = i * 3_000_000_000L;
        return wide + (0.5 * i + (i % 7 + (1.5f + inner(i, 0.25f)) * (byte) i));
    }

    static long removedObjects(int i) {
        Pair a = new Pair(i, 0.5);
        Pair b = new Pair(-i, 1.5);
        a.other = b;
        b.other = a;
        byte[] bytes = {(byte) i, -1};
        Object[] holder = {a, bytes};
        a.first += 5;
        if (i >= WARM) {
            escaped = holder;
            ((Pair) holder[0]).other.other.second = 8;
            ((byte[]) holder[1])[1] = 9;
        }
        return a.first + (long) (a.second * 2 + b.second * 4) + bytes[0] + bytes[1] + (b.other == a ? 1 : 0);
    }

    static int removedLocks(int i) {
        Object local = new Object();
        synchronized (local) {
            synchronized (LateChanges.class) {
                synchronized (local) {
                    if (i >= WARM) {
                        local.notify();
                        escaped = local;
                        return Thread.holdsLock(escaped) && Thread.holdsLock(LateChanges.class) ? 100 : -100;
                    }
                }
            }
        }
        return 1;
    }

    static int effectsHappenOnce(int[] counter, int[] data, int index, Object value, int divisor) {
        try {
            counter[0]++;
            int result = data[index];
            counter[0]++;
            result += ((String) value).length();
            counter[0]++;
            return result / divisor;
        } catch (RuntimeException expected) {
            return -counter[0];
        }
    }

    static long mergedObjects(int i) {
        Pair current = new Pair(0, 0);
        for (int step = 0; step < 3; step++) {
            Pair next = (i + step & 1) == 0 ? new Pair(current.first + i, 1) : current;
            next.first++;
            current = next;
        }
        return current.first + inner(i, 2);
    }

    public static void main(String[] args) {
        show("subclass", subclassLoadedBelow());
        attempt("implementor", LateChanges::implementorLoadedElsewhere);
        double reals = 0;
        long objects = 0;
        long locks = 0;
        for (int i = 0; i < WARM + 10; i++) {
            reals += operandStack(i);
            objects += removedObjects(i) + mergedObjects(i);
            locks += removedLocks(i);
        }
        show("operand stack", reals);
        show("removed objects", objects);
        show("removed locks", locks + " " + Thread.holdsLock(escaped));

        int[] counter = {0};
        int[] data = {5, 6};
        for (int surprise = 0; surprise < 5; surprise++) {
            for (int i = 0; i < WARM / 3; i++) effectsHappenOnce(counter, data, i & 1, "text", 2);
            show("surprise " + surprise, effectsHappenOnce(counter, surprise == 0 ? null : data, surprise == 1 ? 2 : 0,
                    surprise == 2 ? data : surprise == 3 ? null : "", surprise == 4 ? 0 : 1));
        }

        IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x ^ 0x55, x -> x >>> 1, x -> -x};
        int value = 0;
        for (int i = 0; i < WARM * 2; i++) value = steps[i % (1 + i / 120_000)].applyAsInt(value);
        show("more and more receivers", value);
    }
}
