package jit;

/** Values survive each way into and out of compiled code: calls, rare calls, exceptions and deoptimization. */
public class Crossings {
    static final int ROUNDS = 30_000;
    /** Calls this far apart keep the caller's values in registers. */
    static final int RARELY = 200;

    record Box(long value) {}

    interface Shape {
        int sides();

        default long weight(double scale) {
            return (long) (sides() * scale);
        }
    }

    static class Base {
        int bonus() {
            return 1;
        }
    }

    static class Late extends Base {
        @Override
        int bonus() {
            return 1000;
        }
    }

    static Base current = new Base();
    static Object garbage;

    public static void main(String[] arguments) {
        System.out.println("many arguments: " + manyArguments());
        System.out.println("rare calls: " + aroundRareCalls(-1) + " " + aroundRareCalls(-1));
        System.out.println("a new class in a rare call: " + aroundRareCalls(ROUNDS - RARELY));
        System.out.println("thrown from a rare call: " + throwsFromRareCalls());
        System.out.println("many receivers: " + manyReceivers());
        System.out.println("a copy is not repeated: " + copiesOnce());
        System.out.println("subtypes: " + subtypes());
        System.out.println("locks to the end of the stack: " + overflowsWithLocks());
    }

    /** Recursive, so that it is called and not only inlined. */
    static double mix(int depth, int a, long b, float c, double d, Box e, byte f, float g, Box h, double i, char j) {
        double sum = a + b + c + d + e.value + f + g + h.value + i + j;
        return depth == 0 ? sum : sum + mix(depth - 1, j, a, g, i, h, f, c, new Box(b), d, (char) a);
    }

    static double manyArguments() {
        double sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            sum += mix(i % 5, i, -3L * i, i / 4f, i / 8d, new Box(i), (byte) i, -1.5f, new Box(~i), 0.25, (char) i);
        }
        return sum;
    }

    static Box disturb(int depth, int round, double scale, Box kept, int changeAt) {
        if (depth > 0) {
            return disturb(depth - 1, round, scale, kept, changeAt);
        }
        garbage = new byte[200_000];
        if (round == changeAt) {
            current = makeLate();
        }
        return new Box(kept.value + (long) (round * scale));
    }

    static Base makeLate() {
        try {
            return Class.forName("jit.Crossings$Late").asSubclass(Base.class).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    static long aroundRareCalls(int changeAt) {
        Box first = new Box(3);
        Box latest = new Box(4);
        double real = 0.5;
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            if (i % RARELY == 0) {
                latest = disturb(8, i, real, first, changeAt);
            }
            real += 0.125;
            sum += first.value + latest.value + current.bonus();
        }
        return sum + (long) real;
    }

    static int refuse(int depth, int round) {
        if (depth > 0) {
            return refuse(depth - 1, round) + 1;
        }
        if (round >= ROUNDS / 2 && round % (3 * RARELY) == 0) {
            throw new IllegalStateException();
        }
        return round;
    }

    static int step(int round) {
        return (round % RARELY == 0 ? refuse(8, round) : 0) + 1;
    }

    static long throwsFromRareCalls() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            try {
                sum += step(i);
            } catch (IllegalStateException expected) {
                sum += 1_000_000_000L;
            }
        }
        return sum;
    }

    static long manyReceivers() {
        Shape[] shapes = {() -> 3, () -> 4, () -> 5, () -> 6, () -> 7};
        long sum = 0;
        for (int i = 0; i < 4 * ROUNDS; i++) {
            // The last receiver's table is still empty when compiled code first meets it.
            sum += shapes[i % (i < 3 * ROUNDS ? 4 : 5)].weight(1.5);
        }
        return sum;
    }

    static int shift(int[] values, int round) {
        System.arraycopy(values, 1, values, 0, values.length - 1);
        return round == ROUNDS - 1 ? -values[0] : values[0];
    }

    static long copiesOnce() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            sum += shift(new int[] {1, 20, 300, 4000}, i);
        }
        return sum;
    }

    /** Too many classes meet here for a guess, and most targets have no place in a display. */
    static long subtypes() {
        Object[] values = {"", 1, new Object(), new int[0], new int[0][], new String[0], new String[0][],
            new Comparable<?>[0], new CharSequence[0][], new Object[0], new Shape[0], (Shape) () -> 3};
        Class<?>[] targets = {Comparable.class, Comparable[].class, Cloneable.class, Cloneable[].class, Shape.class,
            CharSequence[][].class, Object[].class, Number.class, int[].class, Shape[].class, String.class};
        long digest = 0;
        for (int i = 0; i < ROUNDS; i++) {
            Object value = values[i % values.length];
            digest = 31 * digest + (targets[i % targets.length].isInstance(value) ? 1 : 0);
            digest += (value instanceof Comparable<?>[] ? 2 : 0) + (value instanceof Cloneable[] ? 4 : 0);
        }
        return digest;
    }

    static int descend(Object a, Object b, Object c, int depth) {
        synchronized (a) {
            synchronized (b) {
                synchronized (c) {
                    return depth == 0 ? 0 : descend(b, c, a, depth - 1) + 1;
                }
            }
        }
    }

    static boolean overflowsWithLocks() {
        Object[] locks = {new Object(), new Object(), new Object()};
        for (int i = 0; i < ROUNDS / 10; i++) {
            descend(locks[0], locks[1], locks[2], 10);
        }
        try {
            return descend(locks[0], locks[1], locks[2], -1) < 0;
        } catch (StackOverflowError expected) {
            return !Thread.holdsLock(locks[0]) && !Thread.holdsLock(locks[1]) && !Thread.holdsLock(locks[2]);
        }
    }
}
