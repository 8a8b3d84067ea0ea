package benchmarks;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The library's regular expressions, over the lines of a log. */
public class Patterns {
    static final Pattern REQUEST = Pattern.compile("^(\\d+)\\.(\\d+) (GET|PUT) /(\\w+(?:/\\w+)*) \\S+$", Pattern.MULTILINE);
    static final Pattern ADDRESS = Pattern.compile("[a-z]+\\d*@[a-z]+\\.(?:org|net)");
    static final String LOG = log();

    static String log() {
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 6000; i++) {
            log.append(i * 17).append('.').append(i % 1000).append(i % 5 == 0 ? " PUT" : " GET").append(" /shop/item")
                    .append(i % 89).append("/view user").append(i % 13).append(i % 4 == 0 ? "@example.org\n" : "\n");
        }
        return log.toString();
    }

    static long round() {
        long sum = 0;
        for (Matcher request = REQUEST.matcher(LOG); request.find(); ) {
            sum += Integer.parseInt(request.group(2)) + request.group(4).length();
        }
        return sum + ADDRESS.matcher(LOG).replaceAll("hidden").length();
    }

    public static void main(String[] args) {
        Rounds.run(args, 3320979L, Patterns::round);
    }
}
