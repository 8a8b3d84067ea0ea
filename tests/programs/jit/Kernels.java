// The library's inner loops on long and random input, and on input for which they must throw.
// @stress-every 8m
package jit;

import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;
import static support.Table.mix;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Kernels {
    static long numbers(Random random) {
        BigInteger a = new BigInteger(1 + random.nextInt(1500), random);
        BigInteger b = BigInteger.ONE.shiftLeft(random.nextInt(1500)).subtract(BigInteger.valueOf(random.nextInt(2)));
        BigInteger modulus = (random.nextBoolean() ? a : b).setBit(0).setBit(33);
        long digest = mix(a.multiply(b).hashCode(), a.multiply(a).hashCode() + b.pow(2).hashCode());
        return mix(digest, a.add(b).modPow(BigInteger.valueOf(random.nextInt(5000)), modulus).hashCode());
    }

    static String text(Random random, int length, char first) {
        char[] letters = new char[length];
        for (int index = 0; index < length; index++) letters[index] = (char) (first + random.nextInt(2));
        return new String(letters);
    }

    static long strings(Random random, char first) {
        String text = text(random, random.nextInt(300), first);
        String wanted = text(random, random.nextInt(9), first);
        int from = random.nextInt(320) - 10;
        String other = text.substring(0, random.nextInt(text.length() + 1)) + wanted;
        long digest = mix(text.hashCode(), text.indexOf(wanted) + 1000 * text.indexOf(wanted, from));
        digest = mix(digest, text.compareTo(other) + 1000 * text.indexOf(first + 1, from));
        digest = mix(digest, text.compareTo(other + '\u0100') + 1000L * (text + '\u0100').compareTo(other));
        return mix(digest, Arrays.hashCode(text.toCharArray()) + Arrays.mismatch(text.toCharArray(), other.toCharArray()));
    }

    static long checksums(Random random, Checksum checksum) {
        byte[] bytes = new byte[7000];
        random.nextBytes(bytes);
        ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes);
        for (int round = 0; round < 1500; round++) {
            int start = random.nextInt(70);
            int length = random.nextInt(bytes.length - start) >> round % 12;
            checksum.update(round);
            checksum.update(bytes, start, length);
            checksum.update(direct.limit(start + length).position(start));
        }
        return checksum.getValue();
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        long digest = 0;
        for (int round = 0; round < 300; round++) digest = mix(digest, numbers(random));
        show("numbers", digest);
        for (char first : new char[] {'a', '\u00fe', '\u00ff', '\uff00'}) {
            for (int round = 0; round < 1500; round++) digest = mix(digest, strings(random, first));
            show("strings", digest);
        }
        for (String algorithm : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest hasher = MessageDigest.getInstance(algorithm);
            byte[] bytes = new byte[700];
            for (int round = 0; round < 700; round++) {
                hasher.update(bytes, round % 5, round - round % 5);
                System.arraycopy(hasher.digest(), 0, bytes, round % 600, 16);
                System.arraycopy(bytes, round % 7, bytes, round % 11, round % 40);
            }
            show(algorithm, Arrays.hashCode(bytes));
        }
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            show("checksum", checksums(random, checksum));
        }
        double[] edges = {0.0, -0.0, 1, -1, 2, -2, 0.5, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};
        for (double x : edges) {
            hot("powers", 500, () -> Arrays.stream(edges).map(y -> (float) Math.pow(x, y)).toArray());
            hot("functions", 4000, () -> new float[] {(float) Math.sin(x), (float) Math.cos(x), (float) Math.tan(x),
                (float) Math.exp(x), (float) Math.log(x), (float) Math.floor(x), (float) Math.ceil(-x)});
        }
        int[] ints = new int[5];
        for (int[] range : new int[][] {{1, 3}, {3, 1}, {-1, 2}, {2, 6}, {5, 5}, {-2, -2}}) {
            hot("fill", 2000, () -> {
                Arrays.fill(ints, range[0], range[1], range[0]);
                return ints;
            });
        }
        attempt("null equals", () -> Arrays.equals((byte[]) null, null) && !Arrays.equals(new byte[0], null));
        attempt("null fill", () -> {
            Arrays.fill((long[]) null, 0);
            return "filled";
        });
    }
}
