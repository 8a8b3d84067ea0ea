package benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A recursive-descent parser that reads a subset of JSON into lists and maps. */
public class Parsing {
    static final String DOCUMENT = document();

    private final String text;
    private int position;

    Parsing(String text) {
        this.text = text;
    }

    static String document() {
        StringBuilder json = new StringBuilder("[");
        for (int i = 0; i < 2000; i++) {
            json.append("{\"id\": ").append(i * 31).append(", \"name\": \"item ").append(i).append("\", \"open\": ")
                    .append(i % 3 == 0).append(", \"parts\": [1, 22, ").append(i).append(", {\"note\": null}]},\n");
        }
        return json.append("0]").toString();
    }

    char peek() {
        while (Character.isWhitespace(text.charAt(position))) position++;
        return text.charAt(position);
    }

    boolean accept(char wanted) {
        if (peek() != wanted) return false;
        position++;
        return true;
    }

    void expect(char wanted) {
        if (!accept(wanted)) throw new IllegalArgumentException("expected " + wanted + " at " + position);
    }

    Object word(String spelling, Object value) {
        if (!text.startsWith(spelling, position)) throw new IllegalArgumentException("bad word at " + position);
        position += spelling.length();
        return value;
    }

    Object value() {
        return switch (peek()) {
            case '{' -> object();
            case '[' -> array();
            case '"' -> string();
            case 't' -> word("true", true);
            case 'f' -> word("false", false);
            case 'n' -> word("null", null);
            default -> number();
        };
    }

    Map<String, Object> object() {
        Map<String, Object> members = new LinkedHashMap<>();
        expect('{');
        do {
            String name = string();
            expect(':');
            members.put(name, value());
        } while (accept(','));
        expect('}');
        return members;
    }

    List<Object> array() {
        List<Object> elements = new ArrayList<>();
        expect('[');
        do elements.add(value()); while (accept(','));
        expect(']');
        return elements;
    }

    String string() {
        expect('"');
        int start = position;
        while (text.charAt(position) != '"') position++;
        return text.substring(start, position++);
    }

    Long number() {
        int start = position;
        while (Character.isDigit(text.charAt(position))) position++;
        return Long.parseLong(text, start, position, 10);
    }

    static long round() {
        long sum = 0;
        for (int i = 0; i < 6; i++) sum += new Parsing(DOCUMENT).value().hashCode();
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, 5107320126L, Parsing::round);
    }
}
