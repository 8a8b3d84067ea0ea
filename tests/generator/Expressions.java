package generator;

import static generator.Type.*;

import java.util.List;
import java.util.stream.Collectors;

/**
 * Writes random expressions. Some can throw, but few do often. {@code late} is 0 until the code is hot, so what it guards
 * comes as a surprise to the compiler.
 */
final class Expressions {
    /** No array is shorter or longer than these. */
    static final int SHORTEST = 16, LONGEST = 40;
    /** What calling a method of Node is charged. */
    private static final int NODE_CALL = 10;

    private final Scope scope;

    Expressions(Scope scope) {
        this.scope = scope;
    }

    /** An expression of exactly that type. */
    String value(Type type, int depth) {
        if (depth <= 0) return scope.oneIn(4) ? scope.pick(type.literals) : variable(type);
        return switch (scope.below(16)) {
            case 0, 1 -> cast(type, value(scope.pick(WEIGHTED), depth - 1));
            case 2, 3, 4 -> place(type, depth - 1);
            case 5 -> "(%s ? %s : %s)".formatted(condition(depth - 1), value(type, depth - 1), value(type, depth - 1));
            case 6, 7 -> cast(type, call(depth - 1));
            case 8 -> cast(type, function(depth - 1));
            case 9 -> place(type, depth - 1) + scope.pick("++", "--");
            case 10 -> cast(type, (type.isReal() || scope.oneIn(2) ? "- " : "~") + value(type, depth - 1));
            default -> cast(type, value(type, depth - 1) + " " + operation(type, "", depth - 1));
        };
    }

    /** An operator, followed by {@code suffix}, and a right operand that suits it. */
    String operation(Type type, String suffix, int depth) {
        String operator = type.isReal() ? scope.pick("+", "-", "*", "/", "%", "+", "*")
                : scope.pick("+", "-", "*", "+", "-", "&", "|", "^", "<<", ">>", ">>>", "/", "%");
        String right = scope.oneIn(3) ? scope.pick(type.literals) : value(type, depth);
        boolean mayBeZero = !type.isReal() && "/%".contains(operator) && !scope.oneIn(12);
        return operator + suffix + " " + (mayBeZero ? "(%s | %d)".formatted(right, 1 << scope.below(3)) : right);
    }

    private static String cast(Type type, String expression) {
        return "((%s) (%s))".formatted(type.keyword, expression);
    }

    private String variable(Type type) {
        List<String> locals = scope.variables(type.keyword);
        return locals.isEmpty() || scope.oneIn(8) ? "root." + type.field() : scope.pick(locals);
    }

    /** Something that can be assigned to. */
    String place(Type type, int depth) {
        List<String> locals = scope.variables(type.keyword, true);
        return switch (scope.below(locals.isEmpty() ? 5 : 9)) {
            case 0 -> type.keyword + "Static";
            case 1, 2 -> node(depth) + "." + type.field();
            case 3, 4 -> array(type, depth) + "[" + index(depth) + "]";
            default -> scope.pick(locals);
        };
    }

    String index(int depth) {
        List<String> counters = scope.variables("int", false);
        if (counters.isEmpty() || scope.oneIn(4)) {
            if (scope.oneIn(3)) return Integer.toString(scope.below(SHORTEST));
            return "(%s & %d)%s".formatted(value(INT, depth), SHORTEST - 1, scope.oneIn(6) ? " - late" : "");
        }
        return scope.pick(counters) + scope.pick("", "", " & 15", " & 15", " >>> 1 & 15", " + late", " + 1", " - late");
    }

    String array(Type type, int depth) {
        List<String> locals = scope.variables(type.array());
        return locals.isEmpty() || scope.oneIn(4) ? node(depth) + "." + type.arrayField() : scope.pick(locals);
    }

    String newArray(Type type) {
        return switch (scope.below(5)) {
            case 0 -> "new %s[%d]".formatted(type.keyword, SHORTEST);
            case 1 -> "new %s[%d + (%s & 15)]".formatted(type.keyword, SHORTEST, value(INT, 1));
            case 2 -> array(type, 1) + ".clone()";
            default -> array(type, 1);
        };
    }

    String node(int depth) {
        List<String> locals = scope.variables("Node");
        return switch (depth <= 0 ? 9 : scope.below(14)) {
            case 0, 1 -> node(depth - 1) + ".next";
            case 2 -> "nodes[" + index(depth - 1) + "]";
            case 3 -> newNode(depth - 1);
            case 4 -> "(%s ? %s : %s)".formatted(condition(depth - 1), node(depth - 1), node(depth - 1));
            case 5 -> scope.oneIn(3) ? "(%s ? null : %s)".formatted(rare(), node(depth - 1)) : "root";
            case 6 -> scope.oneIn(6) ? "((Node) (%s) %s)".formatted(nodeClass(), node(depth - 1)) : "root";
            default -> locals.isEmpty() ? "root" : scope.pick(locals);
        };
    }

    String newNode(int depth) {
        String made = "(Node) new %s(%s, %s)";
        String usual = made.formatted(scope.pick("Node", "Node", "Left", "Right"), node(depth), value(INT, depth));
        return "(%s)".formatted(scope.oneIn(4) ? rare() + " ? Late.make(root) : " + usual : usual);
    }

    String nodeClass() {
        return scope.pick("Left", "Right", "Weighed");
    }

    String rare() {
        return "late > %d && (%s & 3) == 0".formatted(scope.below(3), variable(INT));
    }

    String condition(int depth) {
        Type type = scope.pick(WEIGHTED);
        return "(" + switch (scope.below(depth <= 0 ? 7 : 12)) {
            case 0 -> rare();
            case 1 -> "(%s & %d) == 0".formatted(value(INT, depth), 1 << scope.below(4));
            case 7 -> "!" + condition(depth - 1);
            case 8, 9 -> condition(depth - 1) + scope.pick(" && ", " || ", " ^ ") + condition(depth - 1);
            case 10 -> node(depth) + " instanceof " + nodeClass();
            case 11 -> node(depth) + " == " + node(depth);
            default -> value(type, depth) + scope.pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + value(type, depth);
        } + ")";
    }

    /** A call of the program's own code that gives some number. */
    String call(int depth) {
        if (!scope.callees.isEmpty() && scope.oneIn(2)) {
            Scope.Callee callee = scope.pick(scope.callees);
            if (scope.afford(callee.cost())) return call(callee, depth);
        }
        if (!scope.callsNodes || !scope.afford(NODE_CALL)) return function(depth);
        return switch (scope.below(4)) {
            case 0 -> "Weighed.of(%s).weigh(%s)".formatted(node(depth), value(LONG, depth));
            case 1 -> "%s.scaler().applyAsInt(%s)".formatted(node(depth), value(INT, depth));
            default -> "%s.apply(%s)".formatted(node(depth), value(INT, depth));
        };
    }

    String call(Scope.Callee callee, int depth) {
        return callee.parameters().stream().map(type -> ", " + value(type, depth))
                .collect(Collectors.joining("", callee.name() + "(" + node(depth), ")"));
    }

    /** A library function whose result is specified exactly. */
    private String function(int depth) {
        Type type = scope.pick(List.of(INT, LONG, FLOAT, DOUBLE));
        String box = type == INT ? "Integer" : type == LONG ? "Long" : type == FLOAT ? "Float" : "Double";
        String pattern = switch (scope.below(3)) {
            case 0 -> scope.pick("Math.abs(#)", "Math.min(#, #)", "Math.max(#, #)", "@.compare(#, #)", "@.hashCode(#)",
                    "@.valueOf(#).intValue()");
            case 1 -> type.isReal() ? scope.pick("Math.sqrt(#)", "Math.floor(#)", "Math.ceil(#)", "Math.rint(#)")
                    : scope.pick("@.bitCount(#)", "@.numberOfLeadingZeros(#)", "@.numberOfTrailingZeros(#)",
                            "@.reverseBytes(#)", "@.rotateLeft(#, (int) #)", "@.compareUnsigned(#, #)");
            default -> type.isReal() ? scope.pick("Math.round(#)", "Math.signum(#)")
                    : scope.pick("Math.floorMod(#, # | 1)", "Math.floorDiv(#, # | 1)", "Math.addExact(# >> 1, #)",
                            "Math.multiplyHigh(#, #)", "@.divideUnsigned(#, # | 1)", "\"text é\".charAt((int) # & 3)");
        };
        StringBuilder text = new StringBuilder();
        for (char c : pattern.toCharArray()) text.append(c == '#' ? value(type, depth) : c == '@' ? box : c);
        return text.toString();
    }
}
