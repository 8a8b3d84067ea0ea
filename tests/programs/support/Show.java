package support;

import java.util.Arrays;
import java.util.Objects;

/** Prints labelled results, for comparison with what {@code java} prints. */
public final class Show {
    /** Enough calls for a method to be compiled, and then to run compiled. */
    public static final int HOT = 20_000;

    public interface Value {
        Object get() throws Throwable;
    }

    public interface Action {
        void run() throws Throwable;
    }

    private Show() {}

    public static void show(String label, Object value) {
        System.out.println(new StringBuilder(label).append(": ").append(text(value)));
    }

    /** Prints the value, or the exception with its message. */
    public static void attempt(String label, Value value) {
        show(label, outcome(value));
    }

    /** Prints the exception with its message, or that there was none. */
    public static void fails(String label, Action action) {
        attempt(label, () -> {
            action.run();
            return "no exception";
        });
    }

    /** Prints the class of the exception and of its causes, where the messages are the VM's own choice. */
    public static void failsWith(String label, Action action) {
        try {
            action.run();
            show(label, "no exception");
        } catch (Throwable thrown) {
            StringBuilder classes = new StringBuilder(thrown.getClass().getName());
            for (Throwable cause = thrown.getCause(); cause != null; cause = cause.getCause()) {
                classes.append(" from ").append(cause.getClass().getName());
            }
            show(label, classes);
        }
    }

    /** Like {@link #attempt}, then repeats it until it is hot, and prints any answer that differs from the first. */
    public static void hot(String label, Value value) {
        hot(label, HOT, value);
    }

    public static void hot(String label, int rounds, Value value) {
        Object first = outcome(value);
        show(label, first);
        for (int round = 1; round < rounds; round++) {
            Object later = outcome(value);
            if (!Objects.deepEquals(first, later)) {
                show(label + ", round " + round, later);
                return;
            }
        }
    }

    private static Object outcome(Value value) {
        try {
            return value.get();
        } catch (Throwable thrown) {
            return thrown.toString();
        }
    }

    private static String text(Object value) {
        String wrapped = Arrays.deepToString(new Object[] {value});
        return wrapped.substring(1, wrapped.length() - 1);
    }
}
