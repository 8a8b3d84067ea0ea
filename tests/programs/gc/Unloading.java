// A class goes with its loader, compiled code and all, but not while an instance, a frame or a trace needs it.
// @stress-every 8m
package gc;

import static support.Await.collected;
import static support.Show.show;

import java.lang.invoke.*;
import java.lang.ref.*;
import java.util.function.IntUnaryOperator;
import support.Loader;

public class Unloading {
    static final String PLUGIN = "gc.Unloading$Plugin";
    static final byte[] FILE = Loader.classFile(PLUGIN);

    public static class Plugin implements IntUnaryOperator {
        static final int[] STATE = new int[2000];

        public Plugin() {}

        @Override public int applyAsInt(int value) {
            if (value == -1) throw new IllegalStateException();
            if (value == -2) System.gc();
            return STATE[7] += value;
        }
    }

    /** Its mirror, a method handle and that handle's own lambda form become constants of whatever inlines it. */
    public static class Inlined implements IntUnaryOperator {
        static final MethodHandle COUNT;
        static int total;

        static {
            try {
                COUNT = MethodHandles.lookup().findStatic(Inlined.class, "count", MethodType.methodType(int.class, int.class));
            } catch (ReflectiveOperationException unexpected) {
                throw new AssertionError(unexpected);
            }
        }

        public Inlined() {}

        static int count(int value) { return total += value; }

        @Override public int applyAsInt(int value) {
            try {
                return (int) COUNT.invokeExact(value);
            } catch (Throwable unexpected) {
                throw new AssertionError(unexpected);
            }
        }
    }

    static int inlining(IntUnaryOperator plugin, int value) {
        return plugin.applyAsInt(value) + plugin.getClass().hashCode();
    }

    static Reference<Object> inlined() throws ReflectiveOperationException {
        Loader loader = new Loader("inlined", "gc.Unloading$Inlined"::equals);
        IntUnaryOperator plugin = loader.instance("gc.Unloading$Inlined");
        for (int i = 0; i < 300_000; i++) inlining(plugin, i);
        return new WeakReference<>(loader);
    }

    static Object kept;

    static IntUnaryOperator plugin() throws ReflectiveOperationException {
        return (IntUnaryOperator) new Loader("plugin", name -> false).define(PLUGIN, FILE).getConstructor().newInstance();
    }

    static int call(IntUnaryOperator plugin, int times) {
        int last = 0;
        for (int i = 0; i < times; i++) last = plugin.applyAsInt(i);
        return last;
    }

    interface Keeper {
        Object keep(IntUnaryOperator plugin) throws ReflectiveOperationException;
    }

    static Reference<Object> use(Keeper keeper) throws ReflectiveOperationException {
        IntUnaryOperator plugin = plugin();
        call(plugin, 50_000);
        kept = keeper.keep(plugin);
        return new WeakReference<>(plugin.getClass().getClassLoader());
    }

    static void keptBy(String name, Keeper keeper) throws Exception {
        Reference<Object> loader = use(keeper);
        System.gc();
        show("kept by " + name, !loader.refersTo(null));
        kept = null;
        show("then unloaded", collected(() -> loader.refersTo(null)));
    }

    static Reference<Object> hidden() throws ReflectiveOperationException {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(FILE, true).lookupClass();
        call((IntUnaryOperator) hidden.getConstructor().newInstance(), 50_000);
        return new WeakReference<>(hidden);
    }

    public static void main(String[] args) throws Exception {
        keptBy("an instance", plugin -> plugin);
        keptBy("its class", Object::getClass);
        keptBy("an empty array", plugin -> java.lang.reflect.Array.newInstance(plugin.getClass(), 0, 0));
        keptBy("a method", plugin -> plugin.getClass().getMethod("applyAsInt", int.class));
        keptBy("a trace", plugin -> {
            try {
                return plugin.applyAsInt(-1);
            } catch (IllegalStateException expected) {
                return expected;
            }
        });
        show("kept by its frame", plugin().applyAsInt(-2));
        Reference<Object> hidden = hidden();
        show("hidden class", collected(() -> hidden.refersTo(null)));
        Reference<Object> inlined = inlined();
        show("inlined into lasting code", collected(() -> inlined.refersTo(null)));
        long sum = 0;
        for (int i = 0; i < 1500; i++) {
            sum += call(plugin(), 40);
            if (i % 500 == 0) System.gc();
        }
        show("many", sum);
    }
}
