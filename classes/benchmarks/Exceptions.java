package benchmarks;

/** Exceptions as programs use them: for control flow with no trace, and for bad input with one. */
public class Exceptions {
    static final class Found extends Exception {
        final int value;

        Found(int value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    static final String[] INPUTS = {"12", "7", "x3", "450", "", "81", "9", "1024"};
    static int unwound;

    static void search(int depth, int value) throws Found {
        if (depth == 0) throw new Found(value);
        try {
            search(depth - 1, value * 3 + 1);
        } finally {
            unwound++;
        }
    }

    static long round() {
        long sum = 0;
        unwound = 0;
        for (int i = 0; i < 40_000; i++) {
            try {
                search(i & 3, i);
            } catch (Found found) {
                sum += found.value;
            }
            try {
                sum += Integer.parseInt(INPUTS[i % INPUTS.length]);
            } catch (NumberFormatException bad) {
                sum += bad.getMessage().length();
            }
        }
        return sum + unwound;
    }

    public static void main(String[] args) {
        Rounds.run(args, 8008585000L, Exceptions::round);
    }
}
