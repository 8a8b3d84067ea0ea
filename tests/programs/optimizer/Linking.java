import java.util.concurrent.atomic.AtomicReference;

/** The library's atomics, in a program that makes no method handle. */
public class Linking {
    // @has 1 CompareExchange
    // @lacks Call
    static boolean variableHandleIsInlined(AtomicReference<String> name, String next) {
        return name.compareAndSet("a", next);
    }

    public static void main(String[] args) {
        AtomicReference<String> name = new AtomicReference<>("a");
        int swaps = 0;
        for (int i = 0; i < 4000; i++) {
            swaps += variableHandleIsInlined(name, i < 3500 ? "a" : "b") ? 1 : 0;
        }
        System.out.println(swaps);
    }
}
