// An interface whose initializer fails after it has had a class initialized still fails that class's subclasses.
package lang;

import static support.Show.attempt;

public class FailedInterface {
    interface Failing {
        int VALUE = fail();

        default void method() {}
    }

    static class Early implements Failing {}

    static class Repeating extends Early implements Failing {}

    static class Inheriting extends Early {}

    static int fail() {
        new Early();
        throw new AssertionError();
    }

    static Object outcome(Runnable use) {
        try {
            use.run();
            return "initialized";
        } catch (Error thrown) {
            return thrown.getClass();
        }
    }

    public static void main(String[] args) {
        attempt("the interface", () -> outcome(() -> System.out.println(Failing.VALUE)));
        attempt("a subclass that names it", () -> outcome(() -> new Repeating()));
        attempt("one that does not", () -> outcome(() -> new Inheriting()));
    }
}
