// What the debuggers look at. Each scene runs until it is compiled, and calls `ready` before its last round. With
// an argument it leaves out the scenes that only a debugger can end.
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntUnaryOperator;

public class Debuggee {
    static class Point {
        int x, y;
        Point(int x, int y) { this.x = x; this.y = y; }
    }

    static class Swapped0 {
        static String text() { return "old"; }
    }

    static final Object LOCK = new Object();
    static int total, shared;
    static volatile boolean spins = true;
    static volatile long turns;
    static List<Point> kept = new ArrayList<>();
    long amount;

    static void ready(String scene) {}

    static int leaf(int n) {
        int doubled = 2 * n;
        return doubled + 1;
    }

    static int middle(int n, long wide, double real) {
        Point point = new Point(n, 7);
        Point alias = point;
        String unused = "unused";
        List<String> generic = null;
        int result = leaf(n);
        return result + point.x + alias.y + (int) wide;
    }

    static int outer(int n) {
        Point point = new Point(n, 7);
        Point alias = point;
        long wide = 1L << 40;
        double real = 1.5;
        String unused = "unused";
        int result = callee(n);
        return result + point.x + alias.y + (int) (wide >> 40);
    }

    /** Reflection keeps `ready` from being inlined, so `outer` is still compiled when the debugger stops there. */
    static int callee(int n) {
        try {
            return (int) Debuggee.class.getDeclaredMethod("reflected", int.class).invoke(null, n);
        } catch (ReflectiveOperationException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static int reflected(int n) {
        if (n < 0) ready("compiled frames");
        return 1;
    }

    int deposit(int n) {
        amount += n;
        shared = n;
        return shared;
    }

    static int throwing(int n) {
        try {
            return divide(n);
        } catch (ArithmeticException | IllegalStateException caught) {
            return -1;
        }
    }

    static int divide(int n) {
        if (n % 4 == 3) throw new IllegalStateException();
        return 100 / (n % 4);
    }

    static synchronized int counted(int n, String label) {
        total += n;
        return total;
    }

    static String greet(String name, int times) {
        return name.repeat(times);
    }

    static String linked(int n) {
        IntUnaryOperator add = x -> x + n;
        IntUnaryOperator reference = Debuggee::leaf;
        String text = n + " and " + List.of(add.applyAsInt(1));
        return text + reference.applyAsInt(Math.max(n, 3));
    }

    static int looping() {
        Point point = new Point(1, 2);
        int limit = 0;
        while (limit == 0 || point.x == 1) turns++;
        return limit + point.x;
    }

    /** Calls `ready` while another thread is in a compiled loop. */
    static void beside(String name, Callable<?> body) throws Exception {
        FutureTask<?> task = new FutureTask<>(body);
        turns = 0;
        new Thread(task, name).start();
        while (turns < 3_000_000) Thread.sleep(10);
        ready(name);
        try {
            System.out.println(name + " gives " + task.get());
        } catch (ExecutionException thrown) {
            System.out.println(name + " throws " + thrown.getCause());
        }
    }

    static void virtually() {
        int result = leaf(4);
        Thread.yield();
        System.out.println("a virtual thread gives " + result);
    }

    interface Scene { Object play(int round) throws Exception; }

    static void run(String name, int lastRound, Scene scene) throws Exception {
        for (int round = 0; round < 30_000; round++) scene.play(round);
        Thread.sleep(30);
        for (int round = 0; round < 3_000; round++) scene.play(round);
        total = 0;
        ready(name);
        System.out.println(name + " gives " + scene.play(lastRound));
    }

    static void spin() {
        for (int laps = 0; spins; laps++) turns++;
    }

    static void threads() throws Exception {
        Thread spinner = new Thread(Debuggee::spin, "spinner");
        Thread blocked = new Thread(() -> { synchronized (LOCK) { LOCK.notify(); } }, "blocked");
        Thread sleeper = new Thread(() -> {
            try {
                Thread.sleep(1_000_000);
            } catch (InterruptedException woken) {
                System.out.println("interrupted");
            }
        }, "sleeper");
        spinner.start();
        sleeper.start();
        ready("monitors");
        synchronized (LOCK) {
            blocked.start();
            while (blocked.getState() != Thread.State.BLOCKED || sleeper.getState() != Thread.State.TIMED_WAITING) Thread.yield();
            while (turns < 5_000_000) Thread.yield();
            ready("threads");
            LOCK.wait();
        }
        for (Thread thread : List.of(spinner, blocked, sleeper)) thread.join();
    }

    public static void main(String[] args) throws Exception {
        Debuggee account = new Debuggee();
        run("stepping", 5, n -> middle(n, 3, 0.5));
        run("conditional", 0, n -> n == 0 ? leaf(1) + leaf(2) + leaf(3) + leaf(4) : leaf(n));
        run("removed objects", -1, Debuggee::outer);
        run("watching", 9, account::deposit);
        run("exceptions", 0, n -> n == 0 ? throwing(3) + throwing(4) + throwing(5) : throwing(n));
        run("calls", 5, n -> middle(n, 3, 0.5));
        run("popping", 4, n -> 1000 + counted(n, "label"));
        run("returning", 4, n -> 1000 + counted(n, "label") + " " + greet("a", n % 5) + Thread.holdsLock(Debuggee.class));
        kept.add(new Point(1, 2));
        run("invoking", 0, n -> Swapped0.text());
        if (args.length > 0) return;
        threads();
        run("linking", 2, Debuggee::linked);
        run("stand-ins", 2, Debuggee::linked);
        for (String name : List.of("changed", "returned", "stopped")) beside(name, Debuggee::looping);
        if (Runtime.version().feature() >= 21) {
            ready("virtual");
            Runnable body = Debuggee::virtually;
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body)).join();
        }
        run("leaving", 5, n -> middle(n, 3, 0.5));
    }
}
