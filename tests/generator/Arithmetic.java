package generator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Writes a program of random methods over numbers, arrays and a small hierarchy. It prints digests of its state. */
final class Arithmetic {
    private static final String PROGRAM = """
            import generator.runtime.Threads;

            public class $NAME {
                static long digest;
                static int late;
                $STATICS
                static Node root = new Node();
                static final Node[] nodes = new Node[$LONGEST];

                static class Thrown extends RuntimeException {
                    final int value;

                    Thrown(int value) { super(null, null, false, false); this.value = value; }
                }

                interface Weighed {
                    default long weigh(long x) { return x * 3; }
                    static Weighed of(Node node) { return node instanceof Weighed weighed ? weighed : adding(node.intField); }
                    private static Weighed adding(int by) { return new Weighed() { public long weigh(long x) { return x + by; } }; }
                }

                static class Node {
                    $FIELDS
                    Node next = this;

                    Node() { $FILL }
                    Node(Node like, int value) { next = like; intField = value; $SHARE }
                    java.util.function.IntUnaryOperator scaler() { return x -> x * intField; }
                    int apply$APPLY
                }

                static class Left extends Node implements Weighed {
                    Left(Node like, int value) { super(like, value); longField = -value; }
                    synchronized int apply$APPLY
                }

                static class Right extends Node implements Weighed {
                    Right(Node like, int value) { super(like, value); }
                    java.util.function.IntUnaryOperator scaler() { return x -> x - next.intField; }
                    public long weigh(long x) { return x ^ longField++; }
                }

                /** Is loaded once the code that calls its ancestors is hot. */
                static class Late extends Right {
                    Late(Node like) { super(like, 9); }
                    static Node make(Node like) { return new Late(like); }
                    public long weigh(long x) { return super.weigh(x) + 1; }
                    int apply$APPLY
                }

                static long mix(long a, long b) { return (a ^ b) * 0x9E3779B97F4A7C15L + (a >>> 29); }
                static long mix(long a, double b) { return mix(a, Double.doubleToLongBits(b)); }

                static void note(RuntimeException thrown) {
                    digest = mix(digest, thrown instanceof Thrown own ? own.value : thrown.getClass().getName().length());
                }

            $METHODS
                public static void main(String[] args) {
                    StringBuilder line = new StringBuilder("$NAME");
                    java.util.Arrays.fill(nodes, root);
                    for (int round = 0; round < 800; round++) {
                        late = round < 500 ? 0 : (round - 400) / 100;
                        root.intField += round;
                        Node node = nodes[round % 3];
            $CALLS
                        if (round % 200 != 199) continue;
                        for (Node each : nodes) { $DIGEST }
                        line.append(' ').append(Long.toHexString(digest));
                    }
                    System.out.println(line);
                }
            }
            """;

    private final Dice dice;
    private final List<Scope.Callee> methods = new ArrayList<>();

    Arithmetic(Dice dice) {
        this.dice = dice;
    }

    private static String forEachType(Function<Type, String> code) {
        return Type.ALL.stream().map(code).collect(Collectors.joining(" "));
    }

    private String applyMethod() {
        Scope scope = new Scope(dice, List.of(), false);
        String parameter = scope.declare("int", true), self = scope.declare("Node", true);
        String body = new Statements(scope, Type.INT).body(dice.below(3), 0);
        return "(int %s) { Node %s = this; %s }".formatted(parameter, self, body);
    }

    private String method() {
        Scope scope = new Scope(dice, List.copyOf(methods), true);
        Type result = scope.pick(Type.WEIGHTED);
        List<Type> parameters = new ArrayList<>(List.of(Type.INT));
        for (int more = scope.below(scope.oneIn(6) ? 12 : 4); more > 0; more--) parameters.add(scope.pick(Type.WEIGHTED));
        StringBuilder header = new StringBuilder("(Node " + scope.declare("Node", true));
        for (Type type : parameters) header.append(", %s %s".formatted(type.keyword, scope.declare(type.keyword, true)));
        String body = new Statements(scope, result).body(2 + scope.below(7), 1 + scope.below(3));
        String name = "m" + methods.size();
        methods.add(new Scope.Callee(name, result, parameters, scope.cost()));
        return "static %s %s%s) %s\n\n".formatted(result.keyword, name, header, body);
    }

    private String call(Scope.Callee method) {
        String arguments = method.parameters().stream()
                .map(type -> ", (%s) (%s)".formatted(type.keyword, dice.oneIn(3)
                        ? dice.pick(type.literals)
                        : dice.oneIn(2) ? "round - 20" : "digest >> " + dice.below(60)))
                .collect(Collectors.joining());
        return "try { digest = mix(digest, %s(node%s)); } catch (RuntimeException thrown) { note(thrown); }\n"
                .formatted(method.name(), arguments);
    }

    String program(String name) {
        StringBuilder text = new StringBuilder();
        for (int count = 2 + dice.below(4); count > 0; count--) text.append(method());
        String[] parts = PROGRAM.split("\\$APPLY");
        StringBuilder whole = new StringBuilder(parts[0]);
        for (int i = 1; i < parts.length; i++) whole.append(applyMethod()).append(parts[i]);
        return whole.toString().replace("$NAME", name).replace("$LONGEST", Integer.toString(Expressions.LONGEST))
                .replace("$STATICS", forEachType(type -> "static %s %1$sStatic = 1;".formatted(type.keyword)))
                .replace("$FIELDS", forEachType(type -> "%s%s %s; %s %s;".formatted(dice.oneIn(9) ? "volatile " : "",
                        type.keyword, type.field(), type.array(), type.arrayField())))
                .replace("$FILL", forEachType(type -> "%s = new %s[%d]; for (int i = 0; i < %3$d; i++) %1$s[i] = (%2$s) (i * 77 - 99);"
                        .formatted(type.arrayField(), type.keyword,
                                Expressions.SHORTEST + dice.below(Expressions.LONGEST - Expressions.SHORTEST))))
                .replace("$SHARE", forEachType(type -> "%s = like.%1$s;".formatted(type.arrayField())))
                .replace("$DIGEST", forEachType(type ->
                        "digest = mix(mix(digest + java.util.Arrays.hashCode(each.%s), each.%s), %sStatic);"
                                .formatted(type.arrayField(), type.field(), type.keyword)))
                .replace("$CALLS", methods.stream().map(this::call).collect(Collectors.joining()).indent(12))
                .replace("$METHODS", text.toString().indent(4));
    }
}
