// Every int and long operation on awkward operands, as variables and as the constants that compilers treat apart.
package bytecodes;

import static support.Table.INTEGERS;

import support.Table;

public class Integers {
    static long ints(int operation, int a, int b) {
        return switch (operation) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a * b;
            case 3 -> a / b;
            case 4 -> a % b;
            case 5 -> a << b;
            case 6 -> a >> b;
            case 7 -> a >>> b;
            case 8 -> (a & b) * 3 + (a | b) * 5 + (a ^ b) * 7 + -a + ~b;
            case 9 -> (byte) a + ((short) a << 3) + ((char) a << 7);
            case 10 -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0);
            case 11 -> (a < 0 ? 1 : 0) | (a <= 0 ? 2 : 0) | (a != 0 ? 4 : 0) | (a >= 0 ? 8 : 0) | (a > 0 ? 16 : 0);
            case 12 -> (long) (a + b) + (long) a * b + (a & 0xFFFF_FFFFL);
            case 13 -> a / -1 + a / 2 * 3L + a / 7 * 5L + a / -8 * 7L + a / Integer.MIN_VALUE + a / 1_000_000_007;
            case 14 -> a % -1 + a % 2 * 3L + a % 7 * 5L + a % -8 * 7L + a % Integer.MIN_VALUE + a % 1;
            case 15 -> (a << 32) + (a >> 33) * 3L + (a >>> -1) * 5L + (a << 24 >> 24) * 7L + (a >>> 4 << 4);
            case 16 -> a * 0 + a * -1 * 3L + a * 8 * 5L + a * Integer.MIN_VALUE + (a - a) + (b ^ b) + (0 - b);
            case 17 -> (a + 1 > a ? 1 : 0) | (a - b < 0 ? 2 : 0) | (-a == a ? 4 : 0) | (a * 2 / 2 == a ? 8 : 0);
            case 18 -> increments(a, b);
            case 19 -> Integer.compareUnsigned(a, b) + 3L * Integer.divideUnsigned(a, b);
            case 20 -> Integer.bitCount(a) + 64 * Integer.numberOfLeadingZeros(a)
                    + 4096 * Integer.numberOfTrailingZeros(a);
            case 21 -> Integer.reverse(a) + 3L * Integer.reverseBytes(a) + 5L * Integer.rotateLeft(a, b)
                    + Short.reverseBytes((short) a) + 7L * Character.reverseBytes((char) a);
            case 22 -> Math.min(a, b) + 3L * Math.max(a, b) + 5L * Math.abs(a) + Integer.signum(b);
            case 23 -> Math.addExact(a, b) + 3L * Math.subtractExact(a, b) + Math.negateExact(a);
            case 24 -> Math.multiplyExact(a, b);
            default -> Math.floorDiv(a, b) + 3L * Math.floorMod(a, b);
        };
    }

    static long increments(int a, int b) {
        a += 127;
        b -= 128;
        a += 32767;
        b -= 32768;
        byte small = (byte) a;
        small >>>= 1;
        char letter = (char) b;
        letter--;
        return a++ + ++a * b-- - --b + small + letter;
    }

    static long longs(int operation, long a, long b) {
        return switch (operation) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a * b;
            case 3 -> a / b;
            case 4 -> a % b;
            case 5 -> a << b;
            case 6 -> a >> b;
            case 7 -> a >>> b;
            case 8 -> (a & b) * 3 + (a | b) * 5 + (a ^ b) * 7 + -a + ~b;
            case 9 -> (int) a + 3L * ((int) a >>> 1) + ((int) a == (int) b ? 5 : 0) + (char) b;
            case 10 -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0);
            case 11 -> a / -1 + a / 2 * 3 + a / 10 * 5 + a / -8 * 7 + a / Long.MIN_VALUE + a / (1L << 32);
            case 12 -> a % -1 + a % 2 * 3 + a % 10 * 5 + a % -8 * 7 + a % Long.MIN_VALUE + a % 4_000_000_007L;
            case 13 -> (a << 64) + (a >> 65) * 3 + (a >>> -1) * 5 + (a << 32 >> 32) * 7 + (a & 0x8000_0000L);
            case 14 -> Long.compare(a, b) + 3 * Long.compareUnsigned(a, b) + 5 * Long.remainderUnsigned(a, b);
            case 15 -> Long.bitCount(a) + 128 * Long.numberOfLeadingZeros(a) + 16384 * Long.numberOfTrailingZeros(a);
            case 16 -> Long.reverse(a) + 3 * Long.reverseBytes(a) + 5 * Long.rotateRight(a, (int) b);
            case 17 -> Math.min(a, b) + 3 * Math.max(a, b) + 5 * Math.abs(a) + Math.multiplyHigh(a, b);
            case 18 -> Math.addExact(a, b) + 3 * Math.subtractExact(a, b);
            case 19 -> Math.multiplyExact(a, b);
            case 20 -> Float.floatToRawIntBits(a) + 3L * Float.floatToRawIntBits((int) a);
            default -> Double.doubleToRawLongBits(a) + 3 * Double.doubleToRawLongBits((int) a);
        };
    }

    public static void main(String[] args) {
        Table.print("int", 26, INTEGERS.length, (op, a, b) -> ints(op, (int) INTEGERS[a], (int) INTEGERS[b]));
        Table.print("long", 22, INTEGERS.length, (op, a, b) -> longs(op, INTEGERS[a], INTEGERS[b]));
    }
}
