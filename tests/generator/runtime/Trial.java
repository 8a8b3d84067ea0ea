package generator.runtime;

import java.util.Arrays;

/** Makes one library call over and over, and notes digests of what it returns, throws and does to its arguments. */
public final class Trial {
    private static final int COLD_CALLS = 30, WARMING_CALLS = 170, HOT_CALLS = 70;

    public interface Call {
        Object on(Inputs inputs) throws Throwable;
    }

    private Trial() {}

    /** If the call does not start wild, its compiled code has seen nothing awkward. */
    public static void run(int seed, boolean startsWild, Call call) {
        Inputs inputs = new Inputs(seed);
        Journal.note(phase(call, inputs, COLD_CALLS, startsWild) + "-" + phase(call, inputs, WARMING_CALLS, false) + "-"
                + phase(call, inputs, HOT_CALLS, true));
    }

    private static String phase(Call call, Inputs inputs, int calls, boolean isWild) {
        int digest = 0;
        for (int i = 0; i < calls; i++) {
            inputs.beginCall(isWild);
            Threads.mayYield();
            Object outcome;
            try {
                outcome = call.on(inputs);
            } catch (Throwable thrown) {
                outcome = thrown.getClass();
            }
            digest = (digest * 31 + hash(outcome)) * 31 + hash(inputs.arrays.toArray());
        }
        return Integer.toHexString(digest);
    }

    /** The same on every run, and for every NaN. */
    private static int hash(Object value) {
        if (value instanceof Object[] array) {
            int hash = array.getClass().getName().hashCode();
            for (Object element : array) hash = hash * 31 + hash(element);
            return hash;
        }
        if (value instanceof Class<?> type) return type.getName().hashCode();
        return Arrays.deepHashCode(new Object[] {value});
    }
}
