package support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;

/** Tables of class files, one case a line: a part of the expected outcome, {@code =>}, and {@link Assembler} text. */
public final class Rules {
    private Rules() {}

    /** Links the last class, and calls its {@code run()} if it has one. Gives the result, or what was thrown. */
    public static Object outcome(Map<String, byte[]> classes) {
        try {
            String name = List.copyOf(classes.keySet()).get(classes.size() - 1);
            for (Method method : Class.forName(name, true, Assembler.loader(classes)).getDeclaredMethods()) {
                if (method.getName().equals("run")) {
                    return "returns " + method.invoke(null);
                }
            }
            return "accepted";
        } catch (InvocationTargetException thrown) {
            return thrown.getCause();
        } catch (LinkageError | ReflectiveOperationException | SecurityException error) {
            return error;
        }
    }

    /** Prints the kind of outcome, and fails unless its text has the expected part. */
    public static void check(String expected, Object outcome) {
        System.out.println(expected + ": " + (outcome instanceof Throwable ? outcome.getClass().getName() : outcome));
        if (!outcome.toString().contains(expected)) {
            throw new AssertionError("expected " + expected + ", got " + outcome);
        }
    }

    /** Checks each case, with {@code prefix} before its text. An indented line continues the one before. */
    public static void checkAll(String prefix, String table) {
        for (String[] rule : cases(table)) {
            check(rule[0], outcome(Assembler.assemble(prefix + rule[1])));
        }
    }

    public static List<String[]> cases(String table) {
        return table.replace("\n  ", "|").lines().filter(line -> !line.isBlank()).map(line -> line.split(" =>")).toList();
    }
}
