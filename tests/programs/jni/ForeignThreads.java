// Threads that C code starts: with small and large stacks, detaching late or never, and forking.
package jni;

import static support.Show.failsWith;
import static support.Show.show;

public class ForeignThreads {
    static final int DETACH = 0, DETACH_IN_DESTRUCTOR = 1, ATTACH_IN_DESTRUCTOR = 2, NEVER_DETACH = 3, OWN_SIGNAL_STACK = 4;
    static final Object LOCK = new Object();
    static Thread last;
    static int calls;

    static native void onThread(Runnable task, int manner, long stackBytes);

    static native String nativeName();

    static native void enter(Object lock);

    static native int detach();

    static native int forkAndExit(int status);

    static int depth(int left) {
        return left == 0 ? 0 : 1 + depth(left - 1);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("ForeignThreads");
        for (int kilobytes : new int[] {160, 256, 1024}) {
            onThread(() -> failsWith("endless", () -> depth(-1)), DETACH, kilobytes << 10);
        }
        onThread(() -> show("a large stack is deep", depth(200_000)), DETACH, 64 << 20);
        onThread(() -> {
            Thread.currentThread().setName("renamed");
            show("C's name stays", nativeName());
            show("detaching under Java frames", detach());
        }, DETACH, 1 << 20);
        for (int manner : new int[] {DETACH, DETACH_IN_DESTRUCTOR, ATTACH_IN_DESTRUCTOR}) {
            onThread(() -> {
                last = Thread.currentThread();
                enter(LOCK);
                support.Await.start("child", () -> {});
                System.gc();
            }, manner, 1 << 20);
            synchronized (LOCK) {
                show("manner " + manner, last.getState() + " " + last.getThreadGroup() + " " + last.getContextClassLoader());
            }
        }
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> show("pending at the detach", thrown));
        onThread(() -> Integer.parseInt("x"), DETACH, 1 << 20);
        int[] array = new int[1];
        onThread(() -> support.Show.hot("trap", () -> (++calls == 19_000 ? null : array).length), OWN_SIGNAL_STACK, 1 << 20);
        onThread(() -> last = Thread.currentThread(), NEVER_DETACH, 64 << 20);
        System.gc();
        show("never detached", last.isAlive() + " " + last.getStackTrace().length);
        show("child", forkAndExit(5));
    }
}
