// Continuations by themselves: nested, pinned, walked, and dropped before they end.
// @min-jdk 21
// @language --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
package virtual;

import static support.Show.*;

import java.lang.ref.*;
import java.util.*;
import jdk.internal.vm.*;
import support.Await;

public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");

    static void finish(String label, Runnable body) {
        Continuation continuation = new Continuation(OUTER, body);
        attempt(label, () -> {
            int runs = 0;
            for (; !continuation.isDone(); runs++) continuation.run();
            return runs;
        });
    }

    static class Initializer {
        static {
            fails("in an initializer", () -> Continuation.yield(OUTER));
        }
    }

    public static void main(String[] args) throws Exception {
        finish("runs", () -> {
            for (int i = 0; i < HOT; i++) Continuation.yield(OUTER);
        });
        finish("throws", () -> {
            Continuation.yield(OUTER);
            throw new ArithmeticException("late");
        });
        finish("nested", () -> {
            Continuation inner = new Continuation(INNER, () -> {
                for (int i = 0; i < 10; i++) Continuation.yield(i % 3 == 0 ? INNER : OUTER);
            });
            while (!inner.isDone()) inner.run();
        });
        finish("pinned", () -> {
            new Initializer();
            synchronized (OUTER) {
                fails("in a monitor", () -> Continuation.yield(OUTER));
            }
            Continuation.pin();
            show("is pinned", Continuation.isPinned(OUTER));
            fails("in a critical section", () -> Continuation.yield(OUTER));
            Continuation.unpin();
            failsWith("unpinned twice", Continuation::unpin);
            Continuation.yield(OUTER);
        });

        WeakReference<?>[] held = new WeakReference<?>[1];
        Continuation dropped = new Continuation(OUTER, () -> {
            Object local = new Object();
            held[0] = new WeakReference<>(local);
            Continuation.yield(OUTER);
            Reference.reachabilityFence(local);
        });
        dropped.run();
        show("frames", Arrays.stream(dropped.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        System.gc();
        show("its locals live", held[0].get() != null);
        Reference.reachabilityFence(dropped);
        dropped = null;
        show("as long as it does", Await.collected(() -> held[0].get() == null));
    }
}
