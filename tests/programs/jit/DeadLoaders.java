// A class stays loaded while compiled code, or its deoptimization, needs it with no instance to show for that.
// @options -Xmx16m
// @minijvm-options -Xbatch
// @stress-every 16m
package jit;

import static support.Show.show;

import java.lang.ref.WeakReference;
import java.util.function.Supplier;
import support.Await;
import support.Loader;

public class DeadLoaders {
    public static class Thing implements Supplier<Object> {
        long a, b, c;

        public Object get() { return new Thing(); }
    }

    public static class Things implements Supplier<Object> {
        public Object get() { return new Things[2]; }
    }

    static Supplier<?> plugin;
    static Object[] ballast;
    static Class<?> type;

    static Supplier<?> load(String name) throws ReflectiveOperationException {
        return new Loader("plugin", name::equals).instance(name);
    }

    static Object useThing(boolean keeps) {
        Object made = plugin.get();
        plugin = null;
        return keeps ? made : null;
    }

    static Object useThings(boolean keeps) {
        Object made = plugin.get();
        plugin = null;
        return keeps ? made : null;
    }

    static void warm(boolean asArray) throws ReflectiveOperationException {
        Supplier<?> loaded = load(asArray ? "jit.DeadLoaders$Things" : "jit.DeadLoaders$Thing");
        for (int round = 0; round < 10_000; round++) {
            plugin = loaded;
            if (asArray) useThings(false); else useThing(false);
        }
        plugin = loaded;
    }

    /** Making the object that the compiler removed takes a full collection. */
    static void remake(boolean asArray) throws ReflectiveOperationException {
        warm(asArray);
        try {
            for (;;) ballast = new Object[] {ballast, null, null, null, null, null, null, null};
        } catch (OutOfMemoryError expected) {
            try {
                for (;;) ballast = new Object[] {ballast};
            } catch (OutOfMemoryError again) {
                // Link by link, as a stale word in one of the VM's frames may keep one.
                for (Object[] link = ballast; link != null; link[0] = null, link = ballast) {
                    ballast = (Object[]) link[0];
                }
            }
        }
        Object made = asArray ? useThings(true) : useThing(true);
        System.gc();
        show("remade", made.getClass().getName());
    }

    /** The compiler reads `type` once, in front of the loop. */
    static int countInstances(Object[] objects, WeakReference<Object> running) {
        int count = 0;
        for (int i = 0; !running.refersTo(null); i++) count += type.isInstance(objects[i & 1]) ? 1 : 0;
        return count;
    }

    static void loadType() throws ReflectiveOperationException {
        type = load("jit.DeadLoaders$Thing").getClass();
    }

    static void dropTypeUnderLoop() throws Exception {
        loadType();
        WeakReference<Object> running = new WeakReference<>(DeadLoaders.class);
        Thread counter = Await.start("counter", () -> {
            try {
                countInstances(new Object[] {"", 1}, running);
            } catch (NullPointerException allowed) {
                // The field may be read again.
            }
        });
        Thread.sleep(150);
        type = null;
        System.gc();
        Thread.sleep(20);
        running.clear();
        counter.join();
        show("loop over a dropped class", "ended");
    }

    public static void main(String[] args) throws Exception {
        remake(false);
        remake(true);
        dropTypeUnderLoop();
    }
}
