package generator;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Writes a hierarchy whose initializers use one another in circles, make methods hot, show them to other threads, and
 * sometimes fail. Only a type's own initializer writes its field, and no method branches on one, as {@code Probes} requires.
 */
final class Initializers {
    /** Has the field {@code v<id>}, the static method {@code get<id>}, and perhaps the instance method {@code own<id>}. */
    private record Member(int id, boolean isInterface, boolean hasMethod, List<Member> parents) {
        String name() {
            return (isInterface ? "I" : "C") + id;
        }

        /** Itself and its ancestors. */
        List<Member> line() {
            Set<Member> line = new LinkedHashSet<>(List.of(this));
            parents.forEach(parent -> line.addAll(parent.line()));
            return List.copyOf(line);
        }
    }

    private final Dice dice;
    private final List<Member> types = new ArrayList<>();

    Initializers(Dice dice) {
        this.dice = dice;
    }

    String program(String name) {
        for (int id = 0, count = 3 + dice.below(4); id < count; id++) {
            boolean isInterface = dice.oneIn(3);
            List<Member> parents = new ArrayList<>(), classes = where(type -> !type.isInterface);
            if (!isInterface && !classes.isEmpty() && !dice.oneIn(5)) parents.add(dice.pick(classes));
            parents.addAll(where(type -> type.isInterface && dice.oneIn(2)));
            types.add(new Member(id, isInterface, !isInterface || !dice.oneIn(4), parents));
        }
        StringBuilder members = new StringBuilder();
        types.forEach(type -> members.append(declaration(type)));
        String main = dice.several(3, 5, "\n", index -> caught(use(index == 0 ? types.get(dice.below(2)) : dice.pick(types))));
        return Generator.program(name, members, main + "\nProbes.repeatAll();");
    }

    private List<Member> where(Predicate<Member> test) {
        return types.stream().filter(test).toList();
    }

    private String declaration(Member type) {
        List<String> interfaces = new ArrayList<>(List.of("IntSupplier"));
        String superclass = "";
        for (Member parent : type.parents) {
            if (parent.isInterface) interfaces.add(parent.name());
            else superclass = " extends " + parent.name();
        }
        String header = (type.isInterface ? "interface %s%s extends %s" : "static class %s%s implements %s")
                .formatted(type.name(), superclass, String.join(", ", interfaces));
        String body = type.isInterface || dice.oneIn(3) ? "static final int v# = start#();\n"
                : "static %sint v# = -1;\nstatic { v# = start#(); }\n".formatted(dice.maybe(5, "volatile "));
        body += "static int get#() { %s }\n".formatted(methodBody(type));
        if (type.hasMethod) body += "%sint own#() { %s }\n".formatted(type.isInterface ? "default " : "", methodBody(type));
        if (!type.isInterface) body += "public int getAsInt() { return %s; }\n".formatted(field(type));
        // In the enclosing class, a lambda of the initializer is no method of the type, and needs nothing of it.
        String start = "static int start#() {\n%s}\n".formatted(initializer(type).indent(4));
        String text = dice.oneIn(4) ? "%s {\n%s}\n".formatted(header, (body + start).indent(4))
                : "%s {\n%s}\n%s".formatted(header, body.indent(4), start);
        return text.replace("#", Integer.toString(type.id)) + "\n";
    }

    private String initializer(Member type) {
        List<Member> heirs = where(other -> other != type && other.line().contains(type));
        String steps = dice.several(0, 3, "\n", index -> {
            Member other = heirs.isEmpty() || dice.oneIn(3) ? dice.pick(types) : dice.pick(heirs);
            return dice.oneIn(5) ? use(other) : caught(use(other));
        });
        String failure = dice.maybe(type.isInterface ? 3 : 4, "if (true) throw new %s();\n".formatted(
                dice.pick("IllegalStateException", "ArithmeticException", "AssertionError", "LinkageError")));
        return "Journal.note(\"%s\");\n%s\n%sreturn %d;".formatted(type.name(), steps, failure, 1 + dice.below(1000));
    }

    private static String caught(String statement) {
        return "try { %s } catch (Throwable thrown) { Journal.note(thrown); }".formatted(statement);
    }

    private String use(Member type) {
        String probe = switch (dice.below(5)) {
            case 0 -> type.isInterface ? "(%s) () -> %s".formatted(type.name(), field(type)) : "new %s()".formatted(type.name());
            case 1, 2 -> "%s::get%d".formatted(type.name(), type.id);
            default -> "() -> " + call(type);
        };
        return switch (dice.below(8)) {
            case 0 -> "Journal.note(%s);".formatted(field(type));
            case 1 -> "Journal.note(%s);".formatted(call(type));
            case 2 -> "Probes.initialize(%s.class);".formatted(type.name());
            case 3, 4 -> "Probes.heat(%s);".formatted(probe);
            default -> "Probes.share(%s);".formatted(probe);
        };
    }

    /** A method calls only those of earlier types, so none recurses. */
    private String methodBody(Member type) {
        String sum = dice.several(1, 2, " * 31 + ", index -> type.id > 0 && dice.oneIn(4) ? call(types.get(dice.below(type.id))) : field(type));
        return switch (dice.below(7)) {
            case 0 -> "int sum = 0; for (int i = 0; i < %d; i++) sum += %s; return sum;".formatted(1 + dice.below(4), sum);
            case 1 -> "try { return %s; } catch (NoClassDefFoundError failed) { return -2; }".formatted(sum);
            case 2 -> "return new %s[1].length + %s;".formatted(dice.pick(types).name(), sum);
            default -> "return %s;".formatted(sum);
        };
    }

    /** Mostly a field that the type has or inherits. Naming it through an heir initializes only the type that declares it. */
    private String field(Member type) {
        Member holder = dice.oneIn(6) ? dice.pick(types) : type;
        return holder.name() + ".v" + dice.pick(holder.line()).id;
    }

    private String call(Member type) {
        if (dice.oneIn(type.isInterface ? 4 : 2)) return "%s.get%d()".formatted(type.name(), type.id);
        String object = type.isInterface ? "((%s) () -> %d)".formatted(type.name(), dice.below(9)) : "new %s()".formatted(type.name());
        Member declarer = dice.pick(type.line());
        return object + (declarer.hasMethod && !dice.oneIn(3) ? ".own%d()".formatted(declarer.id) : ".getAsInt()");
    }
}
