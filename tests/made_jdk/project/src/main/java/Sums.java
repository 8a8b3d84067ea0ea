public class Sums {
    public static int upTo(int last) {
        return java.util.stream.IntStream.rangeClosed(1, last).sum();
    }
}
