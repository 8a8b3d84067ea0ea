// Four threads allocate 20 GB between them in a 64 MB heap, while 20 MB stay alive.
// @options -Xmx64m
// @skip xint xcomp deopt stress moving: once is long enough
package gc;

import static support.Show.show;

import support.Await;

public class TwentyGigabytes {
    static final int THREADS = 4;
    /** An array of this length takes 1 kB. */
    static final int LENGTH = 126;

    public static void main(String[] args) throws Exception {
        long[] sums = new long[THREADS];
        Await.together(THREADS, index -> {
            long[][] alive = new long[20 * 1024 / THREADS][], recent = new long[16][];
            for (int i = 0; i < 20 * 1024 * 1024 / THREADS; i++) {
                long[] block = recent[i & 15] = new long[LENGTH];
                block[LENGTH - 1] = i;
                if (i < alive.length || i % 257 == 0) alive[i % alive.length] = block;
            }
            for (long[] block : alive) sums[index] += block[LENGTH - 1];
        });
        show("sums", sums);
    }
}
