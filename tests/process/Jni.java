import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Calls every family of JNI functions through jni.c. Arguments: the library, and the class file of Defined. */
public class Jni {
    interface Named {
        default String name() {
            return "default";
        }
    }

    static class Base implements Named {
        int level() {
            return 1;
        }
    }

    static class Derived extends Base {
        @Override
        int level() {
            return 2;
        }
    }

    static class Lazy {
        static {
            System.out.println("Lazy initialized");
        }

        static native int answer();
    }

    boolean z;
    byte b;
    char c;
    short s;
    int i;
    volatile long j;
    float f;
    double d;
    Object l;
    static long counter;
    static String label;

    Jni() {}

    Jni(int i, double d) {
        this.i = i;
        this.d = d;
    }

    static String describe(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l, double d2,
            double d3, double d4, double d5, double d6, double d7, float f8, int last) {
        return Arrays.asList(z, b, (int) c, s, i, j, f, d, l, d2, d3, d4, d5, d6, d7, f8, last).toString();
    }

    static void collect() {
        System.gc();
    }

    static void fail() {
        throw new IllegalStateException("from Java");
    }

    static String threadInfo() {
        return Thread.currentThread().getName() + " daemon " + Thread.currentThread().isDaemon();
    }

    static native String echo(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l,
            double d2, double d3, double d4, double d5, double d6, double d7, float f8, int last);

    static native byte narrow(int value);

    static native float half(float value);

    static native double half(double value);

    native void fillFields();

    static native String dispatch(Base base);

    static native Jni construct();

    static native String strings(String text);

    static native int[] arrays(int[] numbers);

    static native Object[] objectArray(Object element);

    static native String references(Object kept);

    static native void provoke(int which);

    static native String swallow();

    static native synchronized boolean locking(Object lock);

    /** Adds to {@code total} in two steps, and throws if the amount is negative. */
    static native synchronized double addLocked(double amount);

    static double total;

    static String addOnThreads() throws InterruptedException {
        Runnable adding = () -> {
            for (int i = 0; i < 6000; i++) {
                try {
                    if (i % 7 == 0) {
                        synchronized (Jni.class) {
                            if (addLocked(0) != total) throw new AssertionError("the monitor was left too soon");
                        }
                    }
                    addLocked(i % 100 == 0 ? -1 : 0.5);
                } catch (IllegalArgumentException expected) {
                    if (Thread.holdsLock(Jni.class)) throw new AssertionError("the monitor was kept");
                }
            }
        };
        Thread other = new Thread(adding);
        other.start();
        adding.run();
        other.join();
        return total + " " + Thread.holdsLock(Jni.class);
    }

    static native ByteBuffer buffer(ByteBuffer direct);

    static native String fromAttachedThread();

    static native Object reflect(Method method, Field field);

    static native Class<?> define(ClassLoader loader, byte[] bytes);

    static native int registered();

    static native void unregister();

    static native void missing(int argument);

    static void show(String what, Callable<Object> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Throwable thrown) {
            System.out.println(what + " threw " + thrown);
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        show("echo", () -> echo(true, (byte) -2, '\uffff', (short) -4, -5, 1L << 40, 1.5f, 2.5, "x", 2, 3, 4, 5, 6, 7,
                8.25f, 9));
        show("results", () -> narrow(0x1280) + " " + half(3f) + " " + half(5.0) + " " + Lazy.answer());
        Jni o = new Jni();
        o.fillFields();
        show("fields", () -> Arrays.asList(o.z, o.b, o.c, o.s, o.i, o.j, o.f, o.d, o.l == o, counter, label));
        show("dispatch", () -> dispatch(new Derived()));
        show("construct", () -> construct().i + " " + construct().d);
        show("latin", () -> strings("caf\u00e9 \0!").chars().boxed().toList());
        show("wide", () -> strings("a\u20ac\ud83d\ude00z").chars().boxed().toList());
        int[] numbers = {1, 2, 3, 4};
        show("arrays", () -> Arrays.toString(arrays(numbers)) + Arrays.toString(numbers));
        show("objects", () -> Arrays.toString(objectArray("e")));
        show("store", () -> objectArray(1));
        show("references", () -> references(new StringBuilder("kept")));
        for (int which = 0; which < 11; which++) {
            try {
                provoke(which);
                System.out.println(which + " returned");
            } catch (Throwable thrown) {
                System.out.println(which + " " + (which < 4 ? thrown : thrown.getClass()));
            }
        }
        show("swallow", Jni::swallow);
        show("locking", () -> locking(o) + " " + Thread.holdsLock(o));
        show("locked on threads", Jni::addOnThreads);
        show("buffer", () -> {
            ByteBuffer view = buffer(ByteBuffer.allocateDirect(8).put(2, (byte) 7));
            return view.capacity() + " " + view.get(0);
        });
        show("attached", Jni::fromAttachedThread);
        show("reflect", () -> Arrays.toString(
                (Object[]) reflect(Jni.class.getDeclaredMethod("collect"), Jni.class.getDeclaredField("label"))));
        byte[] bytes = Files.readAllBytes(Path.of(args[1]));
        show("define", () -> {
            ClassLoader loader = new ClassLoader(null) {};
            Class<?> defined = define(loader, bytes);
            return defined.getName() + " " + (defined.getClassLoader() == loader);
        });
        show("registered", Jni::registered);
        unregister();
        show("unregistered", Jni::registered);
        show("missing", () -> {
            missing(0);
            return null;
        });
    }
}

class Defined {}
