// Pattern switches, which link through bootstrap methods and Dynamic constants.
// @min-jdk 21
package lang;

import static support.Show.attempt;
import static support.Show.hot;

import java.util.List;

public class Patterns {
    sealed interface Term permits Literal, Sum, Constant {}
    record Literal(int value) implements Term {}
    record Sum(Term left, Term right) implements Term {}
    enum Constant implements Term { ZERO, ONE }

    record Broken(int value) {
        @Override public int value() { throw new IllegalStateException("accessor"); }
    }

    static int evaluate(Term term) {
        return switch (term) {
            case Constant.ZERO -> 0;
            case Constant.ONE -> 1;
            case Literal(int value) when value < 0 -> -value;
            case Literal literal -> literal.value();
            case Sum(Literal(var a), Literal(var b)) -> 100 + a + b;
            case Sum(var left, var right) -> evaluate(left) + evaluate(right);
        };
    }

    static String describe(Object value) {
        return switch (value) {
            case null -> "null";
            case Integer number when number > 9 -> "large";
            case Number number -> "number";
            case int[] array -> "array of " + array.length;
            case Broken(int inside) -> "broken";
            default -> "other";
        };
    }

    public static void main(String[] args) {
        Term term = new Sum(new Sum(new Literal(1), new Literal(2)), new Sum(Constant.ONE, new Literal(-5)));
        hot("records", () -> evaluate(term));
        hot("types", () -> List.of(describe(null), describe(10), describe(1), describe(new int[2]), describe("")));
        attempt("accessor throws", () -> describe(new Broken(1)));
        attempt("null", () -> evaluate(null));
    }
}
