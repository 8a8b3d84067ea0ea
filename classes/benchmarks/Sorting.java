package benchmarks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

/** Unpredictable branches: a heapsort of ints, and the library's sort of objects by a composed comparator. */
public class Sorting {
    record Runner(int age, long time) {}

    static void siftDown(int[] heap, int start, int end) {
        int value = heap[start], hole = start;
        for (int child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
            if (child + 1 < end && heap[child] < heap[child + 1]) child++;
            if (value >= heap[child]) break;
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = value;
    }

    static void heapsort(int[] values) {
        for (int i = values.length / 2; i >= 0; i--) siftDown(values, i, values.length);
        for (int end = values.length - 1; end > 0; end--) {
            int largest = values[0];
            values[0] = values[end];
            values[end] = largest;
            siftDown(values, 0, end);
        }
    }

    static long round() {
        Random random = new Random(2);
        int[] values = new int[100_000];
        for (int i = 0; i < values.length; i++) values[i] = random.nextInt();
        heapsort(values);
        List<Runner> runners = new ArrayList<>();
        for (int i = 0; i < 50_000; i++) runners.add(new Runner(random.nextInt(60), random.nextLong()));
        runners.sort(Comparator.comparingInt(Runner::age).thenComparingLong(Runner::time));
        return values[1234] + runners.get(4321).time();
    }

    public static void main(String[] args) {
        Rounds.run(args, -5333463277773334584L, Sorting::round);
    }
}
