// Lists, sets, maps and queues, driven at random, and the exceptions that they throw.
package library;

import static support.Show.attempt;
import static support.Show.fails;
import static support.Show.show;

import java.util.*;
import java.util.concurrent.*;

public class Containers {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    /** So many of these collide that hash maps turn their buckets into trees. */
    record Clash(int value) implements Comparable<Clash> {
        @Override public int hashCode() { return value & 7; }
        @Override public boolean equals(Object other) { return other instanceof Clash clash && clash.value == value; }
        @Override public int compareTo(Clash other) { return Integer.compare(value, other.value); }
    }

    static int exercise(Collection<Integer> collection) {
        Random random = new Random(1);
        for (int step = 0; step < 3000; step++) {
            Integer value = random.nextInt(300);
            if (step % 500 == 499) collection.removeIf(element -> element % 7 == value % 7);
            else if (random.nextInt(3) == 0) collection.remove(value);
            else collection.add(value);
        }
        return Arrays.hashCode(collection.toArray(new Integer[0]));
    }

    static int exercise(Map<Clash, Integer> map) {
        Random random = new Random(2);
        for (int step = 0; step < 3000; step++) {
            Clash key = new Clash(random.nextInt(400));
            switch (random.nextInt(4)) {
                case 0 -> map.remove(key);
                case 1 -> map.computeIfPresent(key, (unused, value) -> value % 5 == 0 ? null : value + 1);
                default -> map.merge(key, step, Integer::sum);
            }
        }
        return new TreeMap<>(map).toString().hashCode();
    }

    public static void main(String[] args) {
        for (Collection<Integer> collection : List.<Collection<Integer>>of(new ArrayList<>(), new LinkedList<>(),
                new Vector<>(), new ArrayDeque<>(), new PriorityQueue<>(), new HashSet<>(), new LinkedHashSet<>(),
                new TreeSet<>(), new CopyOnWriteArrayList<>(), new ConcurrentLinkedDeque<>(), new LinkedTransferQueue<>())) {
            show(collection.getClass().getSimpleName(), exercise(collection));
        }
        for (Map<Clash, Integer> map : List.<Map<Clash, Integer>>of(new HashMap<>(), new Hashtable<>(), new TreeMap<>(),
                new LinkedHashMap<>(4, 0.5f, true), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>())) {
            show(map.getClass().getSimpleName(), exercise(map));
        }
        show("enums", EnumSet.complementOf(EnumSet.of(Suit.HEARTS)) + " " + new EnumMap<>(Map.of(Suit.SPADES, 1)));

        Map<Object, Integer> identities = new IdentityHashMap<>();
        List<Object> keys = new ArrayList<>();
        for (int i = 0; i < 5000; i++) {
            keys.add(new int[i % 9]);
            identities.put(keys.get(i), i);
        }
        System.gc();
        show("identities survive moving", keys.stream().mapToInt(identities::get).sum());

        Random random = new Random(3);
        double[] reals = random.doubles(20_000, -5, 5).toArray();
        reals[0] = Double.NaN;
        reals[1] = -0.0;
        reals[2] = 0.0;
        Arrays.parallelSort(reals);
        long[] longs = random.longs(20_000).toArray();
        Arrays.sort(longs);
        show("sorted", Arrays.hashCode(reals) + " " + Arrays.hashCode(longs) + " " + Arrays.binarySearch(reals, 0.0));
        BitSet bits = BitSet.valueOf(Arrays.copyOf(longs, 50));
        bits.flip(100, 2000);
        show("bits", bits.cardinality() + " " + bits.nextClearBit(777) + " " + bits.previousSetBit(3000));

        List<Integer> list = new ArrayList<>(List.of(1, 2, 3));
        fails("changed while iterating", () -> list.forEach(list::add));
        attempt("index", () -> list.get(99));
        fails("immutable", () -> List.of(1).add(2));
        attempt("duplicate", () -> Set.of(1, 2, 1));
        attempt("not comparable", () -> new TreeSet<>(List.of(new Object(), new Object())));
        attempt("wrong array", () -> list.toArray(new String[0]));
        attempt("empty", () -> new ArrayDeque<>().element());
    }
}
