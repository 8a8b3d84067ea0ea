// Code that is compiled while a class is being initialized makes other threads wait, and throws once that has failed.
// @minijvm-options -Xbatch
package jit;

import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import support.Await;
import support.Show;

public class Initializers {
    static final int ROUNDS = 8000;
    static final Map<String, Object> seen = new ConcurrentSkipListMap<>();
    static final List<Thread> readers = new ArrayList<>();
    static final Map<String, Show.Value> failing = new TreeMap<>();
    static final MethodHandle SLOW_GET = getter(Slow.class);

    static MethodHandle getter(Class<?> holder) {
        try {
            return MethodHandles.lookup().findStatic(holder, "get", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static class Slow {
        static int value;
        static final int FIXED;
        final int made = value;

        static {
            useSlowEarly(new Slow(), () -> value);
            FIXED = value = 5;
        }

        static int get() { return value; }

        int inInstance() { return value; }
    }

    static class SlowChild extends Slow {
        static int read() { return value; }

        static int readFinal() { return FIXED; }

        static int call() { return get(); }

        static int make() { return new Slow().made; }

        static int loop() {
            int most = 0;
            for (int i = 0; i < 50; i++) most = Math.max(most, value);
            return most;
        }
    }

    static class SlowGrandchild extends SlowChild {
        static int readFurther() { return value; }
    }

    interface SlowFace {
        int VALUE = useSlowFaceEarly();

        default void makesItInitializeWithItsClasses() {}
    }

    static class SlowUser implements SlowFace {
        static int read() { return VALUE; }
    }

    static class Broken {
        static int value = 42;

        static {
            useBrokenEarly(new Broken(), () -> value);
            if (value == 42) throw new IllegalStateException();
        }

        static int get() { return value; }

        int inInstance() { return value; }
    }

    static class BrokenChild extends Broken {
        static int read() { return value; }

        static int write() { return value = 42; }

        static int call() { return get(); }

        static Object make() { return new Broken(); }

        static int late() { return value; }
    }

    static void warm(Show.Value use) {
        try {
            for (int round = 0; round < ROUNDS; round++) use.get();
        } catch (Throwable unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** Has each use compiled, and then gives other threads time to make it too early. */
    static void race(Map<String, Show.Value> uses) {
        uses.values().forEach(Initializers::warm);
        uses.forEach((name, use) -> readers.add(Await.start(name, () -> seen.put(name, use.get()))));
        try {
            Thread.sleep(150);
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static void useSlowEarly(Slow escaped, Show.Value ownLambda) {
        race(Map.of("inherited field", SlowChild::read, "inherited final", SlowChild::readFinal,
                "inherited method", SlowChild::call, "new superclass", SlowChild::make, "loop", SlowChild::loop,
                "grandchild", SlowGrandchild::readFurther, "instance method", escaped::inInstance,
                "own method", Slow::get, "own lambda", ownLambda, "handle", () -> (int) SLOW_GET.invokeExact()));
    }

    static int useSlowFaceEarly() {
        race(Map.of("interface", SlowUser::read));
        return 5;
    }

    static void useBrokenEarly(Broken escaped, Show.Value ownLambda) {
        failing.putAll(Map.of("read", BrokenChild::read, "write", BrokenChild::write, "call", BrokenChild::call,
                "new", BrokenChild::make, "instance method", escaped::inInstance, "own method", Broken::get,
                "own lambda", ownLambda));
        failing.values().forEach(Initializers::warm);
    }

    static int returns(Show.Value use, int rounds) throws Throwable {
        int returned = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                use.get();
                returned++;
            } catch (NoClassDefFoundError expected) {
                // Counted by its absence.
            }
        }
        return returned;
    }

    public static void main(String[] args) throws Throwable {
        show("initialized", Slow.value + SlowFace.VALUE);
        for (Thread reader : readers) reader.join();
        seen.forEach(Show::show);

        Show.failsWith("first use", () -> Broken.get());
        for (var use : failing.entrySet()) show(use.getKey() + " returns", returns(use.getValue(), 20));
        show("compiled after the failure, returns", returns(BrokenChild::late, 5000));
    }
}
