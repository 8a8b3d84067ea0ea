// JNI functions on arguments that libraries do pass, though the specification frowns on some.
package jni;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;

public class Corners {
    static class Silent extends Exception {
        Silent() {}
    }

    static native String decode(byte[] text);

    /** Through every way of reading a string, and of making one. */
    static native String[] copies(String text);

    static native long[] copies(long[] numbers);

    static native Class<?> find(String name);

    static native void throwNew(Class<?> type, byte[] message);

    static native ByteBuffer buffer(long capacity);

    static native Object[] filled(int length, Object element);

    static native void cleanUpWhilePending(Runnable thrower, int[] numbers);

    static native String region(String text, int start, int count);

    static String units(String text) {
        return Arrays.toString(text.chars().mapToObj(Integer::toHexString).toArray());
    }

    public static void main(String[] args) {
        System.loadLibrary("Corners");
        for (String hex : new String[] {"", "c080", "61c3a962", "eda0bdedb880", "61e962", "c3", "c341e282ac", "ff41c3a9", "c181"}) {
            attempt("decode " + hex, () -> units(decode(HexFormat.of().parseHex(hex + "00"))));
        }
        for (String part : new String[] {"", "ascii", "caf\u00e9\0", "\u20ac\ud83d x"}) {
            for (String text : new String[] {part, part.repeat(70_000)}) {
                show("copies of " + text.length(), Arrays.stream(copies(text)).map(text::equals).toList());
            }
        }
        long[] numbers = new long[100_000];
        Arrays.setAll(numbers, i -> i * 31L);
        show("long regions", Arrays.hashCode(copies(numbers)) + " " + Arrays.hashCode(numbers));
        show("filled", Arrays.stream(filled(100_000, "e")).filter("e"::equals).count());
        for (int[] range : new int[][] {{0, 0}, {3, 0}, {1, 2}, {4, 0}, {1, 3}, {0, -1}, {1, Integer.MAX_VALUE}}) {
            attempt("region " + Arrays.toString(range), () -> units(region("a\u20acc", range[0], range[1])));
        }
        for (String name : new String[] {"[I", "[[Ljava/lang/String;", "Ljava/lang/String;", "java.lang.String", "", "I", "[V", "[Lno/Such;"}) {
            attempt("find " + name, () -> find(name));
        }
        attempt("no message", () -> { throwNew(Silent.class, null); return null; });
        failsWith("no such constructor", () -> throwNew(Silent.class, new byte[] {'m', 0}));
        attempt("message", () -> { throwNew(Error.class, "caf\u00e9\0".getBytes(StandardCharsets.UTF_8)); return null; });
        attempt("empty buffer", () -> buffer(0));
        failsWith("negative buffer", () -> buffer(-1));
        int[] small = {1};
        attempt("pending", () -> { cleanUpWhilePending(() -> Integer.parseInt("x"), small); return null; });
        show("released while pending", small);
    }
}
