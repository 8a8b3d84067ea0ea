// Class loaders: separate name spaces and run-time packages, loader constraints, refused definitions, and racing loads.
package linking;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import support.Await;
import support.Loader;

public class Loaders {
    static final String PREFIX = "linking.Loaders$";

    public static class Token {
        public static int count;

        public Token() { count++; }
        @Override public String toString() { return "token " + count; }
    }

    public static class Parent {
        String inPackage() { return "parent"; }
        protected static String inherited() { return "protected"; }
        public String call() { return inPackage(); }
        public static Token token() { return new Token(); }
    }

    /** In another loader it is in another package, so it overrides nothing. */
    public static class Child extends Parent implements Supplier<Object> {
        @Override String inPackage() { return "child"; }
        @Override public Object get() { return call() + " " + inPackage() + " " + inherited(); }
    }

    public static class Intruder implements Supplier<Object> {
        @Override public Object get() { return new Parent().inPackage(); }
    }

    public static class Confused implements Supplier<Object> {
        @Override public Object get() { return List.of(new Token(), Parent.token()); }
    }

    static Loader owning(String... names) {
        return new Loader("own", name -> Arrays.stream(names).anyMatch(own -> name.equals(PREFIX + own)));
    }

    static Object get(Loader loader, String name) throws ReflectiveOperationException {
        return loader.<Supplier<?>>instance(PREFIX + name).get();
    }

    static void definitions() {
        String name = PREFIX + "Token";
        byte[] file = Loader.classFile(name);
        Loader loader = owning();
        attempt("unnamed", () -> loader.define(null, file));
        failsWith("twice", () -> loader.define(name, file));
        attempt("wrong name", () -> owning().define("Other", file));
        attempt("truncated", () -> owning().define(name, Arrays.copyOf(file, file.length - 9)));
        attempt("trailing", () -> owning().define(name, Arrays.copyOf(file, file.length + 1)));
        attempt("no class file", () -> owning().define(name, new byte[40]));
        failsWith("reserved package", () -> owning().define(null, Loader.replace(file, "linking/", "java/ng/")));
        byte[] future = file.clone();
        future[7] = 99;
        failsWith("too new", () -> owning().define(name, future));
        byte[] unverifiable = Loader.replace(Loader.classFile(PREFIX + "Parent"), "Loaders$Token;", "Loaders$Child;");
        failsWith("returns the wrong class", () -> owning().define(null, unverifiable).getMethods());
    }

    static void requests() throws Exception {
        List<String> asked = new ArrayList<>();
        Loader recording = new Loader("recording", name -> asked.add(name) && name.endsWith("Intruder"));
        Class.forName("[[Ljava.util.Date;", false, recording);
        Class.forName("java.util.Date", false, recording);
        Class<?> intruder = Class.forName(PREFIX + "Intruder", false, recording);
        show("asked once for each", asked);
        show("defined by", intruder.getClassLoader().getName() + " " + intruder.arrayType().getClassLoader().getName());
        ClassLoader lying = new ClassLoader(null) {
            @Override public Class<?> loadClass(String name) {
                if (name.equals("Throws")) throw new IllegalStateException(name);
                return name.equals("Null") ? null : String.class;
            }
        };
        for (String name : List.of("Throws", "Null", "Wrong")) attempt("lying", () -> Class.forName(name, false, lying));
    }

    static final class Parallel extends Loader {
        static {
            registerAsParallelCapable();
        }

        Parallel() {
            super("parallel", name -> name.startsWith(PREFIX));
        }

        @Override protected Object getClassLoadingLock(String name) { return name.intern(); }
    }

    public static void main(String[] args) throws Exception {
        Object foreign = owning("Token").instance(PREFIX + "Token");
        show("separate statics", foreign + " " + Token.count + " " + (foreign instanceof Token));
        failsWith("cast", () -> show("cast", (Token) foreign));
        show("same package", new Child().get());
        attempt("other package", () -> get(owning("Child"), "Child"));
        failsWith("package access", () -> get(owning("Intruder"), "Intruder"));
        failsWith("constraint", () -> get(owning("Confused", "Token"), "Confused"));
        definitions();
        requests();

        Set<Object> seen = ConcurrentHashMap.newKeySet();
        for (int round = 0; round < 40; round++) {
            Loader loader = round % 2 == 0 ? new Parallel() : new Loader("serial", name -> name.startsWith(PREFIX)) {};
            if (round < 2) show("parallel capable", loader.isRegisteredAsParallelCapable());
            Await.together(4, index -> seen.add(Class.forName(PREFIX + (index < 2 ? "Child" : "Parent"), true, loader)));
        }
        show("racing", seen.size());
        show("built in", List.of(Loaders.class.getClassLoader().getName(), java.sql.Date.class.getClassLoader().getName()));
        // A proxy's package is in the boot loader, but was found nowhere.
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        show("boot packages", String.class.getPackage() + " " + List.of(Package.getPackages()).contains(Map.class.getPackage()));
    }
}
