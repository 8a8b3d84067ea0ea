// Starting virtual threads until the heap is full throws, and the program can go on.
// @min-jdk 21
// @options -Xmx24m
// @skip stress moving: it fills the heap
package virtual;

import static support.Show.show;

import java.util.concurrent.locks.LockSupport;
import support.Virtuals;

public class Exhaustion {
    // In pieces, as a stale word in one of the VM's frames may keep one object that was just dropped.
    static byte[][] spare = new byte[96][64 << 10];

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {});
        Virtuals.together(10, index -> Thread.sleep(1));
        int count = 0;
        try {
            for (; ; count++) {
                Thread thread = Thread.startVirtualThread(LockSupport::park);
                while (count % 100 == 0 && thread.getState() == Thread.State.RUNNABLE && Runtime.getRuntime().freeMemory() > 2 << 20) Thread.yield();
            }
        } catch (OutOfMemoryError expected) {
            for (int i = 0; i < spare.length; i++) spare[i] = null;
        }
        show("many started", count > 5000);
    }
}
