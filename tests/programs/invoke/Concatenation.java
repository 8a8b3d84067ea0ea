// String concatenation of every type of operand, in both of the library's encodings.
package invoke;

import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;

public class Concatenation {
    static final long[] NUMBERS = {0, -1, 9, 10, -99, 100, 999_999_999, Integer.MIN_VALUE, Integer.MAX_VALUE,
        999_999_999_999_999_999L, Long.MIN_VALUE, Long.MAX_VALUE};

    static Object saying(String text) {
        return new Object() {
            @Override
            public String toString() {
                return text == null || !text.isEmpty() ? text : "" + 1 / text.length();
            }
        };
    }

    static String escaped(String text) {
        StringBuilder escaped = new StringBuilder();
        text.chars().forEach(unit -> escaped.append(unit >= ' ' && unit < 127 ? Character.toString(unit) : "<" + unit + ">"));
        return escaped.toString();
    }

    public static void main(String[] args) {
        for (long number : NUMBERS) {
            hot("number", 2000, () -> number + " " + (int) number + " " + (short) number + (byte) number + (number < 0));
            show("real", (float) number + "|" + number / 7.0);
            show("wide", escaped("\u0100" + number + (char) number));
        }
        String nothing = null;
        String empty = args.length == 0 ? "" : "?";
        for (char letter : new char[] {'a', '\u00e9', '\u0100', '\ud800', 0}) {
            String joined = empty + letter + nothing;
            show("letter", escaped(joined) + joined.equals(new String(joined.toCharArray())));
            show("again", escaped(joined + joined + "\u00ff"));
        }
        show("tags in constants", escaped("\1" + empty + "\2x" + nothing + "\1\2"));
        show("a new string", (empty + empty) == empty || ("" + nothing) == "null");
        show("objects", saying("a") + "," + saying(null) + "," + (Object) null + Integer.valueOf(7) + Thread.State.NEW);
        attempt("toString throws", () -> "x" + saying(""));
        String[] texts = {"", "a", "\u00e9t\u00e9", "a rather longer piece of text than fits in two vectors", "\u0100", null};
        hot("mixed", 300, () -> {
            int digest = 0;
            for (String text : texts) {
                for (long number : NUMBERS) {
                    digest = 31 * digest + (text + number + ", " + (char) (number & 0x1ff) + " and then " + (int) number).hashCode();
                    digest = 31 * digest + (text + text).hashCode() + ("\u20ac" + text).hashCode();
                }
            }
            return digest;
        });
        String growing = "";
        for (int step = 0; step < 3000; step++) growing += step == 2500 ? "\u20ac" : step;
        show("growing", growing.length() + " " + growing.hashCode());
    }
}
