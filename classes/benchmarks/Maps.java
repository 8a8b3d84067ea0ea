package benchmarks;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The library's maps, with boxed, string and record keys. */
public class Maps {
    record Cell(int x, int y) {}

    static final String[] WORDS = new String[5000];

    static {
        for (int i = 0; i < WORDS.length; i++) WORDS[i] = Integer.toString(i * 7919, 36);
    }

    static long round() {
        Map<Integer, Integer> numbers = new HashMap<>();
        Map<String, int[]> words = new HashMap<>();
        Map<Cell, Cell> cells = new HashMap<>();
        TreeMap<Integer, Integer> sorted = new TreeMap<>();
        long sum = 0;
        int seed = 1;
        for (int i = 0; i < 100_000; i++) {
            seed = seed * 1_103_515_245 + 12_345;
            int key = seed >>> 16;
            numbers.merge(key, 1, Integer::sum);
            words.computeIfAbsent(WORDS[key % WORDS.length], word -> new int[1])[0]++;
            Cell cell = new Cell(key & 31, key >>> 9);
            if (cells.remove(cell) == null) cells.put(cell, cell);
            if ((i & 3) == 0) sorted.put(key & 4095, i);
        }
        for (Map.Entry<Integer, Integer> entry : numbers.entrySet()) sum += (long) entry.getKey() * entry.getValue();
        return sum + words.get(WORDS[9])[0] + cells.size() + sorted.ceilingEntry(2000).getValue();
    }

    public static void main(String[] args) {
        Rounds.run(args, 3274676833L, Maps::round);
    }
}
