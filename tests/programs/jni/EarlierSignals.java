// The process starts with every signal blocked and with handlers of its own, and C threads block every signal too.
// @preload libEarlierSignals.so
// @cases TERM INT HUP
// @exit 7
package jni;

import static support.Show.hot;
import static support.Show.show;

import support.Await;

public class EarlierSignals {
    static int calls;

    static native void showMask(String label);

    static native void blockAll();

    static native void onMaskedThread(Runnable task);

    static native int touchGuardedPage();

    static native void send(String signal);

    /** Compiled code finds the null by a fault, and leaves by an invalid instruction. */
    static void trap(String label) {
        int[] array = new int[1];
        calls = 0;
        showMask(label);
        hot(label, () -> (++calls == 19_000 ? null : array).length);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("EarlierSignals");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            show("hook", args[0]);
            Runtime.getRuntime().halt(7);
        }));
        if (args[0].equals("TERM")) {
            trap("main");
            show("faults that the earlier handler mended", touchGuardedPage());
            onMaskedThread(() -> trap("attached"));
            Await.start("starter", () -> {
                Thread started = new Thread(() -> trap("started"));
                blockAll();
                started.start();
                started.join();
            }).join();
        }
        send(args[0]);
        Await.until(() -> false);
    }
}
