// The methods that a record gets from the library's bootstrap method, with every type of component.
package invoke;

import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;

import java.util.ArrayList;
import java.util.List;

public class Records {
    static final List<String> CALLS = new ArrayList<>();

    record Empty() {}

    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, List<Integer> größe) {}

    record Pair(Object first, Object second) {}

    record Noisy(String name) {
        @Override
        public boolean equals(Object other) {
            return CALLS.add("equals " + name) && other != null;
        }

        @Override
        public int hashCode() {
            return CALLS.add("hash " + name) ? name.length() : 0;
        }

        @Override
        public String toString() {
            return CALLS.add("text " + name) ? null : "";
        }
    }

    static All changed(int which) {
        return new All(which == 0, (byte) (which == 1 ? -1 : 1), which == 2 ? '\uffff' : 'c', (short) (which == 3 ? -3 : 3),
                which == 4 ? -4 : 4, which == 5 ? 1L << 32 : 0, which == 6 ? -0f : 0f, which == 7 ? 7 : Double.NaN,
                which == 8 ? null : new String("text"), which == 9 ? null : List.of(9));
    }

    public static void main(String[] args) {
        show("empty", List.of(new Empty(), new Empty().hashCode(), new Empty().equals(new Empty()), new Empty().equals(null)));
        All plain = changed(-1);
        for (int which = -1; which < 10; which++) {
            All other = changed(which);
            hot("all", 1500, () -> List.of(plain.equals(other), other.equals(plain), other.equals(other), other.hashCode()));
            show("text", other.toString().replace('\uffff', '?'));
        }
        attempt("another class", () -> plain.equals(new Empty()));
        Pair noisy = new Pair(new Noisy("a"), new Noisy("bb"));
        show("noisy", List.of(noisy.equals(new Pair(1, 2)), noisy.equals(new Pair(1, null)), noisy.hashCode(), noisy.toString()));
        show("the same components", noisy.equals(new Pair(noisy.first(), noisy.second())));
        show("calls", CALLS);
        record Local(char[] letters) {}
        show("local", new Local(new char[] {'x'}).toString().startsWith("Local[letters=[C@"));
    }
}
