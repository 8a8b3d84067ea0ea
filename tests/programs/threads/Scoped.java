// Scoped values, whose bindings the VM finds on the stack, and an instance main method.
// @min-jdk 25
package threads;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.hot;

public class Scoped {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();

    static int nest(int levels) {
        return levels == 0 ? DEPTH.get() : ScopedValue.where(DEPTH, DEPTH.orElse(0) + 1).call(() -> nest(levels - 1));
    }

    void main() {
        hot("nested", 3000, () -> nest(5));
        attempt("unbound", DEPTH::get);
        ScopedValue.where(DEPTH, 77).run(() -> {
            failsWith("endless", () -> nest(-1));
            System.gc();
            attempt("after an overflow", DEPTH::get);
        });
        IO.println(DEPTH.isBound());
    }
}
