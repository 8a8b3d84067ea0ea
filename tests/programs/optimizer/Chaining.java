import static support.Show.attempt;

/** Chains of calls of a new {@code StringBuilder}. */
public class Chaining {
    static String[] names = {"ann", "", "bo"};
    static int calls;
    long id = -77;

    // @has write_decimal, 1 NewArray
    // @lacks StringBuilder
    static String chainIsOneString(Chaining holder, int index, char letter) {
        return new StringBuilder("id=").append(holder.id).append(letter).append(names[index]).append(index * 3)
                .append(" and a longer text").toString();
    }

    // @lacks StringBuilder
    static String chainMayBeEmpty(String a, String b) {
        return new StringBuilder(a).append(b).toString();
    }

    static int count() {
        return ++calls;
    }

    // @lacks write_decimal
    static String chainWithSideEffectStays(String name) {
        return new StringBuilder().append(count()).append(name).toString();
    }

    // @lacks write_decimal
    static String namedBuilderStays(int number) {
        StringBuilder builder = new StringBuilder().append(number);
        return builder.toString().concat(builder.capacity() == 16 ? "" : "grown");
    }

    public static void main(String[] args) {
        Chaining holder = new Chaining();
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            holder.id *= -3;
            sum += chainIsOneString(holder, i % 3, (char) (i & 255)).hashCode() + chainMayBeEmpty("a", names[i % 3]).hashCode();
            sum += chainWithSideEffectStays("n").hashCode() + namedBuilderStays(i).hashCode();
        }
        System.out.println(sum + " " + chainWithSideEffectStays(null) + " " + calls);
        for (long power = 1; power > 0; power *= 10) {
            for (long id : new long[] {power - 1, power, -power, Long.highestOneBit(power), Long.MIN_VALUE}) {
                holder.id = id;
                System.out.println(chainIsOneString(holder, 0, ' '));
            }
        }
        for (int i = 0; i < 2; i++) {
            attempt("no holder", () -> chainIsOneString(null, 0, 'a'));
            attempt("no such name", () -> chainIsOneString(holder, 3, 'a'));
            attempt("wide letter", () -> chainIsOneString(holder, 0, '\u0100').hashCode());
            attempt("empty", () -> chainMayBeEmpty("", "") == "");
            attempt("null appended", () -> chainMayBeEmpty("a", null));
            attempt("null first", () -> chainMayBeEmpty(null, "a"));
            attempt("wide text", () -> chainMayBeEmpty("a", "\u0100").hashCode());
            for (int j = 0; j < 4000; j++) sum += chainMayBeEmpty("a", j % 2 == 0 ? null : "\u0100").hashCode();
        }
        System.out.println(sum);
    }
}
