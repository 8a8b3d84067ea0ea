// Weak, soft and phantom references, finalizers and cleaners, and how long a local variable keeps its object.
// @options -Xmx64m
// @stress-every 4m
package gc;

import static support.Await.collected;
import static support.Show.show;

import java.lang.ref.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;

public class References {
    static final AtomicInteger FINALIZED = new AtomicInteger();
    static volatile Phoenix risen;

    static class Phoenix implements Cloneable {
        final int[] kept = {42};

        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() {
            risen = this;
            FINALIZED.incrementAndGet();
            throw new IllegalStateException("is ignored");
        }

        Object twin() throws CloneNotSupportedException {
            return clone();
        }
    }

    static class Base {
        Base(int value) {}
    }

    static class Checked extends Base {
        static final AtomicInteger FINALIZED = new AtomicInteger();

        Checked(int divisor) {
            super(1 / divisor);
            if (divisor < 0) throw new IllegalArgumentException();
        }

        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() {
            FINALIZED.incrementAndGet();
        }
    }

    /** The superclass's constructor is compiled before any subclass has a finalizer. */
    static void failedConstructors() throws Exception {
        for (int i = 0; i < 20_000; i++) new Base(i);
        for (int i = 0; i < 12_000; i++) {
            try {
                new Checked(i % 3 - 1);
            } catch (RuntimeException expected) {
                continue;
            }
        }
        collected(() -> Checked.FINALIZED.get() >= 8000);
        System.gc();
        Thread.sleep(20);
        show("only once Object's constructor has run", Checked.FINALIZED);
    }

    /** Collects only on the last call, by when it is compiled. */
    static String lifetime(boolean collect) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        if (collect) System.gc();
        boolean keptByFence = weak.get() != null;
        Reference.reachabilityFence(object);
        object = null;
        if (collect) System.gc();
        return keptByFence && weak.get() == null ? "kept, then cleared" : "wrong";
    }

    static void finalizers() throws Exception {
        Phoenix phoenix = new Phoenix();
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> weak = new WeakReference<>(phoenix), phantom = new PhantomReference<>(phoenix, queue);
        phoenix = null;
        show("finalized", collected(() -> FINALIZED.get() == 1) + " " + risen.kept[0]);
        show("weak, then phantom", weak.refersTo(null) + " " + phantom.refersTo(risen) + " " + phantom.get());
        risen = null;
        show("only once", collected(() -> phantom.refersTo(null)) + " " + (queue.remove() == phantom) + " " + FINALIZED);
        for (int i = 0; i < 10_000; i++) new Phoenix().twin();
        show("all, and their clones", collected(() -> FINALIZED.get() == 20_001));
    }

    static void softReferences() {
        Reference<Object> soft = new SoftReference<>(new int[9]);
        Reference<Object> weak = new WeakReference<>(soft.get());
        System.gc();
        show("softly reachable", weak.get() != null);
        Reference.reachabilityFence(soft);
        List<Reference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 600; i++) cache.add(new SoftReference<>(new byte[200_000]));
        show("cleared to make room", cache.stream().anyMatch(entry -> entry.get() == null));
    }

    public static void main(String[] args) throws Exception {
        show("lifetime", lifetime(true));
        for (int i = 0; i < 50_000; i++) lifetime(false);
        show("lifetime when hot", lifetime(true));
        finalizers();
        failedConstructors();
        softReferences();

        Map<Object, Integer> table = new WeakHashMap<>();
        List<Object> keys = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            Object key = i % 2 == 0 ? new Object() : ("key" + i).intern();
            table.put(key, i);
            if (i % 3 == 0) keys.add(key);
        }
        table.put(keys, 0);
        show("weak keys", collected(() -> table.size() <= 1002) + " " + ("key3".intern() == keys.get(1)));
        List<String> interned = new ArrayList<>();
        for (int i = 0; i < 60_000; i++) {
            String text = ("text" + i).intern();
            if (i % 50 == 0) interned.add(text);
            if (i % 20_000 == 0) System.gc();
        }
        show("interned among dead ones", interned.stream().allMatch(text -> new String(text).intern() == text));

        AtomicInteger cleaned = new AtomicInteger();
        Cleaner cleaner = Cleaner.create();
        for (int i = 0; i < 100; i++) cleaner.register(new Object(), cleaned::incrementAndGet);
        show("cleaned", collected(() -> cleaned.get() == 100));
        long direct = 0;
        for (int i = 0; i < 40; i++) direct += ByteBuffer.allocateDirect(4 << 20).capacity();
        show("direct buffers beyond the limit", direct);
    }
}
