// The foreign linker calls C and is called back, with every kind of value, in cold code and in hot.
// @min-jdk 21
// @language --enable-preview
// @options --enable-native-access=ALL-UNNAMED
// @stress-every 8m
// @exit 1
package foreign;

import static java.lang.foreign.ValueLayout.*;
import static support.Show.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import support.Await;
import support.Virtuals;

public class Calls {
    static {
        System.loadLibrary("Calls");
    }

    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    static final MemoryLayout MIXED = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_INT, MemoryLayout.paddingLayout(4));
    static final MemoryLayout PAIR = MemoryLayout.structLayout(JAVA_FLOAT, JAVA_FLOAT, JAVA_DOUBLE);
    static final MemoryLayout LARGE = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG));
    static final MemoryLayout ODD = MemoryLayout.structLayout(JAVA_BYTE, JAVA_BYTE, JAVA_BYTE);
    static final FunctionDescriptor OF_INTS = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT);
    static final FunctionDescriptor OF_NARROW = FunctionDescriptor.of(JAVA_BYTE, JAVA_BYTE, JAVA_SHORT, JAVA_CHAR, JAVA_BOOLEAN);
    static final FunctionDescriptor OF_FLOATS = FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE);
    static final FunctionDescriptor OF_MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
            JAVA_LONG, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_INT);

    static final MethodHandle SUBTRACT = link("subtract", OF_INTS), NARROW = link("narrow", OF_NARROW), SCALE = link("scale", OF_FLOATS);
    static final MethodHandle MANY = link("many", OF_MANY), CRITICAL_SCALE = link("scale", OF_FLOATS, critical());
    static final MethodHandle SUM = link("sum", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE), Linker.Option.firstVariadicArg(1));
    static final MethodHandle FAIL = link("fail", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
    static final MethodHandle INCREMENT = link("increment", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT), critical());
    static final MethodHandle CALL = link("call", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    static final Set<Thread> CALLERS = ConcurrentHashMap.newKeySet();

    static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), descriptor, options);
    }

    /** JDK 21 has another name for it, and takes no segments on the heap. */
    static Linker.Option critical() {
        try {
            if (Runtime.version().feature() == 21) return (Linker.Option) Linker.Option.class.getMethod("isTrivial").invoke(null);
            return (Linker.Option) Linker.Option.class.getMethod("critical", boolean.class).invoke(null, true);
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** The same function, called through Java and so through C again. */
    static MethodHandle roundTrip(MethodHandle handle, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(LINKER.upcallStub(handle, descriptor, ARENA), descriptor);
    }

    static MemorySegment stub(String name, Arena arena) throws ReflectiveOperationException {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Calls.class, name, OF_INTS.toMethodType()), OF_INTS, arena);
    }

    static void structure(String name, FunctionDescriptor descriptor, Object... arguments) throws Throwable {
        MethodHandle handle = link(name, descriptor).bindTo(ARENA);
        for (MethodHandle way : List.of(handle, roundTrip(handle, descriptor).bindTo(ARENA))) {
            byte[] bytes = ((MemorySegment) way.invokeWithArguments(arguments)).toArray(JAVA_BYTE);
            show(name, HexFormat.of().formatHex(bytes, 0, name.equals("swap") ? 12 : bytes.length));
        }
    }

    static MemorySegment filled(MemoryLayout layout) {
        MemorySegment segment = ARENA.allocate(layout);
        for (int i = 0; i < segment.byteSize(); i++) segment.set(JAVA_BYTE, i, (byte) (0x41 - i % 4));
        return segment;
    }

    static int note(int a, int b) {
        CALLERS.add(Thread.currentThread());
        return a * b;
    }

    static int collect(int a, int b) {
        if (a == 0) System.gc();
        return a + b;
    }

    static int pinned(int a, int b) {
        String carrier = Thread.currentThread().toString();
        Thread.yield();
        return carrier.equals(Thread.currentThread().toString()) ? (int) StackWalker.getInstance().walk(frames -> frames.count()).longValue() : -1;
    }

    static int escape(int a, int b) {
        throw new IllegalStateException("from an upcall");
    }

    public static void main(String[] args) throws Throwable {
        hot("ints", () -> (int) SUBTRACT.invokeExact(3, 10));
        hot("narrow", () -> (byte) NARROW.invokeExact((byte) -100, (short) -300, '\uff00', true));
        hot("floats", () -> (float) SCALE.invokeExact(1.5f, 4L, 0.25) + (float) CRITICAL_SCALE.invokeExact(2.5f, -4L, 0.5));
        hot("on the stack", () -> (double) MANY.invokeExact(1L, 2L, 3L, 4L, 5L, 6L, 7L, .1, .2, .3, .4, .5, .6, .7, .8, .9f, -8));
        hot("variadic", () -> (double) SUM.invokeExact(2, 3, 0.5, -4, 0.125));
        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout()), cells = ARENA.allocate(16, 4);
        hot("errno", () -> (int) FAIL.invokeExact(state, 42) + " " + state.get(JAVA_INT, 0));
        hot("critical", () -> {
            MemorySegment segment = Runtime.version().feature() == 21 ? cells.fill((byte) 1) : MemorySegment.ofArray(new int[] {1, 2, 3, 4});
            return (long) INCREMENT.invokeExact(segment.asSlice(4), 2) + Arrays.toString(segment.toArray(JAVA_INT));
        });
        show("the C library", LINKER.downcallHandle(LINKER.defaultLookup().find("toupper").orElseThrow(), FunctionDescriptor.of(JAVA_INT, JAVA_INT)).invoke('a'));

        structure("swap", FunctionDescriptor.of(MIXED, MIXED), filled(MIXED));
        structure("rotate", FunctionDescriptor.of(PAIR, PAIR), filled(PAIR));
        structure("shift", FunctionDescriptor.of(LARGE, JAVA_INT, LARGE), 3, filled(LARGE));
        structure("reverse", FunctionDescriptor.of(ODD, ODD), filled(ODD));
        show("narrow, both ways", roundTrip(NARROW, OF_NARROW).invoke((byte) -100, (short) -300, '\uff00', true));
        show("floats, both ways", roundTrip(SCALE, OF_FLOATS).invoke(1.5f, 4L, 0.25));
        show("on the stack, both ways", roundTrip(MANY, OF_MANY).invoke(1L, 2L, 3L, 4L, 5L, 6L, 7L, .1, .2, .3, .4, .5, .6, .7, .8, .9f, -8));

        MemorySegment collect = stub("collect", ARENA);
        int[] countdown = {HOT};
        hot("a collection in an upcall", () -> {
            String kept = new String("kept");
            return (int) CALL.invokeExact(collect, --countdown[0]) - countdown[0] + kept;
        });
        show("from C's threads", link("call_on_threads", FunctionDescriptor.of(JAVA_INT, ADDRESS)).invoke(stub("note", ARENA)));
        show("which were daemons, and have ended", CALLERS.stream().map(it -> it.isDaemon() + " " + it.getState()).toList());
        Virtuals.start("virtual", () -> show("an upcall pins", (int) CALL.invokeExact(stub("pinned", ARENA), 0))).join();

        Arena shared = Arena.ofShared();
        MemorySegment flags = shared.allocate(8, 4), dead = stub("note", shared);
        Thread lingering = Await.start("lingering", () -> show("lingered", link("linger", FunctionDescriptor.of(JAVA_INT, ADDRESS)).invoke(flags)));
        Await.until(() -> flags.get(JAVA_INT, 0) != 0);
        System.gc();
        fails("closed during a call", shared::close);
        flags.set(JAVA_INT, 4, 7);
        lingering.join();
        shared.close();
        attempt("closed before one", () -> (int) CALL.invokeExact(dead, 1));
        attempt("a null function", () -> LINKER.downcallHandle(OF_INTS).invoke(MemorySegment.NULL, 1, 2));
        for (int i = 0; i < 600; i++) {
            try (Arena brief = Arena.ofConfined()) {
                countdown[0] += (int) CALL.invokeExact(stub("note", brief), i);
            }
        }
        show("stubs are used again", countdown[0]);

        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("an exception that escapes an upcall", "ends the VM")));
        attempt("not reached", () -> (int) CALL.invokeExact(stub("escape", ARENA), 0));
    }
}
