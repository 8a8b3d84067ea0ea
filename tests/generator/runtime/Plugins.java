package generator.runtime;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Loads classes that can be unloaded, and brings on collections at the worst moments. */
public final class Plugins {
    private static Object[] ballast;
    private static boolean collectionAsked;

    private Plugins() {}

    private static final class Loader extends ClassLoader {
        private final Predicate<String> isOwn;

        Loader(ClassLoader parent, Predicate<String> isOwn) {
            super(parent);
            this.isOwn = isOwn;
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!isOwn.test(name)) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            byte[] file = classFile(name);
            return defineClass(name, file, 0, file.length);
        }
    }

    private static byte[] classFile(String name) throws ClassNotFoundException {
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            return file.readAllBytes();
        } catch (IOException unreadable) {
            throw new ClassNotFoundException(name, unreadable);
        }
    }

    /** A maker from a new loader of the classes with that prefix. If it is layered, the maker's loader is a child of theirs. */
    public static IntFunction<Object> load(String prefix, boolean isLayered) throws ReflectiveOperationException {
        ClassLoader loader = new Loader(ClassLoader.getSystemClassLoader(), name -> name.startsWith(prefix));
        if (isLayered) loader = new Loader(loader, name -> name.endsWith("Maker"));
        return instance(loader.loadClass(prefix + "Maker"));
    }

    public static IntFunction<Object> hidden(MethodHandles.Lookup host, String name) throws ReflectiveOperationException {
        return instance(host.defineHiddenClass(classFile(name), true).lookupClass());
    }

    @SuppressWarnings("unchecked")
    private static IntFunction<Object> instance(Class<?> maker) throws ReflectiveOperationException {
        return (IntFunction<Object>) maker.getConstructor().newInstance();
    }

    /**
     * Leaves the heap full of garbage that only a full collection frees, so that the very next allocation unloads classes.
     * No output depends on that, so a heap that would take long to fill is left alone.
     */
    public static void exhaustHeap() {
        if (Runtime.getRuntime().maxMemory() > 64 << 20) return;
        try {
            for (;;) {
                Object[] link = new Object[1000];
                link[0] = ballast;
                ballast = link;
            }
        } catch (OutOfMemoryError full) {
            // Link by link, as a stale word in one of the VM's frames may keep one.
            for (Object[] link = ballast; link != null; link[0] = null, link = ballast) ballast = (Object[]) link[0];
        }
    }

    public static void askToCollect() {
        collectionAsked = true;
    }

    public static void collectIfAsked() {
        if (collectionAsked) System.gc();
        collectionAsked = false;
    }

    /** Uses an object's class in ways that need it to be loaded still. */
    public static String describe(Object object) {
        if (object == null) return "null";
        if (object instanceof Class<?> type) return type.getName().split("/|\\$\\$")[0];
        if (object instanceof Optional<?> optional) return describe(optional.get()) + "?";
        StringBuilder text = new StringBuilder(describe(object.getClass())).append('(');
        if (object instanceof Object[] array) {
            for (Object element : array) text.append(describe(element)).append(',');
        } else if (object instanceof Throwable thrown) {
            for (StackTraceElement frame : thrown.getStackTrace()) {
                if (frame.getClassName().startsWith("P")) text.append(frame.getMethodName() + ":" + frame.getLineNumber() + ",");
            }
        } else if (object instanceof LongSupplier part) {
            text.append(part.getAsLong());
            if (object instanceof Supplier<?> holder) text.append(',').append(describe(holder.get()));
        }
        return text.append(')').toString();
    }
}
