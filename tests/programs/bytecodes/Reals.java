// Every float and double operation on zeroes, infinities, NaN and the edges of the integer types. A comparison and its
// inverse are both false for NaN.
package bytecodes;

import static support.Table.REALS;
import static support.Table.mix;

import support.Table;

public class Reals {
    static long bits(float value) {
        return Float.floatToIntBits(value);
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    static long floats(int operation, float a, float b) {
        return switch (operation) {
            case 0 -> bits(a + b);
            case 1 -> bits(a - b);
            case 2 -> bits(a * b);
            case 3 -> bits(a / b);
            case 4 -> bits(a % b);
            case 5 -> mix(bits(-a), bits((double) a));
            case 6 -> mix(mix((int) a, (long) a), (byte) a + (char) a + (short) b);
            case 7 -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0);
            case 8 -> (!(a < b) ? 1 : 0) | (!(a <= b) ? 2 : 0) | (a != b ? 4 : 0) | (!(a >= b) ? 8 : 0)
                    | (!(a > b) ? 16 : 0) | (a == a ? 32 : 0);
            case 9 -> mix(mix(bits(a + 0f), bits(a * 0f)), mix(bits(a - a), bits(0f - a)));
            case 10 -> mix(mix(bits(Math.min(a, b)), bits(Math.max(a, b))), bits(Math.abs(a)));
            case 11 -> mix(bits(a < b ? a : b), bits(a >= b ? a : b));
            case 12 -> mix(mix(Math.round(a), bits(Math.signum(a))), Float.compare(a, b));
            default -> mix(bits(a * b + a), bits(a / 3f + b / 2f));
        };
    }

    static long doubles(int operation, double a, double b) {
        return switch (operation) {
            case 0 -> bits(a + b);
            case 1 -> bits(a - b);
            case 2 -> bits(a * b);
            case 3 -> bits(a / b);
            case 4 -> bits(a % b);
            case 5 -> mix(bits(-a), bits((float) a));
            case 6 -> mix(mix((int) a, (long) a), (byte) a + (char) a + (short) b);
            case 7 -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0);
            case 8 -> (!(a < b) ? 1 : 0) | (!(a <= b) ? 2 : 0) | (a != b ? 4 : 0) | (!(a >= b) ? 8 : 0)
                    | (!(a > b) ? 16 : 0) | (a == a ? 32 : 0);
            case 9 -> mix(mix(bits(a + 0.0), bits(a * 0.0)), mix(bits(a - a), bits(0.0 - a)));
            case 10 -> mix(mix(bits(Math.min(a, b)), bits(Math.max(a, b))), bits(Math.abs(a)));
            case 11 -> mix(bits(a < b ? a : b), bits(a >= b ? a : b));
            case 12 -> mix(mix(Math.round(a), bits(Math.signum(a))), Double.compare(a, b));
            case 13 -> mix(mix(bits(Math.floor(a)), bits(Math.ceil(a))), mix(bits(Math.rint(a)), bits(Math.sqrt(a))));
            case 14 -> mix(bits(a * b + a), bits(a / 3 + b / 2 + (a + 1e16 - 1e16)));
            case 15 -> b == b ? bits(Math.copySign(a, b)) : 0;
            case 16 -> mix(bits(StrictMath.pow(a, b)), mix(bits(StrictMath.log(a)), bits(StrictMath.atan2(a, b))));
            // The last bits of these are the implementation's choice.
            case 17 -> mix(bits((float) Math.exp(a)), mix(bits((float) Math.log(a)), bits((float) Math.pow(a, 2))));
            default -> Math.abs(a) > 4 ? 0 : mix(bits((float) Math.sin(a)), bits((float) Math.cos(a)));
        };
    }

    /** Branches that have only ever gone one way when NaN first arrives. */
    static int branches(double a, double b) {
        int taken = 0;
        if (a < b) taken |= 1;
        if (!(a >= b)) taken |= 2;
        if (!(a > b)) taken |= 4;
        if (b > a) taken |= 8;
        for (double x = a; !(x >= b) && taken < 1024; x++) taken += 16;
        return taken;
    }

    public static void main(String[] args) {
        Table.print("float", 14, REALS.length, (op, a, b) -> floats(op, (float) REALS[a], (float) REALS[b]));
        Table.print("double", 19, REALS.length, (op, a, b) -> doubles(op, REALS[a], REALS[b]));
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += branches(i, i + 2);
        System.out.println(sum + " " + branches(Double.NaN, 1) + " " + branches(1, Double.NaN));
        System.out.println(Math.fma(0.1, 10, -1) + " " + Math.fma(0.1f, 10f, -1f));
    }
}
