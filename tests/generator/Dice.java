package generator;

import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The random choices of one program. */
class Dice {
    private final Random random;

    Dice(long seed) {
        random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
    }

    /** Draws from the same sequence as {@code other}. */
    Dice(Dice other) {
        random = other.random;
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    /** The text, once in so many chances, and otherwise nothing. */
    String maybe(int chances, String text) {
        return oneIn(chances) ? text : "";
    }

    /** From {@code least} to {@code most} parts, each written for its index. */
    String several(int least, int most, String separator, IntFunction<String> part) {
        return IntStream.range(0, least + below(most - least + 1)).mapToObj(part).collect(Collectors.joining(separator));
    }
}
