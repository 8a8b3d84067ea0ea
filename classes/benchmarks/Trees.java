package benchmarks;

/** Allocation: builds and drops binary trees while a larger one stays alive. */
public class Trees {
    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    static long round() {
        Tree kept = Tree.of(16);
        long nodes = 0;
        for (int depth = 4; depth <= 16; depth += 4) {
            for (int i = 0; i < 1 << 18 - depth; i++) nodes += Tree.of(depth).size();
        }
        return nodes + kept.size();
    }

    public static void main(String[] args) {
        Rounds.run(args, 2210747L, Trees::round);
    }
}
