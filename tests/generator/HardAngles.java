package generator;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import java.math.BigInteger;

/** Finds doubles so close to a multiple of pi/2 that their sine or cosine needs over a hundred bits of pi. */
final class HardAngles {
    /** Fixed-point numbers have this many bits after the point. */
    private static final int BITS = 1300;
    private static final BigInteger UNIT = ONE.shiftLeft(BITS);
    /** By Machin's formula, pi/2 = 8 atan(1/5) - 2 atan(1/239). */
    private static final BigInteger HALF_PI = arctangentOfInverse(5).shiftLeft(3).subtract(arctangentOfInverse(239).shiftLeft(1));

    private HardAngles() {}

    private static BigInteger arctangentOfInverse(int n) {
        BigInteger sum = ZERO, power = UNIT.divide(BigInteger.valueOf(n));
        for (int odd = 1; power.signum() != 0; odd += 2, power = power.divide(BigInteger.valueOf(-n * n))) {
            sum = sum.add(power.divide(BigInteger.valueOf(odd)));
        }
        return sum;
    }

    /** For a random e, the best m * 2^e: m is the last denominator of the continued fraction of 2^e / (pi/2) that fits. */
    static double any(Dice dice) {
        int exponent = dice.below(1020) - 50;
        BigInteger divisor = HALF_PI, rest = UNIT.shiftLeft(exponent).mod(HALF_PI), previous = ZERO, best = ONE;
        for (;;) {
            BigInteger[] step = divisor.divideAndRemainder(rest);
            BigInteger next = step[0].multiply(best).add(previous);
            if (next.bitLength() > 53) return Math.scalb(best.doubleValue(), exponent);
            previous = best;
            best = next;
            divisor = rest;
            rest = step[1];
        }
    }
}
