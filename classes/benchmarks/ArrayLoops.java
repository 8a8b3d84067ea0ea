package benchmarks;

/** Simple loops over primitive arrays: a sieve, element-wise arithmetic, sums and a histogram. */
public class ArrayLoops {
    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int i = 2; i < limit; i++) {
            if (composite[i]) continue;
            count++;
            for (int multiple = 2 * i; multiple < limit; multiple += i) composite[multiple] = true;
        }
        return count;
    }

    static void blend(int[] into, int[] from, int weight) {
        for (int i = 0; i < into.length; i++) into[i] = into[i] * weight + (from[i] >> 2);
    }

    static int sum(int[] values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    static void count(int[] values, int[] histogram) {
        for (int value : values) histogram[value >>> 24]++;
    }

    static long round() {
        int[] a = new int[4096], b = new int[4096], histogram = new int[256];
        for (int i = 0; i < b.length; i++) b[i] = i * i * 7919;
        long result = countPrimes(1_000_000);
        for (int pass = 0; pass < 1000; pass++) {
            blend(a, b, 2 * pass + 1);
            result += sum(a);
            count(a, histogram);
        }
        return result + histogram[77];
    }

    public static void main(String[] args) {
        Rounds.run(args, 41850740974L, ArrayLoops::round);
    }
}
