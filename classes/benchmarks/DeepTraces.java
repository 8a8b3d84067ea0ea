package benchmarks;

/** Reads frames' metadata: takes stack traces, with line numbers, at the bottom of deep compiled stacks. */
public class DeepTraces {
    static long descend(int depth) {
        if (depth > 0) return descend(depth - 1) + depth;
        long lines = 0;
        for (int i = 0; i < 20; i++) lines += new Throwable().getStackTrace()[500].getLineNumber();
        return lines;
    }

    static long round() {
        long sum = 0;
        for (int i = 0; i < 10; i++) sum += descend(900);
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, 4055700L, DeepTraces::round);
    }
}
