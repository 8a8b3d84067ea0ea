import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/** Intrinsics, and inlining through method handles. */
public class Expanding {
    static final MethodHandle TWICE;
    static final VarHandle COUNT;
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 77));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    static final MethodHandle GUARDED;
    static final MethodHandle EVEN;
    static MethodHandle varying;

    int count;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType type = MethodType.methodType(int.class, int.class, int.class);
            TWICE = MethodHandles.insertArguments(lookup.findStatic(Integer.class, "rotateLeft", type), 1, 1);
            COUNT = lookup.findVarHandle(Expanding.class, "count", int.class);
            varying = TWICE;
            MethodType unary = MethodType.methodType(int.class, int.class);
            MethodHandle test = lookup.findStatic(Expanding.class, "isSmall", unary.changeReturnType(boolean.class));
            MethodHandle count = lookup.findStatic(Integer.class, "bitCount", unary);
            GUARDED = MethodHandles.guardWithTest(test, TWICE, count);
            EVEN = MethodHandles.guardWithTest(test, TWICE, count);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    // @has RotateLeft
    // @lacks Call
    static int constantHandleIsInlined(int a) throws Throwable {
        return (int) TWICE.invokeExact(a);
    }

    // @has Indirect
    // @lacks RotateLeft
    static int varyingHandleIsCalled(int a) throws Throwable {
        return (int) varying.invokeExact(a);
    }

    static boolean isSmall(int a) {
        return (a & 1 << 20) == 0;
    }

    // @has RotateLeft
    // @lacks BitCount, Call
    static int unusedFallbackIsLeftOut(int a) throws Throwable {
        return (int) GUARDED.invokeExact(a);
    }

    // @has RotateLeft, BitCount
    static int usedFallbackStays(int a) throws Throwable {
        return (int) EVEN.invokeExact(a << 20);
    }

    // @lacks Call, Load
    static int callSiteIsConstant() throws Throwable {
        return (int) CURRENT.invokeExact();
    }

    // @has 1 Add.ordered
    // @lacks Call
    static int variableHandleIsOneInstruction(Expanding holder) {
        return (int) COUNT.getAndAdd(holder, 3);
    }

    // @has 1 Add.ordered
    // @lacks Call
    static long atomicIsOneInstruction(AtomicLong total) {
        return total.incrementAndGet();
    }

    // @has BitCount, Sqrt, Max
    // @lacks Call
    static double arithmeticIsInstructions(int a) {
        return Math.sqrt(Math.max(Long.bitCount(a), 2));
    }

    // @has array_copy, fill([II)V
    // @lacks Direct
    static int loopsAreLeaves(int[] ints, int a) {
        Arrays.fill(ints, a);
        System.arraycopy(ints, 0, ints, 1, a & 3);
        return ints.clone()[1];
    }

    // @has write_decimal, NewArray
    static String concatenationIsInline(String name, int a) {
        return name + "=" + a;
    }

    // @lacks Call, Load
    static boolean constantClassIsAsked() {
        return Runnable.class.isInterface() && Number.class.isAssignableFrom(Long.class);
    }

    // @lacks ClassAddress
    static boolean classOfObjectNeedsNoMirror(Class<?> type, Object object) {
        return type.isAssignableFrom(object.getClass());
    }

    // @has length_of_any
    static int anyArrayIsAsked(Object object) {
        int kinds = (object instanceof Object[] ? 1 : 0) + (object instanceof Number[] ? 2 : 0);
        kinds += object instanceof Object[][] ? 4 : 0;
        return object.getClass().isArray() || object == "" ? kinds + 8 * java.lang.reflect.Array.getLength(object) : kinds;
    }

    // @has remainder
    static long remaindersAreExact(double a, double b) {
        return Double.doubleToLongBits(a % b) + Float.floatToIntBits((float) a % (float) b);
    }

    static long askArraysAndDivide() {
        Object[] all = {7, new int[1], new int[2][], new Long[3], new Number[4][], new Runnable[5], new Object[6], "a"};
        double[] edges = {0, -0.0, 1, -3, 0.1, 0.3, Double.MIN_VALUE, Double.MAX_VALUE, 0x1p52, 1 / 0.0, Double.NaN};
        java.util.Random random = new java.util.Random(1);
        long digest = 0;
        for (int i = 0; i < 20_000; i++) {
            double b = Math.scalb(random.nextGaussian(), i % 2 == 0 ? 0 : random.nextInt(2100) - 1080);
            double multiple = b * (random.nextLong() >> 8 + random.nextInt(56));
            digest = 31 * digest + anyArrayIsAsked(all[i % all.length]) + remaindersAreExact(multiple, b);
            digest += remaindersAreExact(Math.nextDown(multiple), b) + remaindersAreExact(edges[i % 11], edges[i / 11 % 11]);
        }
        return digest;
    }

    public static void main(String[] args) throws Throwable {
        Expanding holder = new Expanding();
        AtomicLong total = new AtomicLong();
        double sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += constantHandleIsInlined(i) + varyingHandleIsCalled(i) + callSiteIsConstant();
            sum += variableHandleIsOneInstruction(holder) + atomicIsOneInstruction(total) + arithmeticIsInstructions(i);
            sum += unusedFallbackIsLeftOut(i) + usedFallbackStays(i);
            sum += concatenationIsInline("a", i - 99).hashCode();
            sum += classOfObjectNeedsNoMirror(i % 2 == 0 ? Number.class : Comparable.class, i % 3 == 0 ? total : "a") ? 1 : 0;
            sum += loopsAreLeaves(new int[5], i) + (constantClassIsAsked() ? 1 : 0);
        }
        System.out.println(askArraysAndDivide());
        support.Show.fails("no array", () -> anyArrayIsAsked(""));
        SITE.setTarget(MethodHandles.constant(int.class, 78));
        System.out.println(sum + " " + callSiteIsConstant() + " " + unusedFallbackIsLeftOut(-1));
        System.out.println(concatenationIsInline(null, 1) + concatenationIsInline("\u0100", 2).hashCode());
        try {
            loopsAreLeaves(new int[2], 3);
        } catch (ArrayIndexOutOfBoundsException expected) {
            System.out.println(expected.getMessage());
        }
    }
}
