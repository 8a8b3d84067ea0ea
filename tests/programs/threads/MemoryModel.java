// What threads may see of one another's writes: volatile order, final fields, whole longs and neighbouring bytes.
package threads;

import static support.Show.show;

import java.util.concurrent.atomic.AtomicInteger;
import support.Await;

public class MemoryModel {
    static final int ROUNDS = 200_000;

    static final class Flags {
        volatile boolean first, second;
        boolean firstSaw, secondSaw;
    }

    static final class Frozen {
        final int[] values;

        Frozen(int value) {
            values = new int[] {value, -value};
        }
    }

    static Frozen published = new Frozen(1);
    static volatile long wide;
    static volatile boolean ready;
    static int payload;

    /** A volatile store is never overtaken by a later volatile load, so one of the two threads sees the other. */
    static int bothMissed() throws InterruptedException {
        Flags[] all = new Flags[ROUNDS / 2];
        for (int i = 0; i < all.length; i++) all[i] = new Flags();
        Await.together(2, index -> {
            for (Flags flags : all) {
                if (index == 0) {
                    flags.first = true;
                    flags.firstSaw = flags.second;
                } else {
                    flags.second = true;
                    flags.secondSaw = flags.first;
                }
            }
        });
        int missed = 0;
        for (Flags flags : all) missed += flags.firstSaw || flags.secondSaw ? 0 : 1;
        return missed;
    }

    public static void main(String[] args) throws Exception {
        show("both missed", bothMissed());

        AtomicInteger torn = new AtomicInteger();
        byte[] neighbours = new byte[4];
        Await.together(4, index -> {
            for (int i = 1; i <= ROUNDS; i++) {
                neighbours[index]++;
                if (index % 2 == 0) {
                    published = new Frozen(i);
                    wide = i * 0x1_0000_0001L;
                } else {
                    int[] values = published.values;
                    long seen = wide;
                    if (values[0] == 0 || values[0] != -values[1] || (int) seen != seen >> 32) torn.incrementAndGet();
                }
            }
        });
        show("torn", torn);
        show("neighbours", neighbours);

        Thread reader = Await.start("reader", () -> {
            long spins = 0;
            while (!ready) spins++;
            show("payload", spins >= 0 ? payload : 0);
        });
        Thread.sleep(100);
        System.gc();
        payload = 42;
        ready = true;
        reader.join();
    }
}
