package benchmarks;

import java.util.Random;

/** Polymorphic objects: evaluates random syntax trees through interface calls with many receivers. */
public class Expressions {
    interface Node {
        int evaluate(int[] variables);
    }

    record Constant(int value) implements Node {
        @Override public int evaluate(int[] variables) { return value; }
    }

    record Variable(int index) implements Node {
        @Override public int evaluate(int[] variables) { return variables[index]; }
    }

    record Assignment(int index, Node value) implements Node {
        @Override public int evaluate(int[] variables) { return variables[index] = value.evaluate(variables); }
    }

    record Choice(Node test, Node even, Node odd) implements Node {
        @Override public int evaluate(int[] variables) {
            return ((test.evaluate(variables) & 1) == 0 ? even : odd).evaluate(variables);
        }
    }

    abstract static class Binary implements Node {
        Node left;
        Node right;

        abstract int apply(int a, int b);

        @Override public int evaluate(int[] variables) {
            return apply(left.evaluate(variables), right.evaluate(variables));
        }
    }

    static final class Sum extends Binary {
        @Override int apply(int a, int b) { return a + b; }
    }

    static final class Product extends Binary {
        @Override int apply(int a, int b) { return a * b + 1; }
    }

    static final class Larger extends Binary {
        @Override int apply(int a, int b) { return Math.max(a, b); }
    }

    static Node tree(Random random, int depth) {
        if (depth == 0) return random.nextBoolean() ? new Constant(random.nextInt(99)) : new Variable(random.nextInt(8));
        int kind = random.nextInt(8);
        if (kind == 0) return new Assignment(random.nextInt(8), tree(random, depth - 1));
        if (kind == 1) return new Choice(tree(random, depth / 2), tree(random, depth - 1), tree(random, depth - 1));
        Binary node = kind < 5 ? new Sum() : kind < 7 ? new Product() : new Larger();
        node.left = tree(random, depth - 1);
        node.right = tree(random, depth - 1);
        return node;
    }

    static long round() {
        Node program = tree(new Random(3), 9);
        int[] variables = new int[8];
        long sum = 0;
        for (int i = 0; i < 8000; i++) {
            variables[i & 7] = i;
            sum += program.evaluate(variables);
        }
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, -10621821470L, Expressions::round);
    }
}
