// Compiled code calls JNI functions by itself, and they see and do the same as from the interpreter.
package jni;

import static support.Show.*;

public class HotCalls {
    static int calls;

    static native int which();

    static native void rebind(boolean registers);

    native float mix(float a, byte b, double c, int[] d, long e);

    static native byte narrow(int value);

    static native Object pick(Object a, int index, Object b, Object c);

    static void meanwhile() {
        if (++calls == HOT - 100) System.gc();
        if (calls == HOT - 50) throw new IllegalStateException(new Throwable().getStackTrace()[1].toString());
    }

    public static void main(String[] args) {
        System.loadLibrary("HotCalls");
        hot("floats among integers", () -> new HotCalls().mix(0.5f, (byte) -2, 1.25, new int[3], 7) + " " + new HotCalls().mix(0, (byte) 0, 0, null, 0));
        hot("a narrow result", () -> narrow(0x1F0) + 1000);
        hot("references", () -> {
            try {
                return "" + pick(new String("a"), 0, null, "c") + pick("a", 1, new String("b"), null) + pick("a", 2, "b", null);
            } catch (IllegalStateException thrown) {
                return thrown.getMessage();
            }
        });
        int[] round = {0};
        hot("bound anew", () -> {
            if (++round[0] == HOT - 200 || round[0] == HOT - 100) rebind(round[0] == HOT - 200);
            return which();
        });
    }
}
