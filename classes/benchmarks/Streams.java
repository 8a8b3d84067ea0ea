package benchmarks;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Stream pipelines of lambdas: filtering, mapping, flattening and grouping. */
public class Streams {
    record Sale(int shop, int amount, List<Integer> items) {}

    static final List<Sale> SALES =
            IntStream.range(0, 20_000).mapToObj(i -> new Sale(i % 37, i * 7919 % 1000, List.of(i % 11, i % 300))).toList();

    static long report(int threshold) {
        Map<Integer, Long> byShop = SALES.stream().filter(sale -> sale.amount() > threshold)
                .collect(Collectors.groupingBy(Sale::shop, Collectors.summingLong(Sale::amount)));
        long kinds = SALES.stream().flatMap(sale -> sale.items().stream()).distinct().count();
        long squares = IntStream.range(0, 20_000).filter(i -> i % 3 != 0).mapToLong(i -> (long) i * i).sum();
        int largest = SALES.stream().map(Sale::amount).reduce(threshold, Math::max);
        return byShop.get(5) + kinds + squares + largest;
    }

    static long round() {
        return IntStream.range(0, 8).mapToLong(i -> report(i * 100)).sum();
    }

    public static void main(String[] args) {
        Rounds.run(args, 14221157570275L, Streams::round);
    }
}
