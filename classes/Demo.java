/**
 * Keeps replacing the branches of a long-lived tree with young ones. The rounds get quicker as the methods are compiled,
 * and each collection has to find the young branches through the card table.
 */
public class Demo {
    static final class Tree {
        Tree left;
        Tree right;

        Tree(int depth) {
            if (depth > 0) {
                left = new Tree(depth - 1);
                right = new Tree(depth - 1);
            }
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }

        /** Follows the bits of {@code path} down, and grows a new branch there. */
        void regrow(int path, int steps, int depth) {
            if (steps == 0) {
                left = new Tree(depth - 1);
            } else {
                ((path & 1) == 0 ? left : right).regrow(path >>> 1, steps - 1, depth - 1);
            }
        }
    }

    public static void main(String[] args) {
        int depth = 14;
        Tree tree = new Tree(depth);
        for (int round = 1; round <= 8; round++) {
            long start = System.nanoTime();
            for (int path = 0; path < 20_000; path++) tree.regrow(path, 8, depth);
            long millis = (System.nanoTime() - start) / 1_000_000;
            System.out.print(new StringBuilder("Round ").append(round).append(": ").append(tree.size())
                    .append(" nodes live, ").append(millis).append(" ms\n"));
        }
    }
}
