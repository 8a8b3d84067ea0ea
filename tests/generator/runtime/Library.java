package generator.runtime;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** What some library calls need around them. */
public final class Library {
    public static final Object KEPT = new Object();
    public static final VarHandle BYTE_ELEMENT = MethodHandles.arrayElementVarHandle(byte[].class),
            CHAR_ELEMENT = MethodHandles.arrayElementVarHandle(char[].class),
            SHORT_ELEMENT = MethodHandles.arrayElementVarHandle(short[].class),
            INT_ELEMENT = MethodHandles.arrayElementVarHandle(int[].class),
            LONG_ELEMENT = MethodHandles.arrayElementVarHandle(long[].class);
    public static final MethodHandle DIVIDE = ofTwoLongs(Math.class, "floorDiv", long.class),
            GUARDED = MethodHandles.guardWithTest(ofTwoLongs(Library.class, "isLess", boolean.class), DIVIDE,
                    ofTwoLongs(Math.class, "multiplyExact", long.class)),
            CAUGHT = MethodHandles.catchException(GUARDED, ArithmeticException.class,
                    MethodHandles.dropArguments(ofTwoLongs(Math.class, "max", long.class), 0, ArithmeticException.class));
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(5000);

    private Library() {}

    private static MethodHandle ofTwoLongs(Class<?> owner, String name, Class<?> result) {
        try {
            return MethodHandles.lookup().findStatic(owner, name, methodType(result, long.class, long.class));
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    private static boolean isLess(long a, long b) {
        return a < b;
    }

    /** Nothing, if Math's result is as near to StrictMath's as two results within an ulp of the truth must be. */
    public static String near(double result, double strict) {
        boolean isNear = Double.isFinite(strict) && strict != 0 && Math.abs(result - strict) <= 2 * Math.ulp(strict);
        return isNear || Double.compare(result, strict) == 0 ? "" : result + " is not " + strict;
    }

    /** The object, unless its text would show its identity. */
    public static Object printable(Object object) {
        return object != null && object.getClass().isArray() ? "array" : object;
    }

    /** A number whose text is the same on every JDK. */
    public static double printable(double number) {
        return Double.isFinite(number) ? Math.rint(number % 1e4 * 8) / 8 : number;
    }

    public static ByteBuffer direct(byte[] bytes) {
        return DIRECT.clear().put(bytes).flip();
    }

    /** Encrypts a range in two pieces, and decrypts the result where it lies. A counter may be about to carry. */
    public static Object[] aes(String mode, long seed, byte[] plain, int offset, int count) throws GeneralSecurityException {
        byte[] key = ByteBuffer.allocate(16 + 8 * Math.floorMod(seed, 3)).putLong(seed).putLong(~seed * 31).array();
        byte[] start = ByteBuffer.allocate(16).putLong(seed >> 8).putLong(seed | -4).array();
        var parameters = mode.startsWith("ECB") ? null
                : mode.startsWith("GCM") ? new GCMParameterSpec(128, Arrays.copyOf(start, 12 + (int) (seed & 4))) : new IvParameterSpec(start);
        Cipher cipher = Cipher.getInstance("AES/" + mode);
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "AES"), parameters);
        byte[] secret = new byte[plain.length + 32];
        int length = cipher.update(plain, offset, count / 3, secret);
        length += cipher.doFinal(plain, offset + count / 3, count - count / 3, secret, length);
        byte[] back = secret.clone();
        cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(key, "AES"), parameters);
        return new Object[] {secret, Arrays.copyOf(back, cipher.doFinal(back, 0, length, back))};
    }
}
