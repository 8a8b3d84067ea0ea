// Streams and collectors, sequential and parallel.
package library;

import static java.util.stream.Collectors.*;
import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import java.util.*;
import java.util.stream.*;

public class Pipelines {
    record City(String name, char region, int people) {}

    static Stream<City> cities() {
        return IntStream.range(0, 4000).mapToObj(i -> new City("c" + i * 31 % 977, (char) ('A' + i % 5), i * i % 9973));
    }

    static void report(Stream<City> grouped, Stream<City> sorted) {
        show("groups", grouped.collect(groupingBy(City::region, TreeMap::new, summarizingInt(City::people))));
        show("largest", sorted.sorted(Comparator.comparingInt(City::people).reversed().thenComparing(City::name))
                .map(City::name).distinct().skip(2).limit(5).collect(joining(", ", "<", ">")));
    }

    public static void main(String[] args) {
        report(cities(), cities());
        report(cities().parallel(), cities().parallel());
        show("partition", cities().collect(partitioningBy(city -> city.people() > 5000, counting())));
        show("tee", cities().collect(teeing(counting(), summingLong(City::people), (count, sum) -> sum / count)));
        show("endless", Stream.iterate(new long[] {0, 1}, pair -> new long[] {pair[1], pair[0] + pair[1]})
                .mapToLong(pair -> pair[0]).dropWhile(n -> n < 100).takeWhile(n -> n < 9999).toArray());
        show("flat", IntStream.rangeClosed(1, 40).flatMap(a -> IntStream.rangeClosed(a, 40).map(b -> a * b)).sum());
        show("compensated sum", DoubleStream.generate(() -> 0.1).limit(10_000).sum());
        show("parallel reduction", LongStream.range(0, 200_000).parallel().map(n -> n * n % 11).reduce(0, Long::sum));
        attempt("nothing", () -> cities().filter(city -> city.people() < 0).findFirst().orElseThrow());
        attempt("duplicate key", () -> cities().collect(toMap(City::region, City::people)));
        failsWith("used twice", () -> {
            Stream<City> stream = cities();
            show("count", stream.count() + stream.count());
        });
    }
}
