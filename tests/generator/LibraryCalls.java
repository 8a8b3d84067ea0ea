package generator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes a program that calls the library on awkward arguments, cold and then hot, and prints a digest for each call. */
final class LibraryCalls {
    private static final Pattern TYPES = Pattern.compile("([a-z0-9 ]+): (.*)"), CHOICE = Pattern.compile("<([^<>]*\\|[^<>]*)>"),
            ARGUMENT = Pattern.compile("\\$([a-z]+)\\d?");
    /** These are drawn to suit the other arguments, and so after them. */
    private static final List<String> DEPENDENT = List.of("offset", "count", "point");

    private final Dice dice;
    private final StringBuilder members = new StringBuilder(), main = new StringBuilder();
    private int calls;

    LibraryCalls(Dice dice) {
        this.dice = dice;
    }

    String program(String name) {
        for (List<String> subject : CallTable.SUBJECTS) call(expand(dice.pick(subject)));
        call(new CallSites(dice, members).any());
        return Generator.program(name, members, main).replace("$NAME", name);
    }

    private String expand(String line) {
        Matcher typed = TYPES.matcher(line);
        if (typed.matches()) {
            String type = dice.pick(typed.group(1).split(" "));
            line = typed.group(2).replace("T_", type.toUpperCase() + "_").replaceAll("\\bT(?=s?\\d?\\b)", type);
        }
        return CHOICE.matcher(line).replaceAll(choice -> Matcher.quoteReplacement(dice.pick(choice.group(1).split("\\|", -1))));
    }

    /** Writes a method for the line, in which each argument is a parameter or a constant. */
    private void call(String line) {
        List<String> names = ARGUMENT.matcher(line).results().map(MatchResult::group).distinct()
                .sorted(Comparator.comparing(name -> DEPENDENT.contains(kindOf(name)))).toList();
        List<String> parameters = new ArrayList<>(), arguments = new ArrayList<>();
        String constants = "";
        for (String name : names) {
            String kind = kindOf(name), variable = javaType(kind) + " " + name, constant = dice.oneIn(5) ? constant(kind) : null;
            if (constant == null) {
                parameters.add(variable);
                arguments.add(draw(kind));
            } else {
                constants += "%s = %s; ".formatted(variable, constant);
            }
        }
        int result = line.lastIndexOf("; ") + 1;
        members.append("static Object call%d(%s) throws Throwable {\n    %s%s return %s;\n}\n\n".formatted(
                calls, String.join(", ", parameters), constants, line.substring(0, result), line.substring(result).strip()));
        main.append("Trial.run(%d, %b, in -> call%d(%s));\n".formatted(
                dice.below(Integer.MAX_VALUE), dice.oneIn(2), calls++, String.join(", ", arguments)));
    }

    private static String kindOf(String name) {
        return name.replaceAll("[$\\d]", "");
    }

    private static String javaType(String kind) {
        return switch (kind) {
            case "text" -> "String";
            case "offset", "count", "point" -> "int";
            case "angle", "exponent" -> "double";
            case "big" -> "java.math.BigInteger";
            case "type" -> "Class<?>";
            case "object" -> "Object";
            default -> kind.endsWith("s") ? javaType(kind.substring(0, kind.length() - 1)) + "[]" : kind;
        };
    }

    private String draw(String kind) {
        return switch (kind) {
            case "angle" -> "in.around(%s)".formatted(dice.several(24, 24, ", ", i -> Double.toHexString(HardAngles.any(dice))));
            case "int", "long", "float", "double", "char" -> "in.%sValue()".formatted(kind);
            case "byte", "short" -> "(%s) in.intValue()".formatted(kind);
            default -> "in.%s()".formatted(kind);
        };
    }

    /** A literal of that kind, if there are any. */
    private String constant(String kind) {
        return switch (kind) {
            case "text" -> "\"%s\"".formatted(dice.pick("", "a", "ab", "\\351", "\\u0100a", "abababab", "aaaaaaaaaaaaaaab", "\\uffff"));
            case "offset", "count" -> dice.pick("0", "0", "1", "2", "7", "8", "16", "-1");
            case "point" -> dice.pick("'a'", "0", "0xe9", "0x100", "-1", "0xffff0061", "0x10061");
            case "exponent" -> dice.pick("0.0", "0.5", "-0.5", "1.0", "-1.0", "2.0", "3.0", "Double.NaN");
            case "type" -> dice.pick("Object", "String", "Number", "Comparable", "int", "int[]", "Object[]", "void") + ".class";
            default -> Type.ALL.stream().filter(type -> type.keyword.equals(kind)).findAny().map(type -> dice.pick(type.literals)).orElse(null);
        };
    }
}
