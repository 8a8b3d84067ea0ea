// Strings, formatting, regular expressions, character sets, locales, dates and large numbers.
package library;

import static support.Show.attempt;
import static support.Show.show;

import java.math.*;
import java.nio.charset.Charset;
import java.text.*;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.*;

public class Text {
    static final String MIXED = "naïve Ωμέγα 日本 \uD83D\uDE00 \0 end";

    public static void main(String[] args) {
        show("case", MIXED.toUpperCase(Locale.ROOT) + "TITLE".toLowerCase(Locale.forLanguageTag("tr")));
        show("code points", MIXED.codePoints().map(Character::getType).toArray());
        show("reversed", new StringBuilder(MIXED).reverse().insert(3, 1.5f).deleteCharAt(0));
        show("interned", (new String(MIXED).intern() == MIXED) + " " + ("java".intern() == "java"));
        for (String name : List.of("UTF-8", "UTF-16", "UTF-32LE", "ISO-8859-1", "US-ASCII", "windows-1253", "Shift_JIS")) {
            byte[] bytes = MIXED.getBytes(Charset.forName(name));
            show(name, HexFormat.of().formatHex(bytes) + " " + new String(bytes, Charset.forName(name)));
        }
        show("format", String.format("%5d|%-8s|%08.3f|%,d|%x|%e|%b|%c|%a", 42, "left", Math.PI, 1L << 40, -1, 1e-7, null,
                0x263A, 0.1));
        show("German", String.format(Locale.GERMANY, "%,.2f", 1234567.891));
        attempt("bad format", () -> String.format("%d", "text"));
        show("message", MessageFormat.format("{0} has {1,choice,0#no files|1<{1,number} files}", "disk", 1273));
        show("reals", List.of(1e23, 2e-3, 1.0E7f, Double.MIN_VALUE, Double.parseDouble("0x1.8p1"), 100f / 3));
        attempt("bad number", () -> Long.parseLong("9223372036854775808"));

        Matcher dates = Pattern.compile("(?<year>\\d{4})-(\\d\\d)(?:-(\\d\\d))?").matcher("1999-12-31, 2024-02, 77");
        show("groups", dates.results().map(result -> result.group(2) + "/" + result.group(3)).toList());
        show("replaced", dates.replaceAll("${year}!") + MIXED.replaceAll("(?iu)\\p{IsGreek}+|(?<=n)A", "_"));
        show("split", "a, b,,c ,".split("\\s*,\\s*", -1));
        attempt("bad pattern", () -> Pattern.compile("a(b"));
        show("scanned", new Scanner("12 0.5 rest").useLocale(Locale.ROOT).tokens().toList());

        ZonedDateTime time = LocalDateTime.of(2021, 3, 28, 0, 30).atZone(ZoneId.of("Europe/London")).plusHours(1);
        show("time", time + " " + time.format(DateTimeFormatter.ofPattern("EEEE d MMMM", Locale.FRENCH)));
        show("period", Period.between(LocalDate.of(2000, 2, 29), time.toLocalDate()) + " " + Duration.ofMillis(98765432));
        show("big", BigInteger.TWO.pow(521).subtract(BigInteger.ONE).modPow(BigInteger.TEN.pow(20), BigInteger.TEN.pow(40)));
        show("root", BigDecimal.TEN.sqrt(new MathContext(50)));
        attempt("inexact", () -> BigDecimal.ONE.divide(new BigDecimal(3)));
        show("strict", List.of(StrictMath.sin(1e9), StrictMath.log(7), StrictMath.pow(1.1, 77), StrictMath.cbrt(5)));
    }
}
