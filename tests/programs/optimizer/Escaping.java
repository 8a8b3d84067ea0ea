import static support.Show.fails;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Escape analysis, and the objects that deoptimization must make after all. */
public class Escaping {
    static Object kept;

    static class Pair {
        int first;
        short second;
        double third;
        Pair next;

        Pair(int first) {
            this.first = first;
        }

        synchronized void add(int amount) {
            if (amount < 0) {
                System.out.println("holds the lock: " + Thread.holdsLock(this));
            }
            first += amount;
        }

        synchronized void addTwice(int amount) {
            add(amount);
            add(100 / amount);
        }

        synchronized void step() {
            if (++first == 5) {
                grow();
            }
        }

        void grow() {
            third = third * 2 + first;
        }
    }

    // @lacks New, Store
    static int localObjectIsRemoved(int a, int count) {
        Pair pair = new Pair(a);
        for (int i = 0; i < count; i++) {
            if (i % 3 == 0) {
                pair.second += (short) pair.first;
            }
            pair.first += i;
        }
        return pair.first + pair.second;
    }

    // @has New
    static int storedObjectStays(int a) {
        Pair pair = new Pair(a);
        kept = pair;
        return pair.first;
    }

    // @lacks New
    static double nestedObjectsAreRemoved(int a, boolean publishes) {
        Pair outer = new Pair(a);
        outer.next = new Pair(a + 1);
        outer.next.third = a / 2.0;
        long[] longs = {a, -a};
        if (publishes) {
            kept = List.of(outer, longs);
        }
        return outer.next.third + longs[1];
    }

    // @lacks New, Monitor
    static int localLockIsElided(int amount) {
        Pair pair = new Pair(1);
        pair.add(amount);
        return pair.first;
    }

    // @has MonitorEnter
    static int sharedLockStays(Pair pair) {
        pair.add(1);
        return pair.first;
    }

    // @has 1 MonitorEnter
    static void nestedLockIsElided(Pair pair, int amount) {
        pair.addTwice(amount);
    }

    // @has 1 MonitorEnter, 1 MonitorExit
    static void adjacentLocksAreJoined(Pair pair, int amount) {
        pair.add(1);
        pair.add(amount);
    }

    // @has 2 MonitorEnter
    static void locksAroundACheckStayApart(Pair pair, int amount) {
        pair.add(1);
        pair.add(100 / amount);
    }

    // @lacks New, Monitor
    static double rareCallDoesNotKeepALock(int first) {
        Pair pair = new Pair(first);
        pair.step();
        return pair.third;
    }

    // @lacks New, Call
    static double smallMatrixIsRemoved(double a) {
        double[][] matrix = new double[2][2];
        matrix[1][0] = a;
        return matrix[1][0] - matrix[0][0];
    }

    // @has 4 NewArray
    // @lacks Call
    static long[][] rowsAreMadeInline(int columns) {
        return new long[3][columns];
    }

    static class Sheep implements Cloneable {
        byte age;
        volatile double weight;
        String name = "Dolly";

        Sheep older() throws CloneNotSupportedException {
            Sheep copy = (Sheep) clone();
            copy.age++;
            return copy;
        }
    }

    static class Ram extends Sheep {
        int horns = 2;
    }

    // @has 1 New
    // @lacks Call
    static Sheep cloneOfCloneIsRemoved(Sheep sheep) throws CloneNotSupportedException {
        return sheep.older().older();
    }

    static final String[] NAMES = {"a", "b", null};

    // @lacks New, Call
    static String shortCloneIsRemoved() {
        return NAMES.clone()[1];
    }

    // @lacks New, Call, RangeCheck
    static int iteratorAndLambdaAreRemoved(List<Pair> pairs, int offset) {
        IntUnaryOperator shift = value -> value + offset;
        int sum = 0;
        for (Pair pair : pairs) {
            sum += shift.applyAsInt(pair.first);
        }
        return sum;
    }

    // @lacks New
    static int mergedObjectsAreRemoved(int a, int count) {
        Pair pair = a % 2 == 0 ? new Pair(a) : new Pair(-a);
        for (int i = 0; i < count; i++) {
            if (i % 3 != 0) {
                pair = new Pair(pair.first * 3 + pair.second);
            }
            pair.second++;
            if (i == 50) {
                kept = pair;
            }
        }
        return pair.first;
    }

    // @has New
    static int objectWithTwoNamesStays(int a) {
        Pair pair = new Pair(a);
        Pair alias = a % 64 != 0 ? pair : new Pair(1);
        alias.first++;
        return pair.first;
    }

    // @has Select
    static int selectedObjectHasTwoNames(int a) {
        Pair pair = new Pair(0);
        Pair other = new Pair(0);
        Pair alias = (a & 1) == 0 ? pair : other;
        alias.second = 5;
        return pair.second;
    }

    static Integer doubled(Integer boxed) {
        return boxed * 2;
    }

    // @lacks New, Branch
    static int boxesAreRemoved(int a) {
        return doubled(doubled(a));
    }

    // @has New
    static boolean comparedBoxesStay(int a) {
        return doubled(a) == doubled(a);
    }

    // @has NewArray
    static int arrayWithVariableIndexStays(int index) {
        int[] array = {4, 5, 6};
        return array[index];
    }

    public static void main(String[] args) throws Exception {
        List<Pair> pairs = new ArrayList<>(List.of(new Pair(1), new Pair(2), new Pair(3)));
        Pair shared = new Pair(0);
        Sheep sheep = new Sheep();
        double sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += localObjectIsRemoved(i * 50, i % 8) + storedObjectStays(i) + nestedObjectsAreRemoved(i, false);
            sum += mergedObjectsAreRemoved(i, i % 8) + objectWithTwoNamesStays(i) + selectedObjectHasTwoNames(i);
            nestedLockIsElided(shared, i + 1);
            adjacentLocksAreJoined(shared, i);
            locksAroundACheckStayApart(shared, i + 1);
            sum += rareCallDoesNotKeepALock(i % 500) + smallMatrixIsRemoved(i) + rowsAreMadeInline(i % 4)[2].length;
            sheep = cloneOfCloneIsRemoved(sheep);
            sheep.weight += sheep.age;
            sum += shortCloneIsRemoved().length();
            sum += localLockIsElided(i) + sharedLockStays(pairs.get(0)) + iteratorAndLambdaAreRemoved(pairs, i);
            sum += arrayWithVariableIndexStays(i % 3) + boxesAreRemoved(i - 500) + (comparedBoxesStay(i - 500) ? 1 : 0);
        }
        System.out.println(sum);
        System.out.println(nestedObjectsAreRemoved(41, true));
        Pair outer = (Pair) ((List<?>) kept).get(0);
        long[] longs = (long[]) ((List<?>) kept).get(1);
        System.out.println(outer.first + " " + outer.next.first + " " + outer.next.third + " " + longs[1]);
        System.out.println(mergedObjectsAreRemoved(7, 60) + " " + ((Pair) kept).first + " " + ((Pair) kept).second);
        System.out.println(localLockIsElided(-5));
        fails("within a nested lock", () -> nestedLockIsElided(shared, -1));
        fails("between nested locks", () -> nestedLockIsElided(shared, 0));
        fails("within joined locks", () -> adjacentLocksAreJoined(shared, -1));
        fails("between locks", () -> locksAroundACheckStayApart(shared, 0));
        System.out.println(shared.first + " " + Thread.holdsLock(shared));
        System.out.println(sheep.name + " " + sheep.age + " " + sheep.weight);
        Sheep ram = (Sheep) Class.forName("Escaping$Ram").getDeclaredConstructor().newInstance();
        System.out.println(((Ram) cloneOfCloneIsRemoved(ram)).horns);
        fails("negative columns", () -> rowsAreMadeInline(-2));
        pairs.add(1, null);
        try {
            iteratorAndLambdaAreRemoved(pairs, 0);
        } catch (NullPointerException e) {
            System.out.println(e.getStackTrace()[0].getMethodName());
        }
    }
}
