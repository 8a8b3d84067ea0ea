package benchmarks;

/** Reads reference maps: fills the young generation (make it small) below deep compiled stacks. */
public class DeepCollections {
    static Object garbage;

    static long descend(int depth, int[] outer) {
        if (depth == 0) {
            for (int i = 0; i < 20_000; i++) garbage = new byte[4000];
            return 0;
        }
        int[] own = {depth + outer[0] % 7};
        return descend(depth - 1, own) + own[0] + outer[0];
    }

    static long round() {
        return descend(4000, new int[1]);
    }

    public static void main(String[] args) {
        Rounds.run(args, 16035986L, DeepCollections::round);
    }
}
