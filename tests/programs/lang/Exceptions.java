// Handlers, finally, resources, and stack traces through hot and inlined frames.
package lang;

import static support.Show.hot;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class Exceptions {
    static final Object LOCK = new Object();
    static int zero;

    record Resource(String name, StringBuilder log) implements AutoCloseable {
        @Override public void close() throws IOException {
            log.append(name);
            throw new IOException(name);
        }
    }

    static int thrower(int kind) throws IOException {
        return switch (kind) {
            case 0 -> 1 / zero;
            case 1 -> (new int[1])[kind];
            case 2 -> throw new IOException("checked");
            case 3 -> throw new AssertionError("error");
            case 4 -> throw null;
            default -> kind;
        };
    }

    /** Each handler must see the locals as they were at the throw. */
    static long handlers(int kind) {
        long progress = 1;
        double real = 0.5;
        try {
            try {
                progress = 2;
                real += thrower(kind);
                progress = 3;
            } catch (ArithmeticException | IOException first) {
                progress += 10;
                real += thrower(kind + 1);
            } finally {
                progress *= 2;
            }
        } catch (RuntimeException second) {
            progress += 100;
        } catch (Throwable last) {
            progress += 1000;
        }
        return progress * 100 + (long) (real * 2);
    }

    @SuppressWarnings("finally")
    static int finallyWins() {
        for (int i = 0; ; i++) {
            try {
                if (i < 2) throw new IllegalStateException();
                return i;
            } finally {
                if (i < 4) continue;
            }
        }
    }

    static synchronized int locked(int kind) throws IOException {
        synchronized (LOCK) {
            return thrower(kind);
        }
    }

    static int leaf(int divisor) {
        return 10
                / divisor;
    }

    static int middle(int divisor) {
        IntUnaryOperator throughLambda = value -> leaf(value) + 1;
        return throughLambda.applyAsInt(divisor);
    }

    static int descend(int depth) {
        return depth == 0 ? middle(zero) : descend(depth - 1) + 1;
    }

    static class Custom extends RuntimeException {
        private static final long serialVersionUID = 1;

        Custom(Throwable cause, boolean trace) {
            super("custom", cause, true, trace);
        }
    }

    static List<StackTraceElement> topOfTrace(int depth, int frames) {
        try {
            throw new AssertionError(descend(depth));
        } catch (ArithmeticException expected) {
            return List.of(expected.getStackTrace()).subList(0, frames);
        }
    }

    public static void main(String[] args) {
        hot("handlers", 4000, () -> List.of(handlers(0), handlers(1), handlers(2), handlers(3), handlers(4), handlers(5)));
        hot("finally", 4000, Exceptions::finallyWins);
        hot("locks are released", 8000, () -> {
            try {
                return locked(2);
            } catch (IOException expected) {
                return Thread.holdsLock(LOCK) || Thread.holdsLock(Exceptions.class);
            }
        });
        hot("resources", 3000, () -> {
            StringBuilder log = new StringBuilder();
            try (Resource a = new Resource("a", log); Resource none = null; Resource b = new Resource("b", log)) {
                return thrower(none == null && a != b ? 0 : 5);
            } catch (ArithmeticException expected) {
                return log + " " + List.of(expected.getSuppressed());
            }
        });
        long sum = 0;
        for (int i = 1; i < 100_000; i++) sum += middle(i);
        System.out.println(sum);
        hot("trace", 3000, () -> topOfTrace(2, 7));
        hot("deep trace is cut", 1, () -> topOfTrace(2000, 1024).get(1023));
        hot("too deep", 1, () -> topOfTrace(2000, 1025));
        hot("no trace", () -> new Custom(null, false).getStackTrace().length);
        try {
            List.of("x").forEach(Integer::parseInt);
        } catch (NumberFormatException cause) {
            Custom custom = new Custom(cause, true);
            custom.addSuppressed(new IOException().fillInStackTrace());
            StringWriter text = new StringWriter();
            custom.printStackTrace(new PrintWriter(text));
            System.out.print(text);
        }
    }
}
