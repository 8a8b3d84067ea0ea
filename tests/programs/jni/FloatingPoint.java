// Java keeps its subnormals and its rounding beside C code that gives them up, as one built with -ffast-math does.
package jni;

import static support.Show.show;

import support.Await;

public class FloatingPoint {
    static volatile double tiny = Double.MIN_NORMAL, ten = 10;

    static {
        System.loadLibrary("FloatingPoint");
    }

    static class Initialized {
        static {
            compute("an initializer");
        }
    }

    /** Whether C's mode was still there after the calls. */
    static native boolean callInOtherMode(Runnable task);

    static native void onThreadInOtherMode(Runnable task);

    static void compute(String label) {
        show(label, Double.doubleToRawLongBits(tiny / 4) + " " + Double.doubleToRawLongBits(1 / ten));
    }

    public static void main(String[] args) throws Exception {
        compute("after loading");
        Await.start("started", () -> compute("a new thread")).join();
        show("C's mode is kept", callInOtherMode(() -> compute("called back")));
        onThreadInOtherMode(() -> compute("attached"));
    }
}
