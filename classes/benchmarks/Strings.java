package benchmarks;

import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Building, joining, searching, splitting, comparing and encoding text. */
public class Strings {
    static final String[] NAMES = {"alder", "birch", "cedar", "elm", "hazel", "juniper", "larch", "rowan", "café"};

    static long round() {
        long sum = 0;
        String previous = "";
        for (int i = 0; i < 12_000; i++) {
            StringBuilder builder = new StringBuilder();
            for (int j = 0; j < 8; j++) builder.append(NAMES[(i + j * j) % NAMES.length]).append(i % 97).append(',');
            String line = "row " + i + ": " + builder;
            sum += line.indexOf("larch") + line.lastIndexOf('e') + line.hashCode() + line.compareTo(previous);
            for (String field : line.split(",")) {
                if (field.startsWith("ce") || field.equals("elm7")) sum += field.toUpperCase(Locale.ROOT).charAt(1);
            }
            byte[] encoded = line.replace(',', ';').getBytes(StandardCharsets.UTF_8);
            previous = new String(encoded, StandardCharsets.UTF_8).substring(0, 20);
            for (int j = 0; j < line.length(); j++) {
                if (Character.isDigit(line.charAt(j))) sum++;
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, 30271681531L, Strings::round);
    }
}
