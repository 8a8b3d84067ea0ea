// Sites that a shortcut links fail, again and again, and load and share what the library's sites do.
package standins;

import static support.Show.failsWith;
import static support.Show.show;

import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import support.Loader;
import support.Show;

public class Linking {
    interface Broken {
        int VALUE = Integer.parseInt("x");

        default void inherited() {}

        void run();
    }

    interface Fatal {
        Object VALUE = raise();

        default void inherited() {}
    }

    interface Heir extends Fatal {
        void run();
    }

    /** With no default method, it is not initialized with its implementations. */
    interface Bare {
        int VALUE = Integer.parseInt("y");

        void run();
    }

    static class Target {
        static final int VALUE = Integer.parseInt("z");

        static void run() {}
    }

    interface TakesAny<T> {
        Object take(T value);
    }

    interface TakesText {
        CharSequence take(String value);
    }

    interface Bridged extends TakesAny<String>, TakesText {}

    static class Missing {}

    public static class Sites implements Supplier<Show.Action[]> {
        record Holder(Missing missing) {}

        static Object lambda() {
            return (Runnable) () -> {};
        }

        static Object concatenation(int number) {
            return "number " + number;
        }

        @Override
        public Show.Action[] get() {
            class Use implements Show.Action {
                final int site;

                Use(int site) {
                    this.site = site;
                }

                @Override
                public void run() {
                    if (site == 0) lambda();
                    if (site == 1) concatenation(site);
                    if (site == 2) new Holder(null).hashCode();
                }
            }
            return new Show.Action[] {new Use(0), new Use(1), new Use(2)};
        }
    }

    static Object raise() {
        throw new AssertionError("fatal");
    }

    static void thrice(String label, Show.Action action) {
        for (int attempt = 0; attempt < 3; attempt++) failsWith(label, action);
    }

    static void without(String refused) throws Exception {
        Loader loader = new Loader("refusing", name -> name.startsWith("standins.") || name.endsWith(refused)) {
            @Override
            protected byte[] bytesOf(String name) {
                return name.endsWith(refused) ? null : super.bytesOf(name);
            }
        };
        Supplier<Show.Action[]> sites = loader.instance(Sites.class.getName());
        for (Show.Action site : sites.get()) thrice("without " + refused, site);
    }

    public static void main(String[] args) throws Exception {
        thrice("interface fails", () -> ((Broken) () -> {}).run());
        thrice("another site, which captures", () -> ((Broken) () -> args.clone()).run());
        thrice("an error in a superinterface", () -> ((Heir) () -> {}).run());
        thrice("a marker", () -> ((Runnable & Fatal & Serializable) () -> {}).run());
        thrice("not initialized", () -> ((Bare) () -> {}).run());
        Runnable target = Target::run;
        thrice("target fails", target::run);
        Show.attempt("message", () -> (Broken) () -> {});
        for (String refused : new String[] {"Missing", "LambdaMetafactory", "StringConcatFactory", "ObjectMethods", "CallSite"}) {
            without(refused);
        }

        Bridged bridged = value -> value;
        show("bridges", Arrays.stream(bridged.getClass().getDeclaredMethods()).filter(Method::isBridge).count());
        boolean truth = args.length == 0;
        double zero = args.length;
        show("shared", new boolean[] {"" + truth == "true", "" + zero / zero == "NaN", "" + (float) zero == "0.0"});
    }
}
