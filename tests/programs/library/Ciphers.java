// AES in each mode and Base64, in pieces of any length, at any offset, in place, and with damaged input.
// @stress-every 8m
package library;

import static support.Show.attempt;
import static support.Show.show;
import static support.Table.mix;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Ciphers {
    static final Random RANDOM = new Random(1);

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static void start(Cipher cipher, int direction, SecretKeySpec key, byte[] vector) throws GeneralSecurityException {
        String name = cipher.getAlgorithm();
        cipher.init(direction, key, name.contains("ECB") ? null
                : name.contains("GCM") ? new GCMParameterSpec(128, vector) : new IvParameterSpec(vector));
    }

    /** Feeds the cipher random pieces, and has it write over its input, a little before or after it, or elsewhere. */
    static byte[] inPieces(Cipher cipher, byte[] input) throws GeneralSecurityException {
        byte[] buffer = new byte[input.length + 100];
        System.arraycopy(input, 0, buffer, 40, input.length);
        byte[] output = RANDOM.nextBoolean() ? buffer : new byte[buffer.length];
        boolean isWhole = RANDOM.nextInt(3) == 0;
        int start = RANDOM.nextInt(isWhole ? 60 : 20);
        int read = 0;
        int written = 0;
        while (!isWhole && RANDOM.nextInt(4) > 0) {
            int piece = RANDOM.nextInt(input.length - read + 1) >> RANDOM.nextInt(5);
            written += cipher.update(buffer, 40 + read, piece, output, start + written);
            read += piece;
        }
        written += cipher.doFinal(buffer, 40 + read, input.length - read, output, start + written);
        return Arrays.copyOfRange(output, start, start + written);
    }

    static long roundTrips(String name, int rounds) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance(name);
        String algorithm = name.substring(0, name.indexOf('/'));
        long digest = 0;
        for (int round = 0; round < rounds; round++) {
            SecretKeySpec key = new SecretKeySpec(bytes(algorithm.equals("AES") ? 16 + round % 3 * 8 : 24), algorithm);
            byte[] vector = bytes(cipher.getBlockSize());
            // A counter that is about to carry, out of its last few bytes or out of all.
            Arrays.fill(vector, round % vector.length, vector.length - 1, (byte) -1);
            byte[] plain = bytes(RANDOM.nextInt(600));
            start(cipher, Cipher.ENCRYPT_MODE, key, vector);
            byte[] secret = inPieces(cipher, plain);
            start(cipher, Cipher.DECRYPT_MODE, key, vector);
            digest = mix(mix(digest, Arrays.hashCode(secret)), Arrays.mismatch(plain, inPieces(cipher, secret)));
        }
        return digest;
    }

    static long base64(Base64.Encoder encoder, Base64.Decoder decoder) {
        long digest = 0;
        for (int round = 0; round < 1500; round++) {
            byte[] text = encoder.encode(bytes(RANDOM.nextInt(200)));
            digest = mix(digest, Arrays.hashCode(text));
            if (text.length > 0 && round % 3 > 0) {
                text[RANDOM.nextInt(text.length)] = (byte) (round / 3);
            }
            try {
                int start = Math.min(text.length, round % 2 * 4);
                digest = mix(digest, decoder.decode(ByteBuffer.wrap(text, start, text.length - start)).hashCode());
            } catch (IllegalArgumentException refused) {
                digest = mix(digest, refused.getMessage().hashCode());
            }
        }
        return digest;
    }

    /** Also with a counter that is about to wrap. */
    static long chaCha() throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("ChaCha20");
        long digest = 0;
        for (int round = 0; round < 60; round++) {
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), round * 997));
            digest = mix(digest, Arrays.hashCode(cipher.doFinal(bytes(RANDOM.nextInt(3000)))));
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), -1 - round));
            digest = mix(digest, Arrays.hashCode(cipher.doFinal(bytes(64 * round + 64))));
        }
        return digest;
    }

    public static void main(String[] args) throws Exception {
        show("ChaCha20", chaCha());
        for (String mode : "ECB/PKCS5Padding CBC/PKCS5Padding CTR/NoPadding GCM/NoPadding CFB/NoPadding".split(" ")) {
            show(mode, roundTrips("AES/" + mode, 150));
        }
        for (String mode : "ECB/PKCS5Padding CBC/PKCS5Padding CTR/NoPadding".split(" ")) {
            show("another cipher in " + mode, roundTrips("DESede/" + mode, 5));
        }
        attempt("forged", () -> {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            start(cipher, Cipher.DECRYPT_MODE, new SecretKeySpec(bytes(16), "AES"), bytes(12));
            return cipher.doFinal(bytes(100));
        });
        show("basic", base64(Base64.getEncoder(), Base64.getDecoder()));
        show("url", base64(Base64.getUrlEncoder().withoutPadding(), Base64.getUrlDecoder()));
        show("mime", base64(Base64.getMimeEncoder(), Base64.getMimeDecoder()));
        byte[] text = Base64.getEncoder().encode(bytes(90));
        show("over its input", Arrays.copyOf(text, Base64.getDecoder().decode(text, text)));
    }
}
