// With libjsig, a library's handlers get the signals that are not the VM's, and only those.
// @preload libjsig.so
package jni;

import static support.Show.hot;

public class ChainedSignals {
    static int calls;

    static native void install();

    static native void provoke();

    public static void main(String[] args) {
        System.loadLibrary("ChainedSignals");
        install();
        int[] array = new int[1];
        hot("null", () -> (++calls == 19_000 ? null : array).length);
        provoke();
        hot("null again", () -> array[++calls == 38_000 ? 1 : 0]);
    }
}
