// NullPointerException says what could not be done, and which expression was null.
package lang;

import static support.Show.Value;
import static support.Show.hot;

import java.util.List;
import java.util.Map;
import java.util.Objects;

public class NullMessages {
    static NullMessages none;
    static int[][] rows = new int[2][];
    static int index = 1;

    NullMessages next;
    long value;
    Object[] items;

    static NullMessages find(String key, long[] hints, Object other) {
        return null;
    }

    long chain() {
        return next.next.value;
    }

    static int parameter(List<String> names) {
        return names.size();
    }

    static Object lock(Object monitor) {
        synchronized (monitor) {
            return monitor;
        }
    }

    static Object raise(RuntimeException exception) {
        throw exception;
    }

    static void check(String label, Value value) {
        hot(label, 1500, value);
    }

    public static void main(String[] args) {
        NullMessages some = new NullMessages();
        some.next = new NullMessages();
        Map<String, Integer> empty = new java.util.HashMap<>();
        double[] reals = null;
        byte[] bytes = null;
        check("read field", () -> none.value);
        check("write field", () -> some.next.next.value = 1);
        check("through this", some::chain);
        check("call", () -> none.chain());
        check("interface call", () -> parameter(null));
        check("result", () -> find("key", null, null).next);
        check("length", () -> some.items.length);
        check("load", () -> rows[index][0]);
        check("load by constant", () -> rows[0][index]);
        check("store", () -> reals[0] = 1);
        check("byte load", () -> bytes[0]);
        check("object store", () -> some.items[0] = some);
        check("unboxing", () -> empty.get("key") + 1);
        check("monitor", () -> lock(null));
        check("throw", () -> raise(null));
        check("either", () -> (index > 0 ? none : some).value);
        check("cast", () -> ((String) (Object) none).length());
        Object[][][][][][] deep = new Object[1][1][1][1][1][1];
        int[] zero = {0};
        check("deep arrays", () -> deep[0][zero[0]][0][0][0][0].toString());
        check("in the library", () -> new String((char[]) null));
        check("explicit", () -> Objects.requireNonNull(none));
        check("native", () -> {
            System.arraycopy(null, 0, rows, 0, 0);
            return null;
        });
    }
}
