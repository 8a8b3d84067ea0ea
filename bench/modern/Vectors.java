import java.util.Map;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Three kernels, each with the Vector API at the preferred width and as a plain loop. */
public class Vectors {
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;

    static long dot(float[] left, float[] right) {
        FloatVector sums = FloatVector.zero(FLOATS);
        int i = 0;
        for (; i < FLOATS.loopBound(left.length); i += FLOATS.length()) {
            sums = FloatVector.fromArray(FLOATS, left, i).fma(FloatVector.fromArray(FLOATS, right, i), sums);
        }
        float sum = sums.reduceLanes(VectorOperators.ADD);
        for (; i < left.length; i++) sum += left[i] * right[i];
        return (long) sum;
    }

    static long plainDot(float[] left, float[] right) {
        float sum = 0;
        for (int i = 0; i < left.length; i++) sum += left[i] * right[i];
        return (long) sum;
    }

    static long search(byte[] text, byte wanted) {
        int i = 0;
        for (; i < BYTES.loopBound(text.length); i += BYTES.length()) {
            VectorMask<Byte> found = ByteVector.fromArray(BYTES, text, i).eq(wanted);
            if (found.anyTrue()) return i + found.firstTrue();
        }
        return plainSearch(text, wanted, i);
    }

    static long plainSearch(byte[] text, byte wanted, int from) {
        for (int i = from; i < text.length; i++) {
            if (text[i] == wanted) return i;
        }
        return -1;
    }

    static long maskedSum(int[] numbers, int least) {
        IntVector sums = IntVector.zero(INTS);
        int i = 0;
        for (; i < INTS.loopBound(numbers.length); i += INTS.length()) {
            IntVector some = IntVector.fromArray(INTS, numbers, i);
            sums = sums.add(some, some.compare(VectorOperators.GE, least));
        }
        return sums.reduceLanes(VectorOperators.ADD) + plainMaskedSum(numbers, least, i);
    }

    static long plainMaskedSum(int[] numbers, int least, int from) {
        int sum = 0;
        for (int i = from; i < numbers.length; i++) {
            if (numbers[i] >= least) sum += numbers[i];
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        int length = 4096;
        float[] left = new float[length], right = new float[length];
        byte[] text = new byte[length];
        int[] numbers = new java.util.Random(1).ints(length, 0, 1000).toArray();
        // Small whole numbers add up to the same in any order.
        for (int i = 0; i < length; i++) {
            left[i] = numbers[i] % 7;
            right[i] = numbers[i] % 5;
        }
        text[length - 3] = 1;
        Kernels.time(1, Map.of("dot", () -> dot(left, right), "dot-plain", () -> plainDot(left, right),
                "search", () -> search(text, (byte) 1), "search-plain", () -> plainSearch(text, (byte) 1, 0),
                "masked-sum", () -> maskedSum(numbers, 500), "masked-sum-plain", () -> plainMaskedSum(numbers, 500, 0)));
    }
}
