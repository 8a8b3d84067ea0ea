// Compiled code lets go of its locks, and sees what another thread hands over.
// @minijvm-options -Xbatch
package jit;

import static support.Show.show;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.invoke.VolatileCallSite;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import support.Await;

public class Handovers {
    static final int WARM = 100_000;
    static final CallSite SITE = new VolatileCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    final Object inner = new Object();
    final AtomicInteger atomic = new AtomicInteger();
    boolean done;
    long rounds;
    volatile boolean isWarm;

    void block() {
        for (;;) synchronized (this) { if (done) return; }
    }

    synchronized boolean isDone() { return done; }

    void method() {
        while (!isDone()) { }
    }

    void twice() {
        while (!isDone() & !isDone()) { }
    }

    void nested() {
        for (;;) synchronized (this) { synchronized (inner) { if (done) return; } }
    }

    void counted() {
        for (int i = 0; i >= 0; i = (i + 1) & 0xFFFF) synchronized (this) { if (done) return; }
    }

    void blockAroundLoop() {
        for (;;) synchronized (this) {
            if (done) return;
            for (int i = 0; i < atomic.getPlain() + 4; i++) rounds++;
        }
    }

    void opaque() {
        while (atomic.getOpaque() == 0) { }
    }

    void acquire() {
        while (atomic.getAcquire() == 0 || !done) { }
    }

    void fence() {
        while (!done) VarHandle.acquireFence();
    }

    static void endsWhenTold(String name, Consumer<Handovers> loop) throws InterruptedException {
        Handovers shared = new Handovers();
        Thread poller = Await.start(name, () -> loop.accept(shared));
        Thread.sleep(80);
        synchronized (shared) { shared.done = true; }
        shared.atomic.set(1);
        poller.join();
        show(name, "ended");
    }

    static volatile Leaky leaked;
    static volatile boolean isMade;

    record Leaky(int value, Handovers reader) {
        Leaky {
            leaked = this;
            while (!reader.isWarm) Thread.yield();
        }
    }

    int beforeAndAfter(Leaky leaky, int round) {
        int before = leaky.value;
        isWarm = round == WARM;
        while (isWarm && !isMade) Thread.yield();
        return 10 * before + leaky.value;
    }

    /** A final field that is read while its constructor runs is read again after a handover. */
    static void finalFieldOfLeakedRecord() throws InterruptedException {
        Handovers reader = new Handovers();
        Leaky whole = new Leaky(0, new Handovers() {{ isWarm = true; }});
        isMade = true;
        for (int round = 0; round < 20_000; round++) reader.beforeAndAfter(whole, round % 2 == 0 ? WARM : 0);
        isMade = false;
        Thread maker = Await.start("maker", () -> isMade = new Leaky(7, reader) != null);
        Await.until(() -> leaked != whole);
        show("leaked record", reader.beforeAndAfter(leaked, WARM));
        maker.join();
    }

    static int folded() throws Throwable { return (int) INVOKER.invokeExact(); }

    /** Once a thread has seen a call site's new target, its compiled code does not call the old one. */
    static void callSiteNeverGoesBack() throws Throwable {
        MethodHandle[] targets = new MethodHandle[6];
        for (int i = 0; i < targets.length; i++) targets[i] = MethodHandles.constant(int.class, i + 1);
        CallSite[] opaque = {SITE};
        AtomicInteger calls = new AtomicInteger();
        Thread setter = Await.start("setter", () -> {
            for (MethodHandle target : targets) {
                int start = calls.get();
                Await.until(() -> calls.get() - start > 10_000);
                SITE.setTarget(target);
            }
        });
        int stale = 0;
        for (int newest = 0; newest < targets.length; calls.incrementAndGet()) {
            newest = (int) opaque[0].getTarget().invokeExact();
            if (folded() < newest) stale++;
        }
        setter.join();
        show("stale targets", stale);
    }

    public static void main(String[] args) throws Throwable {
        endsWhenTold("block", Handovers::block);
        endsWhenTold("method", Handovers::method);
        endsWhenTold("twice", Handovers::twice);
        endsWhenTold("nested", Handovers::nested);
        endsWhenTold("counted", Handovers::counted);
        endsWhenTold("block around a loop", Handovers::blockAroundLoop);
        endsWhenTold("opaque", Handovers::opaque);
        endsWhenTold("acquire", Handovers::acquire);
        endsWhenTold("fence", Handovers::fence);
        finalFieldOfLeakedRecord();
        callSiteNeverGoesBack();
    }
}
