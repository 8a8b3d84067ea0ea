package generator;

import static generator.Expressions.LONGEST;
import static generator.Expressions.SHORTEST;
import static generator.Type.*;

/** Writes random statements. Every jump is under an {@code if}, so that no code is unreachable to javac. */
final class Statements {
    private final Scope scope;
    private final Expressions expressions;
    private final Type result;

    Statements(Scope scope, Type result) {
        this.scope = scope;
        this.expressions = new Expressions(scope);
        this.result = result;
    }

    /** A method's body, whose result depends on all its variables. */
    String body(int statements, int depth) {
        StringBuilder text = new StringBuilder(sequence(statements, depth)).append("long all = 0;\n");
        for (Type type : ALL) {
            for (String name : scope.variables(type.keyword)) text.append("all = mix(all, %s);\n".formatted(name));
        }
        text.append("return (%s) ((all ^ all >> 32) + %s);\n".formatted(result.keyword, expressions.value(result, 2)));
        return braced(text.toString());
    }

    private static String braced(String code) {
        return "{\n" + code.indent(4) + "}";
    }

    private String sequence(int count, int depth) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count && scope.afford(1); i++) {
            text.append(depth > 0 && scope.below(5) < 2 ? compound(depth - 1) : simple()).append('\n');
            if (text.length() % 7 == 0) text.append("Threads.mayYield();\n");
        }
        return text.toString();
    }

    private String block(int depth) {
        return braced(scope.nested(1, () -> sequence(1 + scope.below(3), depth)));
    }

    private String declaration(String type, String value) {
        return "%s %s = %s;".formatted(type, scope.declare(type, true), value);
    }

    private String simple() {
        Type type = scope.pick(WEIGHTED);
        return switch (scope.below(18)) {
            case 0, 1, 2 -> declaration(type.keyword, expressions.value(type, 2));
            case 3 -> declaration(type.array(), expressions.newArray(type));
            case 4, 5 -> declaration("Node", scope.oneIn(3) ? expressions.node(2) : expressions.newNode(1));
            case 6, 7 -> referenceStore(type);
            case 8 -> "if %s %s;".formatted(expressions.condition(1), jump());
            case 9 -> "System.arraycopy(%s, %s & 7, %s, %d, 8 + 4 * late);".formatted(expressions.array(type, 1),
                    expressions.value(INT, 0), expressions.array(type, 1), scope.below(8));
            case 10 -> "digest = mix(digest, %s);".formatted(expressions.call(1));
            case 11, 12, 13 -> "%s = %s;".formatted(expressions.place(type, 1), expressions.value(type, 3));
            default -> expressions.place(type, 1) + " " + expressions.operation(type, "=", 2) + ";";
        };
    }

    private String referenceStore(Type type) {
        if (scope.oneIn(4)) {
            return "%s.%s = %s;".formatted(expressions.node(1), type.arrayField(), expressions.newArray(type));
        }
        if (scope.oneIn(2)) return "%s = %s;".formatted(scope.pick(scope.variables("Node")), expressions.node(2));
        String place = scope.oneIn(2) ? expressions.node(1) + ".next" : "nodes[" + expressions.index(1) + "]";
        return "%s = java.util.Objects.requireNonNull(%s);".formatted(place, expressions.node(2));
    }

    private String jump() {
        if (!scope.loopLabels.isEmpty() && !scope.oneIn(4)) {
            return scope.pick("break ", "continue ") + scope.pick(scope.loopLabels);
        }
        return "if (%s) %s".formatted(scope.oneIn(3) ? "(root.intField & 7) == 1" : expressions.rare(),
                scope.oneIn(2) ? "return " + expressions.value(result, 1) : "throw new Thrown(" + expressions.value(INT, 1) + ")");
    }

    private String compound(int depth) {
        return switch (scope.below(12)) {
            case 0, 1 -> "if %s %s".formatted(expressions.condition(2), block(depth));
            case 2 -> "if %s %s else %s".formatted(expressions.condition(2), block(depth), block(depth));
            case 3 -> switchStatement(depth);
            case 4, 5 -> tryStatement(depth);
            case 6 -> "synchronized (%s) %s".formatted(expressions.node(1), block(depth));
            case 7 -> elementwiseLoop();
            default -> loop(depth);
        };
    }

    private String switchStatement(int depth) {
        StringBuilder cases = new StringBuilder();
        int spacing = scope.oneIn(2) ? 1 : 37;
        for (int i = -1, count = scope.below(4); i <= count; i++) {
            cases.append(i == count ? "default" : "case " + i * spacing).append(": ").append(block(depth - 1))
                    .append(scope.oneIn(4) ? "\n" : " break;\n");
        }
        return "switch (%s %% 5 * %d) %s".formatted(expressions.value(INT, 1), spacing, braced(cases.toString()));
    }

    private String tryStatement(int depth) {
        String caught = scope.pick("RuntimeException", "RuntimeException", "Thrown", "ArithmeticException | Thrown",
                "IndexOutOfBoundsException", "NullPointerException | ClassCastException");
        String name = scope.freshName("e");
        String handler = braced("note(%s);\n%s".formatted(name, scope.nested(1, () -> sequence(1, 0))));
        String text = "try %s catch (%s %s) %s".formatted(block(depth), caught, name, handler);
        return scope.oneIn(3) ? text + " finally " + block(0) : text;
    }

    /** In a loop's header, {@code #} stands for its counter. */
    private String loop(int depth) {
        int times = scope.oneIn(2) ? 1 + scope.below(5) : SHORTEST;
        String limit = "(%s & 15)".formatted(expressions.value(INT, 1));
        String array = expressions.array(scope.pick(WEIGHTED), 0);
        int kind = scope.below(11);
        String header = switch (kind) {
            case 0 -> "long # = Integer.MAX_VALUE - 2L; # < Integer.MAX_VALUE - 2L + %d; #++".formatted(times);
            case 1, 2 -> "int # = %s; # < %s.length; #++".formatted(scope.pick("0", "0", "1", "-late"), array);
            case 3 -> "int # = %s.length - 1; # >= 0; # -= %d".formatted(array, 1 + scope.below(3));
            case 4 -> "int # = 0, #End = %s; # <= #End; # += %d".formatted(limit, 1 + scope.below(3));
            case 5 -> "int # = Integer.MAX_VALUE - %s; # > 0; # += %d".formatted(limit, 1 + scope.below(3));
            case 6 -> "int # = Integer.MIN_VALUE + %s; # != Integer.MAX_VALUE; #--".formatted(limit);
            case 7 -> "int # : " + expressions.array(INT, 0);
            default -> "int # = 0; # < %d; #++".formatted(times);
        };
        String label = scope.freshName("loop");
        return scope.nested(kind == 0 || kind > 7 ? times : LONGEST / 2, () -> {
            // These counters are no sensible index, so the body sees a copy, as an ordinary variable.
            boolean wild = kind == 5 || kind == 6;
            String counter = wild ? scope.freshName("w") : scope.declare(kind == 0 ? "long" : "int", kind == 7);
            String first = wild ? declaration("int", counter) + "\n" : "";
            scope.loopLabels.add(label);
            String body = braced(first + sequence(1 + scope.below(3), depth));
            scope.loopLabels.remove(label);
            return "%s: for (%s) %s".formatted(label, header.replace("#", counter), body);
        });
    }

    /** The kind of loop that can use vectors, unless its arrays overlap. */
    private String elementwiseLoop() {
        if (!scope.afford(SHORTEST)) return simple();
        Type type = scope.pick(WEIGHTED);
        String into = expressions.array(type, 0), from = expressions.array(type, 0), counter = scope.freshName("k");
        String target = scope.oneIn(3) ? expressions.place(type, 0) : into + "[#]";
        String operator = type.isReal() ? scope.pick("+", "-", "*") : scope.pick("+", "-", "*", "^", "&", "|");
        String source = "%s[#%s] %s".formatted(from, scope.pick("", "", " - 1", " + 1"), expressions.operation(type, "", 0));
        return "for (int # = 1; # < Math.min(%s.length, %s.length) - 1 + late / 3; #++) %s %s= %s;"
                .formatted(into, from, target, operator, source).replace("#", counter);
    }
}
