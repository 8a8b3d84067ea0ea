// Method handles of every kind, their combinators, call sites that change under hot code, and hidden classes.
// @stress-every 4m
package reflect;

import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;
import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.hot;
import static support.Show.show;

import java.lang.invoke.*;
import java.util.*;
import java.util.function.Supplier;
import support.Loader;

public class Handles extends AbstractList<String> {
    static final Lookup LOOKUP = lookup();
    static final MutableCallSite SITE = new MutableCallSite(constant(int.class, 1));
    static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();
    static final MethodHandle MIX = find("mix", double.class, int.class, long.class, float.class, String.class);
    static long total;
    private byte small = -3;

    static class Hidden implements Supplier<Object> {
        @Override public Object get() {
            return new Handles().small + " " + new Throwable().getStackTrace()[0].getMethodName();
        }
    }

    @Override public String get(int index) { return "element " + index; }
    @Override public int size() { return 2; }
    @Override public String toString() { return "overridden"; }

    static double mix(int i, long j, float f, String s) { return i / j + f + s.length(); }
    static String recover(ArithmeticException thrown) { return thrown.getMessage(); }
    static int step(int sum, int index) { return sum * 3 + index; }

    static MethodHandle find(String name, Class<?> result, Class<?>... parameters) {
        try {
            return LOOKUP.findStatic(Handles.class, name, methodType(result, parameters));
        } catch (ReflectiveOperationException missing) {
            throw new IllegalArgumentException(missing);
        }
    }

    static void direct() throws Throwable {
        Handles list = (Handles) LOOKUP.findConstructor(Handles.class, methodType(void.class)).invokeExact();
        hot("exact", () -> (double) MIX.invokeExact(7, 2L, 0.5f, "abc"));
        hot("converted", 500, () -> MIX.invoke((byte) 7, Integer.valueOf(2), 'a', (Object) "abc"));
        attempt("inexact", () -> (int) MIX.invokeExact(7, 2L, 0.5f, "abc"));
        MethodHandle size = LOOKUP.findVirtual(Collection.class, "size", methodType(int.class));
        hot("interface", 500, () -> (int) size.invoke(list) + (int) size.invoke(Set.of(1)));
        failsWith("null receiver", () -> size.invoke(null));
        attempt("wrong receiver", () -> size.invoke("text"));
        show("virtual", LOOKUP.findVirtual(Object.class, "toString", methodType(String.class)).invoke(list));
        show("special", LOOKUP.findSpecial(AbstractList.class, "toString", methodType(String.class), Handles.class).invoke(list));
        show("array's clone", publicLookup().findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {4}));
        LOOKUP.findStaticSetter(Handles.class, "total", long.class).invoke(1 << 30);
        show("fields", total + (byte) LOOKUP.findGetter(Handles.class, "small", byte.class).invokeExact(list));
        show("varargs", LOOKUP.unreflect(Arrays.class.getMethod("asList", Object[].class)).invoke(1, "b", 3.0));
        show("revealed", LOOKUP.revealDirect(size) + " " + reflectAs(java.lang.reflect.Method.class, MIX));
        failsWith("missing", () -> find("mix", void.class));
        failsWith("not static", () -> find("size", int.class));
        failsWith("no field", () -> LOOKUP.findGetter(Handles.class, "small", int.class));
        failsWith("private", () -> LOOKUP.findGetter(String.class, "hash", int.class));
        failsWith("final", () -> LOOKUP.findStaticSetter(Handles.class, "SITE", MutableCallSite.class));
        failsWith("reflected invoke", () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(MIX, (Object) null));
    }

    static void combined() throws Throwable {
        MethodHandle bound = insertArguments(MIX, 2, 1.5f, "four");
        MethodHandle swapped = permuteArguments(bound, methodType(double.class, long.class, int.class), 1, 0);
        MethodHandle caught = catchException(swapped.asType(swapped.type().changeReturnType(Object.class)),
                ArithmeticException.class, find("recover", String.class, ArithmeticException.class)
                        .asType(methodType(Object.class, ArithmeticException.class)));
        hot("caught", 500, () -> List.of(caught.invoke(2L, 9), caught.invoke(0L, 9)));
        show("spread", MIX.invokeWithArguments(9, 3, 1, "") + " " + exactInvoker(bound.type()).invoke(bound, 4, 2));
        show("loop", countedLoop(constant(int.class, 9), null, find("step", int.class, int.class, int.class)).invoke());
        show("250 arguments", ((long[]) identity(long[].class).asCollector(long[].class, 125)
                .invokeWithArguments(Collections.nCopies(125, 3))).length);
        show("as an interface", MethodHandleProxies.asInterfaceInstance(Supplier.class, constant(int.class, 3)).get());
        show("cast", explicitCastArguments(identity(int.class), methodType(boolean.class, double.class)).invoke(3.9));
    }

    static long changingSite() throws Throwable {
        SwitchPoint point = new SwitchPoint();
        SITE.setTarget(point.guardWithTest(constant(int.class, 1), constant(int.class, 1000)));
        long sum = 0;
        for (int i = 0; i < 150_000; i++) {
            if (i == 100_000) SwitchPoint.invalidateAll(new SwitchPoint[] {point});
            if (i == 140_000) SITE.setTarget(constant(int.class, 1_000_000));
            sum += (int) THROUGH_SITE.invokeExact();
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        direct();
        combined();
        show("changing site", changingSite());
        Supplier<Lookup> inLambda = () -> lookup();
        hot("lookup's caller", 5000, () -> inLambda.get().lookupClass());
        MethodHandle lookup = LOOKUP.findStatic(MethodHandles.class, "lookup", methodType(Lookup.class));
        hot("through a handle", 500, () -> ((Lookup) lookup.invokeExact()).lookupClass().getName().split("\\$")[0]);

        byte[] file = Loader.classFile("reflect.Handles$Hidden");
        Class<?> nestmate = LOOKUP.defineHiddenClass(file, true, Lookup.ClassOption.NESTMATE).lookupClass();
        show("hidden", List.of(nestmate.getName().matches(".*Hidden/0x\\p{XDigit}+"), nestmate.getNestHost()));
        attempt("nestmate", ((Supplier<?>) nestmate.getDeclaredConstructor().newInstance())::get);
        Class<?> stranger = LOOKUP.defineHiddenClass(file, true).lookupClass();
        failsWith("no nestmate", ((Supplier<?>) stranger.getDeclaredConstructor().newInstance())::get);
        failsWith("not by name", () -> Class.forName(stranger.getName()));
        show("class data", classData(LOOKUP.defineHiddenClassWithClassData(file, "data", false), "_", String.class));
    }
}
