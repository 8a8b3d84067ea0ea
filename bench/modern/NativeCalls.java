import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Map;

/** Adds two numbers on the other side of each kind of native call. */
public class NativeCalls {
    static {
        System.loadLibrary("NativeCalls");
    }

    static final int CALLS = 10_000;
    static final FunctionDescriptor OF_INTS = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT);
    static final MethodHandle ADD = link("add", OF_INTS);
    static final MethodHandle CALL_BACK = link("call_back", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));

    static MethodHandle link(String name, FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), descriptor);
    }

    static native int addInC(int a, int b);

    static long jni() {
        int sum = 0;
        for (int i = 0; i < CALLS; i++) sum = addInC(sum, i);
        return sum;
    }

    static long downcall() throws Throwable {
        int sum = 0;
        for (int i = 0; i < CALLS; i++) sum = (int) ADD.invokeExact(sum, i);
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle add = MethodHandles.lookup().findStatic(Integer.class, "sum", OF_INTS.toMethodType());
        MemorySegment stub = Linker.nativeLinker().upcallStub(add, OF_INTS, Arena.global());
        Kernels.time(CALLS, Map.of("jni", NativeCalls::jni, "downcall", NativeCalls::downcall,
                "upcall", () -> (int) CALL_BACK.invokeExact(stub, CALLS)));
    }
}
