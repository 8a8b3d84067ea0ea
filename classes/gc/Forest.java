package gc;

/** Builds and drops binary trees of many sizes beside one that stays. Argument: the depth of that one. */
public class Forest {
    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    public static void main(String[] args) {
        int deepest = Integer.parseInt(args[0]);
        System.gc();
        Tree kept = Tree.of(deepest);
        long nodes = 0;
        for (int depth = 4; depth <= deepest; depth += 4) {
            for (int i = 0; i < 1 << deepest - depth + 4; i++) nodes += Tree.of(depth).size();
        }
        System.out.println(nodes + kept.size());
    }
}
