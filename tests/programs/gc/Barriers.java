// Every way to store a reference puts a young object into an old one, where only the write barrier's card can find it.
// @options -Xmx128m -Xmn4m
package gc;

import static support.Show.show;

import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

public class Barriers {
    static final int COUNT = 6000;

    /** Padded, so that the holders spread over many cards. */
    static final class Holder implements Cloneable {
        Object plain;
        volatile Object shared;
        final Object[] array = new Object[20];

        Object any() {
            return plain != null ? plain : shared != null ? shared : array[7];
        }
    }

    interface Store {
        void put(Holder holder, Object value) throws Throwable;
    }

    static final VarHandle SHARED, ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static final MethodHandle SETTER;
    static final Field PLAIN;
    static final AtomicReferenceFieldUpdater<Holder, Object> UPDATER =
            AtomicReferenceFieldUpdater.newUpdater(Holder.class, Object.class, "shared");
    static Object garbage;
    static Object latest;

    static {
        try {
            SHARED = MethodHandles.lookup().findVarHandle(Holder.class, "shared", Object.class);
            SETTER = MethodHandles.lookup().findSetter(Holder.class, "plain", Object.class);
            PLAIN = Holder.class.getDeclaredField("plain");
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static void check(String name, Holder[] holders, Store store) throws Throwable {
        int intact = 0;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < COUNT; i++) store.put(holders[i], latest = new int[] {round, i});
            for (int i = 0; i < 1200; i++) garbage = new byte[4000];
            for (int i = 0; i < COUNT; i++) {
                Holder holder = holders[i];
                if (holder.any() instanceof int[] value && value[0] == round && value[1] == i) intact++;
                if (i == COUNT - 1 && holder.any() != latest) intact = 0;
                holder.plain = holder.shared = holder.array[7] = null;
            }
        }
        show(name, intact);
    }

    public static void main(String[] args) throws Throwable {
        Holder[] holders = new Holder[COUNT];
        Arrays.setAll(holders, i -> new Holder());
        System.gc();
        check("field", holders, (holder, value) -> holder.plain = value);
        check("volatile field", holders, (holder, value) -> holder.shared = value);
        check("element", holders, (holder, value) -> holder.array[7] = value);
        check("fill", holders, (holder, value) -> Arrays.fill(holder.array, value));
        check("arraycopy", holders, (holder, value) -> System.arraycopy(new Object[] {"", value}, 0, holder.array, 6, 2));
        check("reflection", holders, PLAIN::set);
        check("reflected array", holders, (holder, value) -> Array.set(holder.array, 7, value));
        check("method handle", holders, (holder, value) -> { SETTER.invokeExact(holder, value); });
        check("compare and set", holders, (holder, value) -> UPDATER.compareAndSet(holder, null, value));
        check("exchange", holders, (holder, value) -> SHARED.getAndSet(holder, value));
        check("release", holders, (holder, value) -> ELEMENT.setRelease(holder.array, 7, value));

        // Arrays this large are old from birth.
        Object[] humongous = new Object[600_000];
        for (int i = 0; i < humongous.length; i += 997) humongous[i] = new int[] {i};
        Object[][] copies = {humongous.clone(), Arrays.copyOf(humongous, 700_000)};
        Arrays.fill(humongous, null);
        for (int i = 0; i < 3000; i++) garbage = new byte[4000];
        for (Object[] copy : copies) {
            show("copy", Arrays.stream(copy).mapToLong(value -> value == null ? 0 : ((int[]) value)[0]).sum());
        }
    }
}
