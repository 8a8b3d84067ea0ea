package benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.LongBuffer;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Single calls of the library whose time grows with their arguments. */
public final class LongOperations {
    /** Prepares a call on so many bytes, a multiple of 64. */
    public interface Operation {
        Callable<?> on(int size) throws Exception;
    }

    private interface Make<T> {
        T of(int size) throws Exception;
    }

    private interface Use<T> {
        Object on(T data) throws Exception;
    }

    private interface Change<T> {
        void on(T data) throws Exception;
    }

    private LongOperations() {}

    public static Map<String, Operation> all() {
        Map<String, Operation> all = new LinkedHashMap<>();
        addArrays(all);
        addStrings(all);
        addCodes(all);
        return all;
    }

    private static <T> Operation using(Make<T> make, Use<T> use) {
        return size -> {
            T data = make.of(size);
            return () -> use.on(data);
        };
    }

    private static <T> Operation changing(Make<T> make, Change<T> change) {
        return using(make, data -> {
            change.on(data);
            return data;
        });
    }

    private static Object[] texts(int size) {
        Object[] texts = new Object[size / 4];
        texts[0] = "text";
        for (int done = 1; done < texts.length; done *= 2) {
            System.arraycopy(texts, 0, texts, done, Math.min(done, texts.length - done));
        }
        return texts;
    }

    private static void addArrays(Map<String, Operation> all) {
        all.put("fill", changing(byte[]::new, bytes -> Arrays.fill(bytes, (byte) 1)));
        all.put("fill-range", changing(size -> new long[size / 8], longs -> Arrays.fill(longs, 1, longs.length, 7)));
        all.put("copy", changing(byte[]::new, bytes -> System.arraycopy(bytes, 0, bytes, 1, bytes.length - 1)));
        all.put("copy-references",
                changing(LongOperations::texts, texts -> System.arraycopy(texts, 1, texts, 0, texts.length - 1)));
        all.put("copy-checked", changing(size -> new Object[][] {texts(size), new String[size / 4]},
                pair -> System.arraycopy(pair[0], 0, pair[1], 0, pair[0].length)));
        all.put("copy-of", using(byte[]::new, bytes -> Arrays.copyOf(bytes, bytes.length + 1)));
        all.put("clone", using(byte[]::new, bytes -> bytes.clone()));
        all.put("clone-references", using(LongOperations::texts, texts -> texts.clone()));
        all.put("equals", using(size -> new byte[2][size], pair -> Arrays.equals(pair[0], pair[1])));
        all.put("mismatch", using(size -> new int[2][size / 4], pair -> Arrays.mismatch(pair[0], pair[1])));
        all.put("hash", using(byte[]::new, Arrays::hashCode));
        all.put("copy-memory", size -> {
            ByteBuffer direct = ByteBuffer.allocateDirect(size);
            byte[] bytes = new byte[size];
            return () -> direct.put(0, bytes);
        });
        all.put("swap-memory", size -> {
            LongBuffer direct = ByteBuffer.allocateDirect(size).order(ByteOrder.BIG_ENDIAN).asLongBuffer();
            long[] longs = new long[size / 8];
            return () -> direct.put(0, longs);
        });
        all.put("set-memory", size -> () -> ByteBuffer.allocateDirect(size));
    }

    private static void addStrings(Map<String, Operation> all) {
        Make<String> latin1 = "a"::repeat;
        Make<String> utf16 = size -> "\u0100".repeat(size / 2 - 8);
        Make<String[]> twins = size -> new String[] {latin1.of(size), latin1.of(size)};
        all.put("string-equals", using(twins, pair -> pair[0].equals(pair[1])));
        all.put("string-compare", using(twins, pair -> pair[0].compareTo(pair[1])));
        all.put("string-hash", using(latin1, text -> new String(text).hashCode()));
        all.put("find-latin1", using(latin1, text -> text.indexOf('b')));
        all.put("find-utf16", using(utf16, text -> text.indexOf('b')));
        all.put("find-text", using(latin1, text -> text.indexOf("aab")));
        all.put("find-long-text", using(size -> new String[] {latin1.of(size) + "b", "b".repeat(size / 2)},
                pair -> pair[0].indexOf(pair[1])));
        all.put("inflate", size -> {
            String text = latin1.of(size / 2);
            char[] chars = new char[size / 2];
            return () -> {
                text.getChars(0, chars.length, chars, 0);
                return chars;
            };
        });
        all.put("compress", using(size -> new char[size / 2], chars -> new String(chars)));
        all.put("encode", size -> {
            char[] chars = new char[size / 2];
            byte[] bytes = new byte[size / 2];
            return () -> ISO_8859_1.newEncoder().encode(CharBuffer.wrap(chars), ByteBuffer.wrap(bytes), true);
        });
        all.put("decode", using(byte[]::new, bytes -> new String(bytes, UTF_8)));
        all.put("concatenate", using(size -> latin1.of(size / 2), text -> text + text.length() + text));
        all.put("intern", using(twins, pair -> pair[0].intern() == pair[1].intern()));
    }

    private static Operation summing(Supplier<Checksum> checksum) {
        return changing(byte[]::new, bytes -> checksum.get().update(bytes));
    }

    private static Operation ciphering(String mode, int direction, AlgorithmParameterSpec parameters) {
        return size -> {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(direction, new SecretKeySpec(new byte[16], "AES"), parameters);
            byte[][] pair = new byte[2][size];
            return () -> cipher.update(pair[0], 0, size, pair[1]);
        };
    }

    private static void addCodes(Map<String, Operation> all) {
        all.put("crc32", summing(CRC32::new));
        all.put("crc32c", summing(CRC32C::new));
        all.put("adler32", summing(Adler32::new));
        all.put("crc32-direct", changing(ByteBuffer::allocateDirect, direct -> new CRC32().update(direct.clear())));
        all.put("sha256", using(byte[]::new, bytes -> MessageDigest.getInstance("SHA-256").digest(bytes)));
        IvParameterSpec start = new IvParameterSpec(new byte[16]);
        all.put("aes-ecb", ciphering("ECB", Cipher.ENCRYPT_MODE, null));
        all.put("aes-cbc-encrypt", ciphering("CBC", Cipher.ENCRYPT_MODE, start));
        all.put("aes-cbc-decrypt", ciphering("CBC", Cipher.DECRYPT_MODE, start));
        all.put("aes-ctr", ciphering("CTR", Cipher.ENCRYPT_MODE, start));
        all.put("aes-gcm", using(size -> new byte[2][size + 16], pair -> {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"), new GCMParameterSpec(128, new byte[12]));
            return cipher.doFinal(pair[0], 0, pair[0].length - 16, pair[1]);
        }));
        all.put("base64-encode", using(size -> new byte[][] {new byte[size / 4 * 3], new byte[size]},
                pair -> Base64.getEncoder().encode(pair[0], pair[1])));
        all.put("base64-decode", using(size -> new byte[][] {"A".repeat(size).getBytes(ISO_8859_1), new byte[size]},
                pair -> Base64.getDecoder().decode(pair[0], pair[1])));
        // The library multiplies digit by digit when one factor is short. A number has at most 256 MB.
        BigInteger factor = BigInteger.ONE.shiftLeft(2400).subtract(BigInteger.ONE);
        all.put("multiply", using(size -> BigInteger.ONE.shiftLeft(size), number -> number.multiply(factor)));
    }
}
