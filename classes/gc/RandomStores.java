package gc;

import java.util.SplittableRandom;

/** Stores into old arrays at random: a new object one time in eight, else an old one. Arguments: slots, stores. */
public class RandomStores {
    private static final int ROW = 10_000;

    record Box(long value) {}

    public static void main(String[] args) {
        int rows = Integer.parseInt(args[0]) / ROW, stores = Integer.parseInt(args[1]);
        Box[] old = new Box[ROW];
        for (int i = 0; i < ROW; i++) old[i] = new Box(i);
        Box[][] table = new Box[rows][];
        for (int i = 0; i < rows; i++) table[i] = old.clone();
        System.gc();

        SplittableRandom random = new SplittableRandom(1);
        long[][] scratch = new long[8][];
        for (int i = 0; i < stores; i++) {
            table[random.nextInt(rows)][random.nextInt(ROW)] = i % 8 == 0 ? new Box(i) : old[i % ROW];
            scratch[i % 8] = new long[4];
        }
        long sum = 0;
        for (Box[] row : table) for (Box box : row) sum += box.value;
        System.out.println(sum);
    }
}
