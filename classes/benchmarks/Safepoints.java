package benchmarks;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Repeats one long operation while another thread asks for pauses. {@code -Xlog:safepoint} says how long each waited.
 * The arguments are the operation, its megabytes and the seconds to run; with none, it lists the operations.
 */
public class Safepoints {
    private static final int SMALL = 64;
    private static final int WARM_UP_CALLS = 20_000;
    /** Just under the size at which HotSpot stops compiling. */
    private static final int HUGE_METHOD_BYTES = 7900;

    private static volatile int rounds;
    private static volatile Object result;

    private static long sum(int[] numbers) {
        long sum = 0;
        for (int number : numbers) sum = sum * 3 + number;
        return sum;
    }

    private static long nested(int size) {
        long sum = 0;
        for (int outer = 0; outer < size / 64; outer++) {
            for (int inner = 0; inner < 64; inner++) sum ^= sum * inner + outer;
        }
        return sum;
    }

    private static int recurse(int depth) {
        return depth == 0 ? 1 : recurse(depth - 1) + recurse(depth - 1);
    }

    /** A class whose {@code static int run(int)} is a long chain of multiplications and branches. */
    private static byte[] hugeClass() throws IOException {
        // iload_0, bipush 31, imul, istore_0, iload_0, ifge +6, iinc 0 1
        byte[] step = {0x1a, 0x10, 31, 0x68, 0x3b, 0x1a, (byte) 0x9c, 0, 6, (byte) 0x84, 0, 1};
        int steps = HUGE_METHOD_BYTES / step.length;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        out.writeInt(49); // A version that needs no stack maps
        out.writeShort(8);
        for (String text : new String[] {"benchmarks/Huge", "java/lang/Object", "run", "(I)I", "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        // Flags, this, super, no interfaces or fields, and one public static method with one attribute
        for (int word : new int[] {0x21, 6, 7, 0, 0, 1, 9, 3, 4, 1, 5}) out.writeShort(word);
        out.writeInt(steps * step.length + 14);
        out.writeInt(2 << 16 | 1); // The stack's depth and the number of locals
        out.writeInt(steps * step.length + 2);
        for (int count = 0; count < steps; count++) out.write(step);
        out.write(new byte[] {0x1a, (byte) 0xac, 0, 0, 0, 0, 0, 0});
        return bytes.toByteArray();
    }

    private static Object compileHugeMethod() throws Exception {
        MethodHandles.Lookup huge = MethodHandles.lookup().defineHiddenClass(hugeClass(), true);
        MethodHandle run = huge.findStatic(huge.lookupClass(), "run", MethodType.methodType(int.class, int.class));
        int value = 1;
        try {
            for (int call = 0; call < 5 * WARM_UP_CALLS; call++) value += (int) run.invokeExact(value);
        } catch (Throwable unexpected) {
            throw new AssertionError(unexpected);
        }
        return value;
    }

    private static Map<String, LongOperations.Operation> operations() {
        Map<String, LongOperations.Operation> all = LongOperations.all();
        all.put("allocate", size -> () -> new byte[size]);
        all.put("allocate-references", size -> () -> new Object[size / 4]);
        all.put("allocate-rows", size -> () -> new long[64][size / 512]);
        all.put("loop", size -> {
            int[] numbers = new int[size / 4];
            return () -> sum(numbers);
        });
        all.put("nested-loops", size -> () -> nested(size));
        all.put("recursion", size -> () -> recurse(28 - Integer.numberOfLeadingZeros(size)));
        all.put("huge-method", size -> size == SMALL ? () -> null : Safepoints::compileHugeMethod);
        return all;
    }

    private static void repeat(Callable<?> call) {
        try {
            for (;; rounds++) result = call.call();
        } catch (Throwable thrown) {
            thrown.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            operations().keySet().forEach(System.out::println);
            return;
        }
        LongOperations.Operation operation = operations().get(args[0]);
        long nanos = (long) (Double.parseDouble(args[2]) * 1e9);
        Callable<?> small = operation.on(SMALL);
        for (long call = 0, start = System.nanoTime(); call < WARM_UP_CALLS && System.nanoTime() - start < nanos; call++) {
            result = small.call();
        }
        Callable<?> large = operation.on(Integer.parseInt(args[1]) << 20);
        Thread worker = new Thread(() -> repeat(large));
        worker.start();
        // If a call is slow, wait some more for it to go through all its stages.
        for (long start = System.nanoTime(); System.nanoTime() - start < (rounds < 2 ? 4 : 1) * nanos; Thread.sleep(2)) {
            Thread.getAllStackTraces();
        }
        System.out.println(rounds + " rounds");
        Runtime.getRuntime().halt(0);
    }
}
