package generator;

import java.util.List;
import java.util.stream.Stream;

/** Writes the call sites that the VM links by itself, as lines like those of {@link CallTable}. */
final class CallSites {
    /** A type, and how to draw one. */
    private record Value(String type, String drawn) {}

    private static final List<Value> VALUES = Stream.concat(
            Type.ALL.stream().map(type -> new Value(type.keyword,
                    (type.isReal() ? "(%s) Library.printable($%1$s)" : "$%s").formatted(type.keyword))),
            Stream.of(new Value("String", "$text"), new Value("String", "$text2"), new Value("boolean", "($int2 > 0)"),
                    new Value("Long", "($int2 == 0 ? null : (Long) $long2)"), new Value("Object", "Library.printable($object)"))).toList();
    /** Each can be widened to those after it. */
    private static final List<String> WIDENING = List.of("byte", "short", "int", "long", "float", "double"),
            BOXES = List.of("Byte", "Short", "Integer", "Long", "Float", "Double");

    private final Dice dice;
    private final StringBuilder members;

    CallSites(Dice dice, StringBuilder members) {
        this.dice = dice;
        this.members = members;
    }

    String any() {
        return switch (dice.below(7)) {
            case 0, 1 -> concatenation();
            case 2, 3 -> recordMethods();
            case 4, 5 -> lambda();
            default -> typeSwitch();
        };
    }

    /** The characters 1 and 2 are the tags of a concatenation's recipe. */
    private String concatenation() {
        return "\"\" + " + dice.several(1, dice.oneIn(8) ? 40 : 6, " + ", index -> dice.oneIn(4)
                ? dice.pick("\"x\"", "\"\\1\"", "\"\\2\\0\"", "\"\\351\"", "\"\\u20ac\"", "null") : dice.pick(VALUES).drawn);
    }

    private String recordMethods() {
        List<Value> parts = Stream.generate(() -> dice.pick(VALUES)).limit(dice.below(7)).toList();
        int count = parts.size();
        members.append("record Row(%s) {}\n\n".formatted(dice.several(count, count, ", ", i -> parts.get(i).type + " part" + i)));
        String row = "new Row(%s)".formatted(dice.several(count, count, ", ", i -> parts.get(i).drawn));
        String other = "new Row(%s)".formatted(dice.several(count, count, ", ",
                i -> dice.oneIn(4) ? parts.get(i).drawn.replaceAll("(\\$[a-z]+)\\d?", "$13") : parts.get(i).drawn));
        return "Row row = %s; new Object[] {row.toString(), row.hashCode(), row.equals(%s), row.equals($object)}".formatted(row, other);
    }

    private String perhapsBoxed(int rank) {
        return (dice.oneIn(3) ? BOXES : WIDENING).get(rank);
    }

    /** A method reference that converts its argument and its result, and a lambda that captures values. */
    private String lambda() {
        int given = dice.below(6), taken = given + dice.below(6 - given), returned = taken + dice.below(6 - taken);
        members.append("interface Converter { %s convert(%s value); }\n".formatted(
                dice.oneIn(3) ? "Object" : WIDENING.get(returned), perhapsBoxed(given)));
        members.append("static %s halve(%s value) { return (%2$s) (value / 2); }\n\n".formatted(perhapsBoxed(taken), WIDENING.get(taken)));
        String marker = dice.pick("", "", " & java.io.Serializable", " & Cloneable");
        return "Converter converter = (Converter%s) $NAME::halve; ".formatted(marker)
                + "Supplier<Object> captures = (Supplier<Object>%s) () -> new Object[] {%s}; ".formatted(
                        marker, dice.several(0, 8, ", ", index -> dice.pick(VALUES).drawn))
                + "new Object[] {converter.convert($%s), captures.get(), captures instanceof Cloneable}".formatted(WIDENING.get(given));
    }

    /** Before Java 21 the same choice is written with {@code instanceof}. */
    private String typeSwitch() {
        List<String> labels = Stream.of("String", "Integer", "int[]", "String[]", "Object[]", "Number", "CharSequence", "Comparable<?>")
                .filter(label -> dice.oneIn(2)).toList();
        boolean hasPatterns = Runtime.version().feature() >= 21;
        String label = hasPatterns ? "case %s it when $int != %d -> %2$d;" : "$object instanceof %s && $int != %d ? %2$d :";
        String cases = dice.several(labels.size(), labels.size(), "", i -> label.formatted(labels.get(i), i));
        return (hasPatterns ? "switch ($object) {%scase null, default -> -1;}" : "%s -1").formatted(cases);
    }
}
