// Calling, constructing, reading and writing by reflection, with its conversions and access checks; arrays and proxies.
package reflect;

import static support.Show.attempt;
import static support.Show.fails;
import static support.Show.failsWith;
import static support.Show.hot;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Calls {
    public interface Greeter {
        long weigh(byte b, double d, char c);

        default String greet() { return "hello " + weigh((byte) 1, 2, 'c'); }
    }

    public static class Target implements Greeter {
        public static final int CONSTANT = 1;
        public static short small;
        public final double fixed;
        private volatile Number number;

        public Target(float value) throws IOException {
            if (value < 0) throw new IOException("negative");
            fixed = value;
        }

        @Override public long weigh(byte b, double d, char c) { return b * 1000L + (long) d + c; }
        public static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, String... rest) {
            return "" + z + b + c + s + i + j + f + d + List.of(rest);
        }
        private char secret() { return '\uffff'; }
    }

    public static class Child extends Target {
        public Child() throws IOException { super(1); }

        @Override public long weigh(byte b, double d, char c) { return -1; }
        private char secret() { return 'c'; }
    }

    record Point(int x) {}

    static void methods(Target target) throws Exception {
        Method weigh = Greeter.class.getMethod("weigh", byte.class, double.class, char.class);
        hot("interface", 3000, () -> weigh.invoke(target, (byte) -2, 3, 'a'));
        attempt("overridden", () -> weigh.invoke(new Child(), (byte) 0, 0f, 'a'));
        attempt("private", () -> (int) (char) Target.class.getDeclaredMethod("secret").invoke(new Child()));
        Method all = Arrays.stream(Target.class.getMethods()).filter(Method::isVarArgs).findAny().orElseThrow();
        hot("widened", 100, () -> all.invoke(null, true, (byte) 1, 'c', (byte) -3, 'A', -5, 6L, 7f, new String[] {"r"}));
        for (Object[] arguments : new Object[][] {{1, 2.0, 'c'}, {(byte) 1, "2", 'c'}, {null, 2.0, 'c'}, {}, null}) {
            attempt("bad arguments", () -> {
                try {
                    return Target.class.getMethod("weigh", weigh.getParameterTypes()).invoke(target, arguments);
                } catch (IllegalArgumentException expected) {
                    return "refused";
                }
            });
        }
        failsWith("wrong receiver", () -> String.class.getMethod("length").invoke(target));
        failsWith("null receiver", () -> String.class.getMethod("length").invoke(null));
        failsWith("throws", () -> Target.class.getConstructor(float.class).newInstance(-1));
        failsWith("abstract", () -> Number.class.getConstructor().newInstance());
        attempt("missing", () -> Target.class.getMethod("secret"));
        attempt("not accessible", () -> Object.class.getDeclaredMethod("clone").invoke(target));
        failsWith("not open", () -> String.class.getDeclaredField("value").setAccessible(true));
        hot("caller", 100, () -> MethodHandles.class.getMethod("lookup").invoke(null).toString());
    }

    static void fields(Target target) throws Exception {
        Field small = Target.class.getField("small"), fixed = Target.class.getField("fixed");
        small.setByte(null, (byte) -7);
        show("static", small.getDouble(null));
        fails("narrowing", () -> small.setInt(null, 1));
        fails("final", () -> fixed.set(target, 1));
        fixed.setAccessible(true);
        fixed.set(target, 'a');
        show("final, forced", fixed.get(target));
        fails("wrong type", () -> Target.class.getDeclaredField("number").set(target, "text"));
        for (Field frozen : List.of(Target.class.getField("CONSTANT"), Point.class.getDeclaredField("x"))) {
            frozen.setAccessible(true);
            fails("always final", () -> frozen.setInt(new Point(1), 2));
        }
    }

    static void arrays() {
        Object longs = Array.newInstance(long.class, 3);
        Array.setChar(longs, 0, 'a');
        Array.set(longs, 1, (short) -2);
        show("array", new Object[] {longs, Array.getFloat(longs, 1), Array.get(longs, 0), Array.getLength(longs)});
        show("dimensions", Array.newInstance(String[].class, 2, 1));
        fails("narrowing", () -> Array.getInt(longs, 0));
        fails("null into primitive", () -> Array.set(longs, 0, null));
        fails("wrong element", () -> Array.set(new String[1], 0, 1));
        fails("primitive of objects", () -> Array.getInt(new Integer[] {1}, 0));
        failsWith("index", () -> Array.get(longs, 3));
        fails("no array", () -> Array.getLength("text"));
        fails("negative", () -> Array.newInstance(int.class, 0, -1));
        failsWith("of void", () -> Array.newInstance(void.class, 1));
        failsWith("no dimensions", () -> Array.newInstance(int.class));
        failsWith("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
    }

    static void proxies() {
        InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
            case "weigh" -> (long) Arrays.hashCode(arguments);
            case "greet" -> InvocationHandler.invokeDefault(proxy, method, arguments);
            case "hashCode" -> "no int";
            default -> throw new IOException(method.getName());
        };
        Object proxy = Proxy.newProxyInstance(Calls.class.getClassLoader(),
                new Class<?>[] {Greeter.class, Callable.class}, handler);
        hot("proxy", 3000, ((Greeter) proxy)::greet);
        failsWith("declared", ((Callable<?>) proxy)::call);
        failsWith("undeclared", proxy::toString);
        attempt("wrong result", proxy::hashCode);
        show("its class", proxy.getClass().getName() + " " + proxy.getClass().getModule());
    }

    public static void main(String[] args) throws Exception {
        Target target = Target.class.getConstructor(float.class).newInstance(2);
        methods(target);
        fields(target);
        arrays();
        proxies();
    }
}
