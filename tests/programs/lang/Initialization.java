// When classes are initialized, in what order, and what happens when an initializer fails.
package lang;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;

public class Initialization {
    static int note(String event) {
        System.out.println("  " + event);
        return 1;
    }

    interface Plain { int FIELD = note("Plain"); }
    interface WithDefault { int OTHER = note("WithDefault"); default void method() {} }
    static class Parent { static int inherited = note("Parent"); }
    static class Child extends Parent implements Plain, WithDefault {
        static final String CONSTANT = "constant";
        static { note("Child"); }
    }

    static class First { static int value = Second.value + 1; }
    static class Second { static int value = First.value + 10; }
    static class Failing { static int value = Integer.parseInt("x"); }
    static class FailingChild extends Failing {}
    static class Fatal { static { if (note("Fatal") > 0) throw new AssertionError("not wrapped"); } }
    static class Reflected { static { note("Reflected"); } static int call() { return 2; } }
    static class Native { static { note("Native"); } static native void call(); }
    static class Handled { static { note("Handled"); } static int call() { return 3; } }
    static class Late { static int value = note("Late") + 4; }

    static final CountDownLatch STARTED = new CountDownLatch(1);

    /** Its own initializer makes {@code read} hot; another thread must still wait for the initializer to end. */
    static class Slow {
        static int value;

        static {
            long sum = 0;
            for (int i = 0; i < 300_000; i++) sum += readSlow();
            STARTED.countDown();
            try {
                Thread.sleep(100);
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
            value = 42 + (int) sum;
        }

        static int read() { return value; }
    }

    static int readSlow() {
        return Slow.read();
    }

    public static void main(String[] args) throws Throwable {
        show("constant, array and literal", Child.CONSTANT + new Child[1].length + Child.class.getSimpleName());
        show("inherited field", Child.inherited);
        show("instance", new Child() != null);
        show("interface field", Child.FIELD);
        show("cycle", First.value + " " + Second.value);
        failsWith("failing", () -> Failing.value++);
        attempt("again", () -> Failing.value);
        attempt("its subclass", () -> new FailingChild());
        attempt("error", () -> new Fatal());

        Class.forName("lang.Initialization$Reflected", false, Initialization.class.getClassLoader());
        Method method = Reflected.class.getDeclaredMethod("call");
        show("resolved by reflection", method.getName());
        show("called", Reflected.call());
        show("native resolved by reflection", Native.class.getDeclaredMethod("call").getName());
        attempt("native called", () -> {
            Native.call();
            return "linked";
        });
        MethodHandle handle = MethodHandles.lookup().findStatic(Handled.class, "call", MethodType.methodType(int.class));
        show("handle", handle.type());
        show("invoked", (int) handle.invokeExact());

        long sum = 0;
        for (int i = 0; i < 500_000; i++) {
            if (i == 499_990) note("before Late");
            sum += i > 499_990 ? Late.value : 1;
        }
        show("first used in a hot loop", sum);

        Thread initializer = new Thread(Initialization::readSlow);
        initializer.start();
        STARTED.await();
        show("waited for another thread", readSlow());
    }
}
