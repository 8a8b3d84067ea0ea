// Records, enums, sealed types, switches, inner classes, lambdas, boxing and string concatenation.
// @options -ea
package lang;

import static support.Show.attempt;
import static support.Show.fails;
import static support.Show.hot;
import static support.Show.show;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

public class Features {
    sealed interface Shape permits Circle, Box {}

    record Circle(double radius) implements Shape {
        Circle {
            if (radius < 0) throw new IllegalArgumentException("radius " + radius);
        }
    }

    record Box<T>(T content, long width, char mark, float depth) implements Shape {}

    enum Operator {
        PLUS { @Override int apply(int a, int b) { return a + b; } },
        TIMES { @Override int apply(int a, int b) { return a * b; } };

        abstract int apply(int a, int b);
    }

    private int counter;

    class Inner {
        private int bump() {
            return ++counter;
        }
    }

    static int byText(String text) {
        return switch (text) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "", "é" -> 3;
            default -> {
                int length = text.length();
                yield -length;
            }
        };
    }

    static String byEnum(Operator operator) {
        return switch (operator) {
            case PLUS -> "+";
            case TIMES -> "*";
        };
    }

    static int sum(int... values) {
        int sum = 0;
        outer:
        for (int value : values) {
            for (int i = 0; ; i++) {
                if (i == value) continue outer;
                if (sum > 50) break outer;
                sum += i;
            }
        }
        return sum;
    }

    static void lambdas() {
        long wide = 1L << 40;
        double real = 0.25;
        String text = "captured";
        Supplier<Supplier<String>> nested = () -> () -> text + wide + real;
        hot("nested", () -> nested.get().get());
        BiFunction<String, Integer, Character> unbound = String::charAt;
        Function<Double, Circle> constructor = Circle::new;
        IntFunction<int[][]> array = int[][]::new;
        LongSupplier widened = text::length;
        hot("references", () -> List.of(unbound.apply(text, 2), constructor.apply(real), array.apply(2).length,
                widened.getAsLong()));
        Runnable marked = (Runnable & Serializable) () -> {};
        show("lambda class", List.of(marked instanceof Serializable, marked.getClass().isHidden(),
                marked.getClass().isSynthetic(), marked.getClass().getNestHost()));
        List<Supplier<Integer>> suppliers = new ArrayList<>();
        for (int i = 0; i < 2; i++) suppliers.add(() -> 1);
        show("a lambda that captures nothing is made once", suppliers.get(0) == suppliers.get(1));
        attempt("unboxing null", () -> unbound.apply(text, null) == 'a');
    }

    public static void main(String[] args) {
        Box<Shape> box = new Box<>(new Circle(1.5), -1, 'ß', Float.NaN);
        hot("record", 5000, () -> List.of(box, box.hashCode(), box.equals(new Box<>(new Circle(1.5), -1, 'ß', 0f / 0))));
        attempt("compact constructor", () -> new Circle(-1));
        show("pattern", box.content() instanceof Circle circle && circle.radius() > 1);
        hot("switches", () -> List.of(byText("Aa"), byText("BB"), byText("é"), byText("C#"), byEnum(Operator.TIMES)));
        Map<Operator, Integer> results = new EnumMap<>(Operator.class);
        for (Operator operator : Operator.values()) results.put(operator, operator.apply(6, 7));
        show("enum", results);
        attempt("no such constant", () -> Operator.valueOf("MINUS"));
        Features outer = new Features();
        show("inner", outer.new Inner().bump() + outer.new Inner().bump());
        hot("labels", () -> sum() + sum(3, 4) * 100 + sum(5, 9, 20) * 10000);
        show("boxes", List.of(Integer.valueOf(127) == Integer.valueOf(127), Long.valueOf(1).equals(1)));
        byte small = -3;
        Object nothing = null;
        hot("concatenation", () -> small + "|" + box.mark() + box.width() + nothing + box.depth() + "\u0001\0😀" + true);
        show("interning", List.of("ab" == "a" + "b", new String("ab").intern() == "ab", "a".concat("b") == "ab"));
        show("text block", """
                two
                  lines\\ \
                joined""");
        lambdas();
        fails("assert", () -> {
            assert args.length > 0 : "no arguments";
        });
    }
}
