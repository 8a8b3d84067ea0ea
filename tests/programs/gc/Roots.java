// Collections at awkward moments lose nothing: while a stack trace is being filled, an exception is in flight, a class is
// being initialized, or arguments lie half evaluated on the operand stack.
// @options -Xmx64m -Xmn2m
// @stress-every 512k
package gc;

import static support.Show.hot;
import static support.Show.show;

import java.lang.reflect.Method;
import java.util.List;

public class Roots {
    static Object garbage;

    static final class Carrier extends RuntimeException {
        final int[] cargo;

        Carrier(int[] cargo) {
            this.cargo = cargo;
        }
    }

    static final class Late {
        static final int[] VALUE = box(5);

        static {
            System.gc();
        }

        static int add(int[] a, long wide, int[] b) {
            return a[0] + (int) wide + b[0] + VALUE[0];
        }
    }

    static int[] box(int value) {
        garbage = new byte[300];
        return new int[] {value};
    }

    /** Nearly all that this allocates is stack traces, so that is where the collections fall. */
    static int traces(int depth, int[] own) {
        if (depth > 0) return traces(depth - 1, new int[] {depth}) + own[0];
        int found = 0;
        for (int i = 0; i < 600; i++) {
            Carrier carrier = new Carrier(own);
            for (StackTraceElement frame : carrier.getStackTrace()) found += frame.getMethodName().equals("traces") ? 1 : 0;
            found += carrier.cargo[0];
        }
        return found;
    }

    static void unwind(int depth) {
        int[] own = box(depth);
        try {
            if (depth == 0) throw new Carrier(own);
            unwind(depth - 1);
        } finally {
            own[0] += box(1)[0];
        }
    }

    public static int many(int[] a, double x, int[] b, int[] c, long y, int[] d, int[] e, int[] f, float z, int[] g, int[] h) {
        return box(0)[0] + a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0] + (int) (x + y + z);
    }

    public static void main(String[] args) throws Exception {
        show("traces", traces(150, box(0)));
        show("initializing", Late.add(box(1), 2, box(3)));
        hot("in flight", 3000, () -> {
            try {
                unwind(5);
                return null;
            } catch (Carrier carrier) {
                return carrier.cargo;
            }
        });
        hot("arguments", 8000, () -> many(box(1), 2, box(3), box(4), 5, box(6), box(7), box(8), 9, box(10), box(11)));
        Method many = List.of(Roots.class.getMethods()).stream().filter(m -> m.getName().equals("many")).findAny().get();
        hot("reflected", 3000, () -> many.invoke(null, box(1), 2, box(3), box(4), 5, box(6), box(7), box(8), 9, box(1), box(2)));
        hot("nested arrays", 3000, () -> new int[][][] {{box(1), box(2)}, new int[9][40], {box(3)}}[2]);
    }
}
