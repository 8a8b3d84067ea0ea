// With this flag, traces show the frames of lambdas' classes.
// @options -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames
package runtime;

import static support.Show.hot;

import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

public class HiddenFrames {
    static List<String> thrown() {
        return Arrays.stream(new Throwable().getStackTrace(), 0, 3).map(StackTraceElement::getMethodName).toList();
    }

    static List<String> walked() {
        return StackWalker.getInstance().walk(frames -> frames.limit(3).map(frame -> frame.getMethodName()).toList());
    }

    public static void main(String[] args) {
        for (Supplier<List<String>> trace : List.<Supplier<List<String>>>of(HiddenFrames::thrown, HiddenFrames::walked)) {
            hot("frames", 2000, trace::get);
        }
    }
}
