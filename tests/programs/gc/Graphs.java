// Threads rewire long-lived graphs of objects of every size while they are collected; long chains need no deep stack.
// @options -Xmx96m
// @stress-every 16m
package gc;

import static support.Show.show;

import java.util.SplittableRandom;
import support.Await;
import support.Table;

public class Graphs {
    static final class Node {
        final long id;
        final Node[] edges;
        final byte[] ballast;
        int hash;

        Node(long id, int degree, int size) {
            this.id = id;
            edges = new Node[degree];
            ballast = new byte[size];
            ballast[size - 1] = (byte) id;
        }

        long check() {
            if (ballast[ballast.length - 1] != (byte) id || hash != 0 && hash != hashCode()) throw new AssertionError(id);
            return id;
        }
    }

    static long rewire(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Node[] roots = new Node[8000];
        for (int i = 0; i < roots.length; i++) roots[i] = new Node(i, 2, 1);
        long digest = 0;
        for (int step = 0; step < 100_000; step++) {
            int size = step % 20_000 == 0 ? 1_200_000 : step % 500 == 0 ? 30_000 : 1 + random.nextInt(200);
            Node node = new Node(step, 1 + random.nextInt(4), size);
            if (step % 16 == 0) node.hash = node.hashCode();
            int slot = random.nextInt(roots.length);
            Node old = roots[slot], from = roots[random.nextInt(roots.length)];
            for (int i = 0; i < old.edges.length; i++) {
                if (old.edges[i] != null) digest = Table.mix(digest, old.edges[i].check());
                old.edges[i] = null;
            }
            from.edges[step % from.edges.length] = node.edges[0] = old;
            roots[slot] = node;
        }
        return digest;
    }

    public static void main(String[] args) throws Exception {
        long[] digests = new long[4];
        Await.together(digests.length, index -> digests[index] = rewire(index));
        show("digests", digests);

        Object[] chain = null;
        for (int i = 0; i < 500_000; i++) chain = new Object[] {chain};
        System.gc();
        int length = 0;
        for (; chain != null; chain = (Object[]) chain[0]) length++;
        show("chain", length);
    }
}
