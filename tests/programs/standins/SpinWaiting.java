// A loop that calls Thread.onSpinWait sees another thread's plain writes, however long it has spun.
package standins;

import static support.Show.show;

import java.util.function.IntConsumer;
import support.Await;

public class SpinWaiting {
    static final int SPINS = 3_000_000;
    static final int[] SLOTS = new int[1];
    static boolean done;
    static int spins;
    Object message;

    static void pause() {
        spins++;
        Thread.onSpinWait();
    }

    static void handOver(String label, Runnable wait, IntConsumer release) throws InterruptedException {
        spins = 0;
        Thread spinner = new Thread(wait);
        spinner.setDaemon(true);
        spinner.start();
        Await.until(() -> spins > SPINS);
        release.accept(1);
        show(label, Await.until(() -> !spinner.isAlive()));
    }

    public static void main(String[] args) throws InterruptedException {
        handOver("static", () -> {
            while (!done) pause();
        }, value -> done = true);
        SpinWaiting box = new SpinWaiting();
        handOver("field", () -> {
            while (box.message == null) pause();
        }, value -> box.message = value);
        handOver("element", () -> {
            while (SLOTS[0] == 0) pause();
        }, value -> SLOTS[0] = value);
    }
}
