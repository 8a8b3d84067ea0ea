// Lambdas and method references of every shape, whether the VM or the library spins their classes.
package invoke;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.hot;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

public class Lambdas {
    interface Greeter {
        String NOTE = announce("Greeter is initialized");

        String name();

        private String secret() {
            return "secret of " + name();
        }

        default Supplier<String> reveal() {
            return this::secret;
        }

        static String plain(String text) {
            return text.trim();
        }
    }

    interface Wide {
        double of(long a, float b, byte c, double d, char e, boolean f, short g);
    }

    interface Marked {}

    interface TakesAny<T> {
        Object take(T value);
    }

    interface TakesText {
        CharSequence take(String value);
    }

    interface Bridged extends TakesAny<String>, TakesText {}

    interface Stored<T> extends Function<String, T>, Serializable {}

    static final class Lazy {
        static final String NOTE = announce("Lazy is initialized");

        static String get() {
            return NOTE;
        }
    }

    static final class Ranged extends AbstractList<String> {
        @Override
        public String get(int index) {
            return "element";
        }

        @Override
        public int size() {
            return 2;
        }

        Supplier<String> inherited() {
            return super::toString;
        }
    }

    static String announce(String text) {
        System.out.println(text);
        return text;
    }

    static <T> T same(T value) {
        return value;
    }

    static Runnable constant() {
        return () -> {};
    }

    static void describe(Object lambda) {
        Class<?> type = lambda.getClass();
        show("name", type.getName().replaceAll("\\$\\d+/|/", "/").replaceAll("0x\\p{XDigit}+", "0x"));
        show("class", List.of(type.isHidden(), type.isSynthetic(), type.getModifiers(), type.getNestHost(),
                List.of(type.getInterfaces()), type.getProtectionDomain() == Lambdas.class.getProtectionDomain()));
        show("methods", Arrays.stream(type.getDeclaredMethods()).map(Method::getName).sorted().toList());
        show("fields", Arrays.stream(type.getDeclaredFields()).map(Field::getType).toList());
        show("constructors", type.getDeclaredConstructors().length);
    }

    static void store(Stored<?> lambda) throws Exception {
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        show("replacement", replace.invoke(lambda));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(lambda);
        }
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
            show("restored", ((Stored<?>) in.readObject()).apply(" 12 "));
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void pollutedHeap() {
        Function length = (Function<String, Integer>) String::length;
        failsWith("wrong receiver", () -> length.apply(7));
        failsWith("null receiver", () -> length.apply(null));
        Function absolute = (Function<Integer, Integer>) Math::abs;
        failsWith("wrong box", () -> absolute.apply(7L));
        failsWith("null box", () -> absolute.apply(null));
        Function identity = (Function<String, Object>) Lambdas::same;
        failsWith("checked though unneeded", () -> identity.apply(7));
        List numbers = List.of("seven");
        ToIntFunction<List<Integer>> first = list -> list.get(0);
        failsWith("wrong result", () -> first.applyAsInt(numbers));
    }

    public static void main(String[] args) throws Exception {
        long big = 1L << 40;
        double half = 0.5;
        String text = "text";
        hot("captures", () -> ((LongSupplier) () -> big + (long) (half * text.length())).getAsLong());
        hot("wide", () -> ((Wide) (a, b, c, d, e, f, g) -> a + b + c + d + e + (f ? g : big)).of(1, 2, (byte) -3, 4,
                'e', true, (short) -7));
        hot("bound", () -> ((Supplier<String>) text::toUpperCase).get());
        hot("unbound", () -> ((BiFunction<String, Integer, Character>) String::charAt).apply(text, 2));
        hot("interface", () -> ((ToIntFunction<ArrayList<String>>) List::size).applyAsInt(new ArrayList<>()));
        hot("of Object", () -> ((Function<Comparable<?>, String>) Comparable::toString).apply(text));
        hot("constructor", () -> ((Function<String, StringBuilder>) StringBuilder::new).apply(text).toString());
        hot("array", () -> ((IntFunction<long[]>) long[]::new).apply(2));
        hot("int to long", () -> ((IntToLongFunction) Long::reverse).applyAsLong(-2));
        hot("int to double", () -> ((IntToDoubleFunction) Math::sqrt).applyAsDouble(49));
        hot("box and widen", () -> ((ToLongFunction<Integer>) Long::highestOneBit).applyAsLong(-1));
        hot("generic unboxing", () -> ((ToIntFunction<Integer>) Lambdas::same).applyAsInt(1000));
        hot("to a supertype of the box", () -> ((Supplier<Number>) text::length).get());
        ((Consumer<String>) Long::parseLong).accept("12");

        show("before", "Greeter");
        Greeter greeter = () -> "me";
        show("private in an interface", greeter.reveal().get());
        show("static in an interface", ((Function<String, String>) Greeter::plain).apply(" x "));
        Supplier<String> lazy = Lazy::get;
        show("before", "Lazy");
        lazy.get();
        show("super", new Ranged().inherited().get());
        show("one instance", constant() == constant());
        show("serializable", same((Runnable & Serializable) () -> {}).getClass().getInterfaces().length);
        show("caller", ((Supplier<Class<?>>) () -> MethodHandles.lookup().lookupClass()).get());
        attempt("null to bind", () -> ((Supplier<String>) same((String) null)::trim).get());
        show("frames", ((Supplier<List<String>>) () -> Arrays.stream(new Throwable().getStackTrace())
                .map(StackTraceElement::getClassName).toList()).get());
        describe((Supplier<String>) () -> text + big);
        describe(constant());
        describe((Runnable & Marked & Serializable) () -> {});
        Bridged bridged = value -> value + text;
        describe(bridged);
        show("bridges", ((TakesAny<String>) bridged).take("any ") + ", " + ((TakesText) bridged).take("just "));
        store(value -> value + big + half + text);
        store(String::trim);
        store(text::concat);
        store(StringBuilder::new);
        store(CharSequence::isEmpty);
        store(Object::getClass);
        pollutedHeap();
    }
}
