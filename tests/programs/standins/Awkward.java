// Every kernel and intrinsic that the public library reaches, on awkward and random arguments, cold and hot.
// @stress-every 16m
package standins;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static support.Show.show;
import static support.Table.mix;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import support.Show;
import support.Table;

public class Awkward {
    static final int ROUNDS = 3000;
    static final SplittableRandom RANDOM = new SplittableRandom(1);
    static final int[] CHARACTERS = {'a', 'b', 0, 0x7f, 0x80, 0xff, 0x100, 0x161, 0x6100, 0xd83d, 0xde00, 0xffff, 0x10061,
        0x1f600, 0x110000, -1, (byte) 0xe9, 0xffff0061, Integer.MIN_VALUE, Integer.MIN_VALUE + 'a'};
    static final Class<?>[] CLASSES = {Object.class, String.class, Comparable.class, int.class, void.class, int[].class,
        Object[].class, String[][].class, Cloneable.class, Thread.State.class, Deprecated.class, null};
    static final String[] TEXTS = new String[64];
    static final Charset[] CHARSETS = {ISO_8859_1, US_ASCII, UTF_8};

    static <T> T oneOf(T[] choices) {
        return choices[RANDOM.nextInt(choices.length)];
    }

    static String text() {
        return oneOf(TEXTS);
    }

    static int character() {
        return CHARACTERS[RANDOM.nextInt(CHARACTERS.length)];
    }

    static long integer() {
        return RANDOM.nextBoolean() ? Table.INTEGERS[RANDOM.nextInt(Table.INTEGERS.length)] : RANDOM.nextLong();
    }

    static double real() {
        return RANDOM.nextBoolean() ? Table.REALS[RANDOM.nextInt(Table.REALS.length)] : RANDOM.nextDouble() * integer();
    }

    /** Mostly within the limit. */
    static int index(int limit) {
        return RANDOM.nextInt(24) > 0 ? RANDOM.nextInt(limit + 1) : RANDOM.nextBoolean() ? limit + 1 : (int) integer();
    }

    static byte[] bytes() {
        return RANDOM.nextInt(100) == 0 ? null : text().getBytes(ISO_8859_1);
    }

    static Object array() {
        int length = RANDOM.nextInt(40);
        return switch (RANDOM.nextInt(8)) {
            case 0 -> bytes();
            case 1 -> text().toCharArray();
            case 2 -> text().chars().toArray();
            case 3 -> new boolean[length];
            case 4 -> Arrays.copyOf(TEXTS, length);
            case 5 -> Arrays.copyOf(TEXTS, length, Object[].class);
            case 6 -> Arrays.copyOf(CLASSES, length, Object[].class);
            default -> "no array";
        };
    }

    static BigInteger number() {
        BigInteger ones = BigInteger.ONE.shiftLeft(32 * RANDOM.nextInt(24) + RANDOM.nextInt(2)).subtract(BigInteger.ONE);
        return RANDOM.nextBoolean() ? ones : ones.xor(new BigInteger(1, text().getBytes(UTF_8)));
    }

    static void test(String label, int rounds, Show.Value value) {
        long digest = 0;
        for (int round = 0; round < rounds; round++) {
            Object outcome;
            try {
                outcome = value.get();
            } catch (Throwable thrown) {
                outcome = thrown.getClass().getName();
            }
            digest = mix(digest, Arrays.deepHashCode(new Object[] {outcome}));
        }
        show(label, digest);
    }

    static void test(String label, Show.Value value) {
        test(label, ROUNDS, value);
    }

    static void strings() {
        test("find a character", () -> new int[] {text().indexOf(character()), text().indexOf(character(), index(70))});
        test("find text", () -> {
            String text = text();
            String part = text.substring(RANDOM.nextInt(text.length() + 1));
            StringBuilder cut = new StringBuilder(text).delete(text.length() * 3 / 4, 999);
            return new int[] {text.indexOf(part), text.indexOf(text(), index(70)), cut.indexOf(part, index(9))};
        });
        test("compare", () -> List.of(text().compareTo(text()), text().equals(new String(text().toCharArray())),
                new String(text().toCharArray()).hashCode()));
        test("get characters", () -> {
            char[] chars = new char[60];
            text().getChars(index(4), index(30), chars, index(40));
            return chars;
        });
        test("compress", () -> new String(text().toCharArray(), index(4), index(30)));
        test("widen and narrow", () -> new StringBuilder(text()).append('\u0100').append(text()).substring(index(4), index(40)));
        test("decode", () -> new String(bytes(), index(4), index(30), oneOf(CHARSETS)));
        test("encode", () -> {
            ByteBuffer out = ByteBuffer.allocate(RANDOM.nextInt(70));
            Object ending = oneOf(CHARSETS).newEncoder().encode(CharBuffer.wrap(text().toCharArray()), out, true);
            return new Object[] {ending.toString(), out.flip(), text().getBytes(oneOf(CHARSETS))};
        });
        test("concatenate", () -> text() + integer() + (char) character() + text() + (int) integer());
    }

    static void arrays() {
        test("fill", () -> {
            Object[] arrays = {new byte[20], new char[20], new int[20], new long[20], new short[9], new double[9], new boolean[9]};
            Arrays.fill((byte[]) arrays[0], index(9), index(20) | 8, (byte) integer());
            Arrays.fill((char[]) arrays[1], index(9), index(11) + 9, (char) integer());
            Arrays.fill((int[]) arrays[2], index(9), index(11) + 9, (int) integer());
            Arrays.fill((long[]) arrays[3], index(9), index(11) + 9, integer());
            Arrays.fill((short[]) arrays[4], (short) integer());
            Arrays.fill((double[]) arrays[5], real());
            Arrays.fill((boolean[]) arrays[6], RANDOM.nextBoolean());
            return arrays;
        });
        test("compare arrays", () -> List.of(Arrays.equals(bytes(), bytes()), Arrays.compare(bytes(), bytes()),
                Arrays.mismatch(text().toCharArray(), index(2), index(30), text().toCharArray(), 0, 20),
                Arrays.mismatch(new double[] {1, Double.NaN, real(), 0}, new double[] {1, -Double.NaN, real(), -0.0})));
        test("copy", () -> {
            Object from = array();
            Object to = RANDOM.nextBoolean() ? from : array();
            try {
                System.arraycopy(from, index(5), to, index(5), index(20));
            } catch (ArrayStoreException partly) {
                return Arrays.deepToString(new Object[] {to});
            }
            return Arrays.deepToString(new Object[] {to, to instanceof Object[] all ? all.clone() : Array.getLength(to)});
        });
        test("new array", () -> Array.newInstance(oneOf(CLASSES), RANDOM.nextInt(9) - 1).getClass().getName());
        test("check index", () -> Objects.checkIndex(index(9), index(20)) + Objects.checkIndex(integer(), integer()));
    }

    static void numbers() {
        test("integers", () -> {
            long a = integer();
            long b = integer();
            int x = (int) a;
            int y = (int) b;
            return new long[] {Math.abs(a), Math.abs(x), Math.min(a, b), Math.min(x, y), Math.max(a, b), Math.max(x, y),
                Math.multiplyHigh(a, b), Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.bitCount(a),
                Long.reverseBytes(a), Long.rotateLeft(a, y), Long.rotateRight(a, y), Integer.numberOfLeadingZeros(x),
                Integer.numberOfTrailingZeros(x), Integer.bitCount(x), Integer.reverseBytes(x), Integer.rotateLeft(x, y),
                Integer.rotateRight(x, y), Long.divideUnsigned(a, b), Long.remainderUnsigned(a, b),
                Integer.divideUnsigned(x, y), Integer.remainderUnsigned(x, y),
                Double.doubleToLongBits(Double.longBitsToDouble(a)), Float.floatToIntBits(Float.intBitsToFloat(x))};
        });
        test("reals", () -> {
            double a = real();
            double b = real();
            return new double[] {Math.abs(a), Math.abs((float) a), Math.min(a, b), Math.max(a, b), Math.sqrt(a),
                Math.min((float) a, (float) b), Math.max((float) a, (float) b), Math.floor(a), Math.ceil(a), Math.rint(a),
                StrictMath.floor(b), StrictMath.ceil(b), StrictMath.rint(b), StrictMath.sqrt(b)};
        });
        test("fused", ROUNDS / 10, () -> new double[] {Math.fma(real(), 0.1, 1), Math.fma((float) real(), -0f, 0f)});
        test("products", () -> List.of(number().multiply(number()), number().pow(2)));
        test("powers", ROUNDS / 30, () -> number().modPow(BigInteger.valueOf(index(99)), number()));
    }

    static void codes() {
        Checksum[] checksums = {new CRC32(), new CRC32C(), new Adler32()};
        test("checksums", () -> {
            Checksum checksum = oneOf(checksums);
            checksum.update((int) integer());
            checksum.update(bytes(), index(4), index(30));
            return checksum.getValue();
        });
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder(8, new byte[] {10})};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        test("Base64", () -> {
            byte[] letters = oneOf(encoders).encode(bytes());
            if (RANDOM.nextInt(4) == 0) letters[index(letters.length)] = (byte) character();
            return new Object[] {letters, oneOf(decoders).decode(letters)};
        });
    }

    static void classes() {
        test("classes", () -> {
            Class<?> type = oneOf(CLASSES);
            return Arrays.asList(type.isArray(), type.isInterface(), type.isPrimitive(), type.isHidden(), type.getModifiers(),
                    String.valueOf(type.getSuperclass()), type.isInstance(array()), type.isAssignableFrom(oneOf(CLASSES)));
        });
        test("cast", () -> oneOf(CLASSES).cast(array()) == null);
    }

    public static void main(String[] args) {
        for (int index = 0; index < TEXTS.length; index++) {
            // Texts with long common beginnings, in ASCII, Latin-1 and UTF-16
            StringBuilder text = new StringBuilder("ab".repeat(RANDOM.nextInt(25)));
            int kinds = new int[] {2, 4, 6, 12}[index % 4];
            for (int count = RANDOM.nextInt(20); count > 0; count--) text.append((char) CHARACTERS[RANDOM.nextInt(kinds)]);
            TEXTS[index] = index == 0 ? "" : text.toString();
        }
        show("no character", "\u0100\uffff".indexOf(-1) + " " + "\u0100a".indexOf(0xffff0061));
        strings();
        arrays();
        numbers();
        codes();
        classes();
    }
}
