// Operations too long to be done at once: what happens where two pieces meet, while another thread collects.
// @options -Xmx256m
// @stress-every 32m
package standins;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import support.Await;

public class Pieces {
    /** Every size of piece divides this. */
    static final int SEAM = 1 << 20;
    static final int LONG = SEAM + SEAM / 8 + 77;
    static final byte[] NOISE = noise();
    static volatile boolean isDone;

    interface Sized {
        Object of(int size) throws Exception;
    }

    static byte[] noise() {
        byte[] noise = new byte[LONG + 64];
        byte[] period = new byte[4099];
        new Random(1).nextBytes(period);
        for (int at = 0; at < noise.length; at += period.length) {
            System.arraycopy(period, 0, noise, at, Math.min(period.length, noise.length - at));
        }
        return noise;
    }

    static long sum(byte[] bytes) {
        CRC32 sum = new CRC32();
        sum.update(bytes);
        return sum.getValue();
    }

    /** Long in the interpreter, then short until it is compiled, then long again. */
    static void test(String label, Sized sized) {
        attempt(label, () -> sized.of(LONG));
        hot(label + ", short", 2500, () -> sized.of(40));
        attempt(label + ", compiled", () -> sized.of(LONG));
    }

    static Object search(int size) {
        int[] found = new int[18];
        for (int step = 0; step < 3; step++) {
            int at = Math.min(SEAM, size - 9) - 2 + step;
            String text = "a".repeat(at) + "xyz" + "a".repeat(size - at);
            String plain = "a".repeat(text.length());
            int[] answers = {text.indexOf('y'), text.indexOf("xyz"), (text + '\u0100').indexOf('y'), text.compareTo(plain),
                text.indexOf(text.substring(at - 20, at + 2)), plain.indexOf("ax") + (text.equals(plain) ? 9 : 0)};
            System.arraycopy(answers, 0, found, 6 * step, 6);
        }
        return found;
    }

    static Object recode(int size) {
        String latin1 = new String(NOISE, 0, size, ISO_8859_1);
        String wide = latin1 + '\u0100' + size + latin1;
        char[] chars = new char[size + 1];
        wide.getChars(1, size + 1, chars, 1);
        String ascii = "a".repeat(size - 9) + '\u00e9';
        CharBuffer unread = CharBuffer.wrap(ascii.toCharArray());
        US_ASCII.newEncoder().encode(unread, ByteBuffer.allocate(size), true);
        return List.of(latin1.hashCode(), wide.hashCode(), new String(chars, 1, size - 1).equals(latin1.substring(1)),
                sum(wide.getBytes(ISO_8859_1)), unread.position(), new String(new byte[size], UTF_8).length());
    }

    static Object move(int size) {
        byte[] bytes = NOISE.length > 9 * size ? Arrays.copyOf(NOISE, size + 9) : NOISE.clone();
        System.arraycopy(bytes, 0, bytes, 3, size);
        System.arraycopy(bytes, 7, bytes, 2, size);
        byte[] filled = bytes.clone();
        Arrays.fill(filled, size - 5, size, (byte) 1);
        int difference = Arrays.mismatch(bytes, filled);
        Arrays.fill(filled, 1, size, (byte) 2);
        ByteBuffer view = ByteBuffer.wrap(bytes).order(ByteOrder.BIG_ENDIAN);
        long[] swapped = new long[size / 8];
        view.asLongBuffer().get(swapped);
        view.put(5, view, 0, size).order(ByteOrder.LITTLE_ENDIAN).position(size / 2).asLongBuffer().put(swapped, 1, size / 16);
        return List.of(sum(bytes), sum(filled), difference, swapped[size / 8 - 1], Arrays.equals(bytes, bytes.clone()));
    }

    static Object moveReferences(int size) {
        Object[] objects = new Object[size / 14 + 9];
        for (int index = 0; index < objects.length; index += 7) objects[index] = new String(NOISE, 0, index % 13, ISO_8859_1);
        System.arraycopy(objects, 0, objects, 2, objects.length - 2);
        System.arraycopy(objects, 5, objects, 0, objects.length - 5);
        objects[objects.length - 3] = size;
        String[] texts = new String[objects.length];
        try {
            System.arraycopy(objects, 0, texts, 0, texts.length);
        } catch (ArrayStoreException partly) {
            return List.of(Arrays.hashCode(objects.clone()), Arrays.hashCode(texts));
        }
        return "all fitted";
    }

    static Object code(int size) {
        long digest = 0;
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            checksum.update(NOISE, 1, size);
            digest = 31 * digest + checksum.getValue();
        }
        byte[] letters = Base64.getEncoder().encode(Arrays.copyOf(NOISE, size));
        long decoded = sum(Base64.getDecoder().decode(letters));
        Arrays.fill(letters, size / 2, size / 2 + 4, (byte) '\n');
        return List.of(digest, sum(letters), decoded, sum(Base64.getMimeDecoder().decode(letters)));
    }

    static void encipher(String mode) throws Exception {
        Cipher cipher = Cipher.getInstance("AES/" + mode);
        byte[] bytes = Arrays.copyOf(NOISE, SEAM + 77);
        for (int direction : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
            cipher.init(direction, new SecretKeySpec(NOISE, 0, 16, "AES"), mode.startsWith("ECB") ? null
                    : mode.startsWith("GCM") ? new GCMParameterSpec(128, NOISE, 0, 12) : new IvParameterSpec(NOISE, 0, 16));
            byte[] out = new byte[bytes.length + 32];
            int length = cipher.update(bytes, 0, 5, out);
            bytes = Arrays.copyOf(out, length + cipher.doFinal(bytes, 5, bytes.length - 5, out, length));
            show(mode, sum(bytes));
        }
    }

    public static void main(String[] args) throws Exception {
        Thread collector = Await.start("collector", () -> {
            for (int count = 0; count < 30 && !isDone; count++, Thread.sleep(15)) System.gc();
        });
        test("search", Pieces::search);
        test("recode", Pieces::recode);
        test("move", Pieces::move);
        test("move references", Pieces::moveReferences);
        test("code", Pieces::code);
        BigInteger factor = new BigInteger(1, NOISE, 0, 300);
        test("multiply", size -> new BigInteger(1, NOISE, 1, size / 128 + 9).multiply(factor).hashCode());
        BigInteger modulus = new BigInteger(1, NOISE, 2, 2200).setBit(0);
        show("power", factor.modPow(BigInteger.valueOf(19), modulus).hashCode());
        for (String mode : new String[] {"ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding"}) encipher(mode);
        String first = new String(NOISE, ISO_8859_1);
        show("intern", List.of(first.intern() == first, new String(NOISE, ISO_8859_1).intern() == first,
                (first.substring(0, LONG + 63) + '?').intern() == first));
        ByteBuffer direct = ByteBuffer.allocateDirect(LONG).put(1, NOISE, 0, LONG - 9);
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            checksum.update(direct.position(3));
            show("direct", checksum.getValue());
        }
        isDone = true;
        collector.join();
    }
}
