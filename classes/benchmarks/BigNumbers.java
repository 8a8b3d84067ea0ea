package benchmarks;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

/** Long arithmetic in the library: a factorial in decimal, and a series summed to many digits. */
public class BigNumbers {
    static long round() {
        BigInteger factorial = BigInteger.ONE;
        for (int i = 2; i <= 4000; i++) factorial = factorial.multiply(BigInteger.valueOf(i));
        MathContext digits = new MathContext(600);
        BigDecimal e = BigDecimal.ONE, term = BigDecimal.ONE;
        for (int i = 1; i < 300; i++) {
            term = term.divide(BigDecimal.valueOf(i), digits);
            e = e.add(term, digits);
        }
        return (long) factorial.toString().hashCode() + e.hashCode();
    }

    public static void main(String[] args) {
        Rounds.run(args, -1244653758L, BigNumbers::round);
    }
}
