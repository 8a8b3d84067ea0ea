// Method handles and call sites in hot code: constant ones, which inline, varying ones, and targets that change.
package invoke;

import static java.lang.invoke.MethodType.methodType;
import static support.Show.HOT;
import static support.Show.hot;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

public class CallSites {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle GUARDED =
            POINT.guardWithTest(MethodHandles.constant(int.class, 3), MethodHandles.constant(int.class, 5));
    static final MethodHandle SIZE;
    static final MethodHandle LENGTH;
    static final MethodHandle CREATE;
    static final MethodHandle DIVIDE;
    static final VarHandle COUNT;
    static final VarHandle LABEL;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(String[].class);
    static final VarHandle BIG_ENDIAN = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    static String label;
    long count;

    static {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        try {
            SIZE = lookup.findVirtual(List.class, "size", methodType(int.class));
            LENGTH = lookup.findVirtual(String.class, "length", methodType(int.class));
            CREATE = lookup.findConstructor(CallSites.class, methodType(void.class));
            DIVIDE = MethodHandles.catchException(
                    lookup.findStatic(Math.class, "floorDiv", methodType(int.class, int.class, int.class)),
                    ArithmeticException.class,
                    MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, Throwable.class));
            COUNT = lookup.findVarHandle(CallSites.class, "count", long.class);
            LABEL = lookup.findStaticVarHandle(CallSites.class, "label", String.class);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    /** The targets change under a frame that has them inlined. */
    static long sumWhileChanging(int next) throws Throwable {
        long sum = 0;
        for (int round = 0; round < HOT; round++) {
            sum += (int) CURRENT.invokeExact() + (int) GUARDED.invokeExact();
            if (round % 1000 == 999) change(round == HOT - 1001 ? next : 0);
        }
        return sum;
    }

    static void change(int next) {
        if (next != 0) SITE.setTarget(MethodHandles.constant(int.class, next));
        if (next == 6) SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
    }

    static long variables() throws Throwable {
        CallSites holder = (CallSites) CREATE.invokeExact();
        holder.count = 5;
        long sum = (long) COUNT.getAndAdd(holder, 2L) + holder.count;
        COUNT.set(holder, sum);
        sum += holder.count + (COUNT.compareAndSet(holder, 0L, 1L) ? 100 : 200);
        LABEL.setRelease("one");
        sum += ((String) LABEL.getAndSet("three")).length() + label.length();
        byte[] bytes = {1, 2, 3, 4, 5};
        BIG_ENDIAN.set(bytes, 1, (int) BIG_ENDIAN.get(bytes, 0));
        return sum + bytes[4];
    }

    public static void main(String[] args) throws Throwable {
        for (int next = 2; next < 14; next++) show("changing", sumWhileChanging(next));
        hot("variables", CallSites::variables);
        hot("interface", () -> (int) SIZE.invokeExact(List.of(1, 2)) + (int) SIZE.invoke(new ArrayList<>()));
        hot("caught", () -> (int) DIVIDE.invokeExact(7, 2) + (int) DIVIDE.invokeExact(7, 0));
        hot("null receiver", 4000, () -> {
            try {
                return (int) LENGTH.invokeExact((String) null);
            } catch (NullPointerException expected) {
                return "null";
            }
        });
        hot("wrong element", 4000, () -> ELEMENT.compareAndSet(new String[1], 1, null, "x"));
        MethodHandle[] handles = {SIZE, LENGTH, MethodHandles.arrayLength(int[].class)};
        Object[] receivers = {List.of(1), "four", new int[9]};
        hot("varying", () -> {
            int sum = 0;
            for (int index = 0; index < handles.length; index++) sum += (int) handles[index].invoke(receivers[index]);
            return sum;
        });
    }
}
