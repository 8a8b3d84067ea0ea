// Endless recursion of many shapes ends in a StackOverflowError, after which the program goes on.
// @options -Xlog:os+thread=off
// @stress-every 8m
package lang;

import static support.Show.failsWith;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

public class StackOverflow {
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static MethodHandle handle;
    static int depth;
    static int unwound;

    static int plain(int n) {
        return plain(n + 1) + 1;
    }

    static double wide(long a, double b, long c, double d, Object e) {
        return wide(a + 1, b * 2, c ^ a, d + b, new int[1]) + a + b + c + d + e.hashCode();
    }

    static void counted() {
        depth++;
        try {
            counted();
        } finally {
            unwound++;
        }
    }

    static void monitors() {
        synchronized (MONITOR) {
            monitors();
        }
    }

    static void locks() {
        LOCK.lock();
        try {
            locks();
        } finally {
            LOCK.unlock();
        }
    }

    static void reflective() throws Throwable {
        try {
            StackOverflow.class.getDeclaredMethod("reflective").invoke(null);
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getCause();
        }
    }

    static void throughHandle() throws Throwable {
        handle.invokeExact();
    }

    static int sumTo(int n) {
        return n == 0 ? 0 : n + sumTo(n - 1);
    }

    public static void main(String[] args) throws Throwable {
        for (int round = 0; round < 4; round++) {
            failsWith("plain", () -> plain(0));
            failsWith("wide", () -> wide(1, 2, 3, 4, ""));
            failsWith("counted", StackOverflow::counted);
            show("every finally ran", depth == unwound);
            failsWith("monitors", StackOverflow::monitors);
            show("monitor held", Thread.holdsLock(MONITOR));
        }
        failsWith("locks", StackOverflow::locks);
        List<Object> cycle = new ArrayList<>();
        cycle.add(List.of(cycle));
        failsWith("in the library", cycle::hashCode);
        failsWith("reflective", StackOverflow::reflective);
        handle = MethodHandles.lookup().findStatic(StackOverflow.class, "throughHandle", MethodType.methodType(void.class));
        failsWith("method handle", StackOverflow::throughHandle);
        try {
            plain(0);
        } catch (StackOverflowError expected) {
            show("trace", expected.getStackTrace().length + " " + expected.getStackTrace()[5] + " " + expected);
        }
        show("ordinary depth", sumTo(5000));
        Thread small = new Thread(null, () -> failsWith("small stack", () -> plain(0)), "small", 1);
        small.start();
        small.join();
        Thread large = new Thread(null, () -> show("large stack", sumTo(500_000)), "large", 256 << 20);
        large.start();
        large.join();
        failsWith("absurd stack", new Thread(null, () -> {}, "absurd", Long.MAX_VALUE)::start);
    }
}
