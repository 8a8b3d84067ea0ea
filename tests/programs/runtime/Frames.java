// StackWalker and stack traces: which frames they show and hide, interpreted, compiled and inlined.
package runtime;

import static java.lang.StackWalker.Option.*;
import static support.Show.attempt;
import static support.Show.hot;
import static support.Show.show;

import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.Stream;

public class Frames {
    static final StackWalker WALKER = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    static class Callee {
        static final List<String> IN_INITIALIZER = top(3);
        final List<String> inConstructor = top(3);

        public static Class<?> caller() { return WALKER.getCallerClass(); }
    }

    public static List<String> top(int count) {
        return WALKER.walk(frames -> frames.limit(count)
                .map(frame -> frame.getMethodName() + frame.getDescriptor() + frame.getByteCodeIndex() + " " + frame).toList());
    }

    public static long count(StackWalker walker) {
        return walker.walk(Stream::count);
    }

    static long deep(int depth) {
        return depth == 0 ? count(WALKER) : deep(depth - 1);
    }

    public static void main(String[] args) throws Throwable {
        show("initializer", Callee.IN_INITIALIZER);
        hot("constructor", 2000, () -> new Callee().inConstructor);
        Supplier<Class<?>> reference = Callee::caller;
        Method reflected = Callee.class.getMethod("caller");
        MethodHandle handle = MethodHandles.lookup().unreflect(reflected);
        hot("caller", 3000, () -> List.of(Callee.caller(), reference.get(), reflected.invoke(null), handle.invoke()));
        show("many batches", deep(700));

        Method count = Frames.class.getMethod("count", StackWalker.class);
        show("reflection is hidden", count.invoke(null, WALKER));
        show("or shown", count.invoke(null, StackWalker.getInstance(SHOW_REFLECT_FRAMES)).equals(2L));
        Supplier<Long> all = () -> count(StackWalker.getInstance(SHOW_HIDDEN_FRAMES));
        show("with the lambda's class", all.get());
        show("frame", WALKER.walk(Stream::findFirst).map(frame -> List.of(frame.getDeclaringClass(), frame.getMethodType(),
                frame.getFileName(), frame.getLineNumber(), frame.isNativeMethod())));
        attempt("after the walk", () -> WALKER.walk(frames -> frames).count());
        attempt("no class kept", () -> StackWalker.getInstance().getCallerClass());
        show("own thread", Thread.currentThread().getStackTrace());
        try {
            System.arraycopy(args, 0, args, 0, 1);
        } catch (IndexOutOfBoundsException expected) {
            show(expected.getMessage(), expected.getStackTrace());
        }
        try {
            handle.invoke(1);
        } catch (WrongMethodTypeException expected) {
            show("through a handle", expected.getStackTrace());
        }
    }
}
