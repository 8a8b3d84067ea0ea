// Library methods that a VM replaces with its own code, at every short length and with both string encodings.
// @stress-every 8m
package jit;

import static support.Show.hot;
import static support.Table.mix;

import java.math.BigInteger;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Intrinsics {
    static final List<Charset> CHARSETS =
            List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII);
    static final String LETTERS = "abcabdabeabcabdabfghijklmnopqrstuvwxyzabcabdabeabcabdabfghijklmnopqrstuvwxyz";
    static final String[] ENDINGS = {"", "z", "é", "\u0161", "\u6162", "😀"};

    static void everyLength(String label, int rounds, IntToLongFunction result) {
        hot(label, rounds, () -> {
            long digest = 0;
            for (int length = 0; length < 70; length++) digest = mix(digest, result.applyAsLong(length));
            return digest;
        });
    }

    static long compare(int length) {
        long digest = 0;
        String stem = LETTERS.substring(0, length);
        for (String first : ENDINGS) {
            String a = stem.concat(first);
            digest = mix(digest, a.hashCode() + a.indexOf('z') + a.indexOf(0x161, 3) + a.indexOf(0x1F600));
            for (String second : ENDINGS) {
                String b = stem.concat(second);
                digest = mix(digest, a.compareTo(b) * 4 + (a.equals(b) ? 1 : 0) + (a.startsWith(b) ? 2 : 0));
                digest = mix(digest, a.indexOf(second) + 100 * a.indexOf(b.substring(length / 2), 1) + a.lastIndexOf(b));
            }
        }
        return digest;
    }

    static long code(int length) {
        long digest = 0;
        for (String ending : ENDINGS) {
            String text = LETTERS.substring(0, length).concat(ending).concat("x");
            digest = mix(digest, new String(text.toCharArray()).hashCode() + new StringBuilder(text).append('\u0100')
                    .toString().substring(1, text.length()).hashCode());
            for (Charset charset : CHARSETS) {
                byte[] bytes = text.getBytes(charset);
                digest = mix(digest, Arrays.hashCode(bytes) + new String(bytes, charset).hashCode());
            }
        }
        return digest;
    }

    static long arrays(int length) {
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        long[] longs = new long[length];
        Arrays.fill(bytes, (byte) -3);
        Arrays.fill(chars, length / 3, length, '\uFFFE');
        Arrays.fill(longs, -length);
        byte[] otherBytes = Arrays.copyOf(bytes, length + 1);
        long[] otherLongs = longs.clone();
        if (length > 0) otherLongs[length * 7 % 11 % length] ^= 1L << length;
        Object[] objects = Arrays.copyOfRange(ENDINGS, length % 6, length % 6 + length, Object[].class);
        return Objects.hash(Arrays.mismatch(bytes, otherBytes), Arrays.compare(longs, otherLongs),
                Arrays.mismatch(longs, otherLongs), Arrays.equals(chars, chars.clone()), Arrays.hashCode(chars),
                Arrays.equals(bytes, 0, length, otherBytes, 1, length + 1), Arrays.hashCode(objects));
    }

    static long checksums(int length) {
        long digest = 0;
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            checksum.update(LETTERS.getBytes(StandardCharsets.US_ASCII), 1, length);
            digest = mix(digest, checksum.getValue());
        }
        BigInteger large = BigInteger.valueOf(digest).shiftLeft(length * 9).add(BigInteger.ONE);
        return large.multiply(large).multiply(large.negate()).shiftRight(length).hashCode();
    }

    public static void main(String[] args) {
        everyLength("compare and search", 12, Intrinsics::compare);
        everyLength("encode and decode", 15, Intrinsics::code);
        everyLength("arrays", 80, Intrinsics::arrays);
        everyLength("checksums", 40, Intrinsics::checksums);
        Object object = new Object();
        int hash = object.hashCode();
        hot("identity", () -> List.of(object.hashCode() == hash, System.identityHashCode(null), object.getClass()));
        hot("classes", () -> List.of(int[].class.isArray(), int.class.isPrimitive(), List.class.isInterface(),
                Number.class.isAssignableFrom(Long.class), long.class.isAssignableFrom(int.class),
                Long.class.getSuperclass(), String.class.getModifiers(), int.class.isInstance(hash)));
        Object[] mixed = {new Object(), "text", 7L, new int[0], Thread.State.NEW, List.of(1)};
        hot("any hash", () -> {
            int inherited = 0;
            for (Object each : mixed) inherited = 2 * inherited + (each.hashCode() == System.identityHashCode(each) ? 1 : 0);
            return inherited;
        });
        Class<?>[] types = {Object.class, List.class, int.class, int[].class, Thread.State.class};
        hot("any class", 4000, () -> Arrays.stream(types)
                .map(type -> Arrays.asList(type.getSuperclass(), type.getModifiers(), type.isPrimitive())).toList());
        everyLength("one letter differs", 10, length -> {
            String text = LETTERS.substring(0, length);
            long equal = text.equals(new String(text.toCharArray())) ? 1 : 0;
            for (int at = 0; at < length; at++) {
                if (text.equals(new StringBuilder(text).replace(at, at + 1, "?").toString())) equal += 2;
            }
            return equal;
        });
        ArrayList<String> list = new ArrayList<>(List.of(ENDINGS));
        hot("clone", () -> list.clone().equals(list) && list.clone() != list);
        hot("not cloneable", 4000, () -> new Intrinsics().clone());
        Object[] sources = {new String[] {"a", "b"}, new Object[] {"c", 1}, new int[2], "text", null};
        hot("copy anything", 400, () -> {
            StringBuilder outcomes = new StringBuilder();
            for (Object from : sources) {
                for (Object to : new Object[] {new String[2], new Object[2], new int[2], new long[2], new Object()}) {
                    try {
                        System.arraycopy(from, 0, to, 0, 2);
                    } catch (ArrayStoreException | NullPointerException refused) {
                        outcomes.append('!');
                    }
                    outcomes.append(to instanceof Object[] objects ? Arrays.toString(objects) : ".");
                }
            }
            return outcomes.toString();
        });
        hot("thread", () -> Thread.currentThread().getName());
        hot("cast", 3000, () -> String.class.cast(hash));
        hot("index", 3000, () -> Objects.checkIndex(-1, 4));
        hot("character", 3000, () -> LETTERS.charAt(LETTERS.length()));
        hot("copy to another type", 3000, () -> Arrays.copyOf(ENDINGS, 2, Integer[].class).length);
    }
}
