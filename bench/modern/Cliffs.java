import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Small kernels of the kinds that a compiler can be many times slower on. Arguments choose some by name. */
public class Cliffs {
    static final int N = 1024;
    static int[] ints = new Random(1).ints(N, -1000, 1000).toArray(), zeros = new int[N], intsOut = new int[N];
    static long[] longs = new Random(2).longs(N).toArray(), longsOut = new long[N];
    static double[] doubles = new Random(3).doubles(N, -99, 99).toArray(), doublesOut = new double[N];
    static byte[] bytes = new byte[N], sameBytes = new byte[N], sealed = new byte[N + 16];
    static Object[] objects = IntStream.range(0, 16).boxed().toArray(), objectsOut = new Object[16], nulls = new Object[N];
    static List<Integer> boxes = Arrays.stream(ints).boxed().toList();
    static String wideText = "\u0394".repeat(N) + "\u03a9";
    static ByteBuffer heapBuffer = ByteBuffer.allocate(4 * N), directBuffer = ByteBuffer.allocateDirect(4 * N);
    static BigInteger modulus = new BigInteger(1024, new Random(4)).setBit(0).setBit(1023), base = modulus.shiftRight(3);
    static Object kept;
    static long nonce;
    int counter;

    record Point(int x, int y) {}

    interface Shape {
        int area();
    }

    record Square(int side) implements Shape {
        public int area() { return side * side; }
    }

    record Oblong(int side) implements Shape {
        public int area() { return side * 2; }
    }

    record Line(int side) implements Shape {
        public int area() { return 0; }
    }

    static Shape[] shapes = IntStream.range(0, N).mapToObj(i -> i % 3 == 0 ? new Square(i) : i % 3 == 1 ? new Oblong(i) : new Line(i)).toArray(Shape[]::new);

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    long countInField() {
        counter = 0;
        for (int i = 0; i < ints.length; i++) counter += ints[i];
        return counter;
    }

    static long fill(ByteBuffer buffer) {
        buffer.clear();
        for (int i = 0; i < N; i++) buffer.putInt(i);
        return buffer.getInt(40);
    }

    static void addStreams(Map<String, Kernels.Kernel> all) {
        all.put("stream-sum", () -> boxes.stream().mapToInt(it -> it).sum());
        all.put("stream-reduce", () -> boxes.stream().map(it -> it * 3).reduce(0, Integer::sum));
        all.put("stream-filter", () -> boxes.stream().filter(it -> it > 0).count());
        all.put("stream-limit", () -> IntStream.iterate(0, it -> it + 3).limit(N).sum());
        all.put("stream-sorted", () -> boxes.stream().sorted().findFirst().orElseThrow());
        all.put("three-receivers", () -> {
            long sum = 0;
            for (Shape shape : shapes) sum += shape.area();
            return sum;
        });
    }

    static void addAllocation(Map<String, Kernels.Kernel> all) {
        all.put("rare-escape", () -> {
            long sum = 0;
            for (int value : ints) {
                Point point = new Point(value, 1);
                if (value > 990) kept = point;
                sum += point.x + point.y;
            }
            return sum;
        });
        all.put("unused-array", () -> {
            long sum = 0;
            for (int value : ints) sum += new int[100 + (value & 7)].length;
            return sum;
        });
        all.put("builder-chain", () -> {
            long sum = 0;
            for (int i = 0; i < 100; i++) sum += new StringBuilder().append("key").append(ints[i]).append('=').append("value").toString().length();
            return sum;
        });
    }

    static void addExceptions(Map<String, Kernels.Kernel> all) {
        all.put("caught-division", () -> {
            long sum = 0;
            for (int i = 0; i < 100; i++) {
                try {
                    sum += i / zeros[i];
                } catch (ArithmeticException zero) {
                    sum++;
                }
            }
            return sum;
        });
        all.put("caught-null", () -> {
            long sum = 0;
            for (int i = 0; i < 100; i++) {
                try {
                    sum += nulls[i].hashCode();
                } catch (NullPointerException absent) {
                    sum++;
                }
            }
            return sum;
        });
    }

    static void addLoops(Map<String, Kernels.Kernel> all) {
        all.put("field-counter", new Cliffs()::countInField);
        all.put("empty-loop", () -> {
            int i = 0;
            while (i < ints.length) i++;
            return i;
        });
        all.put("long-counter", () -> {
            long sum = 0;
            for (long i = 0, end = ints.length; i < end; i++) sum += i * i;
            return sum;
        });
        all.put("heap-buffer", () -> fill(heapBuffer));
        all.put("direct-buffer", () -> fill(directBuffer));
        all.put("negative-remainder", () -> {
            long sum = 0;
            for (int value : ints) sum += value % -8;
            return sum;
        });
        all.put("recursion", () -> fibonacci(15 + zeros[0]));
        all.put("rotate", () -> {
            for (int i = 0; i < N; i++) intsOut[i] = Integer.rotateLeft(ints[i], 7);
            return intsOut[9];
        });
        all.put("floor", () -> {
            for (int i = 0; i < N; i++) doublesOut[i] = Math.floor(doubles[i]) + Math.rint(doubles[i]);
            return (long) doublesOut[9];
        });
        all.put("signum", () -> {
            for (int i = 0; i < N; i++) doublesOut[i] = Math.signum(doubles[i]);
            return (long) doublesOut[9];
        });
        all.put("long-maximum", () -> {
            for (int i = 0; i < N; i++) longsOut[i] = Math.max(longs[i], 5);
            return longsOut[9];
        });
        all.put("mixed-sizes", () -> {
            for (int i = 0; i < N; i++) intsOut[i] = ints[i] + bytes[i];
            return intsOut[9];
        });
    }

    static void addLibrary(Map<String, Kernels.Kernel> all) throws Exception {
        all.put("short-copy", () -> {
            for (int i = 0; i < 100; i++) System.arraycopy(ints, i, intsOut, 3, 1 + (i & 7));
            return intsOut[3];
        });
        all.put("short-reference-copy", () -> {
            for (int i = 0; i < 100; i++) System.arraycopy(objects, i & 3, objectsOut, 3, 1 + (i & 7));
            return (Integer) objectsOut[3];
        });
        all.put("mismatch", () -> Arrays.mismatch(bytes, sameBytes));
        all.put("equals", () -> Arrays.equals(bytes, sameBytes) ? 1 : 0);
        all.put("fill", () -> {
            Arrays.fill(intsOut, 7);
            return intsOut[9];
        });
        all.put("wide-search", () -> wideText.indexOf('\u03a9'));
        all.put("modular-power", () -> base.modPow(base, modulus).intValue());
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding"), chacha = Cipher.getInstance("ChaCha20");
        all.put("aes-gcm", () -> {
            gcm.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes, 0, 16, "AES"), new GCMParameterSpec(128, nextNonce()));
            return gcm.doFinal(bytes, 0, N, sealed);
        });
        all.put("chacha20", () -> {
            chacha.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes, 0, 32, "ChaCha20"), new ChaCha20ParameterSpec(nextNonce(), 0));
            return chacha.doFinal(bytes, 0, N, sealed);
        });
    }

    static byte[] nextNonce() {
        return ByteBuffer.allocate(12).putLong(++nonce).array();
    }

    public static void main(String[] args) throws Throwable {
        Map<String, Kernels.Kernel> all = new HashMap<>();
        addStreams(all);
        addAllocation(all);
        addExceptions(all);
        addLoops(all);
        addLibrary(all);
        if (args.length > 0) all.keySet().retainAll(List.of(args));
        Kernels.time(1, all);
    }
}
