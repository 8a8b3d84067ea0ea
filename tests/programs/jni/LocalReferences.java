// Local references are used again in whatever order they are deleted, and those that are alive keep their objects.
package jni;

import static support.Await.collected;
import static support.Show.show;

import java.lang.ref.WeakReference;

public class LocalReferences {
    static final Integer[] NUMBERS = new Integer[1000];

    /** Whether few distinct references were seen, and each held the right object. */
    static native boolean replaceAtRandom(Integer[] numbers, int alive, boolean inFrames);

    static native void replaceOnAttachedThread(Runnable task);

    static native boolean dropsWhatAFrameHeld();

    static WeakReference<Object> last;

    static Object fresh() {
        Object made = new Object();
        last = new WeakReference<>(made);
        return made;
    }

    static boolean isLastCollected() throws InterruptedException {
        return collected(() -> last.refersTo(null));
    }

    public static void main(String[] args) {
        System.loadLibrary("LocalReferences");
        java.util.Arrays.setAll(NUMBERS, Integer::valueOf);
        for (int alive : new int[] {1, 2, 200}) {
            show(alive + " alive", replaceAtRandom(NUMBERS, alive, false));
            show(alive + " alive, deleted from inner frames", replaceAtRandom(NUMBERS, alive, true));
        }
        replaceOnAttachedThread(() -> show("in a call from C", replaceAtRandom(NUMBERS, 3, true)));
        show("a popped frame holds nothing", dropsWhatAFrameHeld());
    }
}
