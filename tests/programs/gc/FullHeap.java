// A full heap gives an OutOfMemoryError, in hot code and on other threads too, after which the program goes on.
// @options -Xmx24m
// @stress-every 8m
package gc;

import static support.Show.attempt;
import static support.Show.show;

import java.util.function.UnaryOperator;
import support.Await;

public class FullHeap {
    record Link(Object payload, Object next) {}

    static String fill(UnaryOperator<Object> grow) {
        Object chain = null;
        try {
            while (true) chain = grow.apply(chain);
        } catch (OutOfMemoryError expected) {
            chain = null;
            return expected.getMessage().substring(0, 15);
        }
    }

    static Object whereItFilled() {
        Object[] chain = null;
        try {
            while (true) chain = new Object[] {chain, new long[100]};
        } catch (OutOfMemoryError expected) {
            chain = null;
            return expected.getStackTrace();
        }
    }

    public static void main(String[] args) throws Exception {
        show("trace with no room", whereItFilled());
        try {
            show("fits", new Object[50_000_000].length);
        } catch (OutOfMemoryError expected) {
            show("trace", expected.getStackTrace());
        }
        attempt("one huge array", () -> new long[100_000_000]);
        attempt("beyond any heap", () -> new byte[Integer.MAX_VALUE]);
        attempt("many dimensions", () -> new int[1000][1000][1000]);
        attempt("a string", () -> "text".repeat(50_000_000));
        show("small objects", fill(chain -> new Link(null, chain)));
        show("arrays", fill(chain -> new Link(new byte[3000], chain)));
        show("humongous arrays", fill(chain -> new Link(new int[400_000], chain)));
        int[] original = new int[500];
        show("clones", fill(chain -> new Link(original.clone(), chain)));
        show("exceptions", fill(chain -> new Link(new byte[2000], new Error((Throwable) null) { final Object next = chain; })));
        Await.start("other", () -> show("another thread", fill(chain -> new Object[] {chain, new char[999]}))).join();
        show("room again", new byte[12 << 20].length);
        show("limit", Runtime.getRuntime().maxMemory() >> 20);
    }
}
