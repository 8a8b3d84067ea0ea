// A collection gets in while compiled code is at long work. Each method looks at a weak reference before and after
// that work, which only a pause between the two can clear.
// The options make `java` poll in every loop.
// @options -XX:+UseG1GC -XX:LoopStripMiningIter=1
// @minijvm-options -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,jit.Polls::apart*
package jit;

import static support.Show.show;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.function.Predicate;
import support.Await;

public class Polls {
    static final RuntimeException THROWN = new RuntimeException();
    static byte[] bytes;
    static byte[] others;
    static volatile boolean isOver;

    static boolean loopOfFills(WeakReference<Object> weak) {
        byte[] array = bytes;
        boolean before = weak.refersTo(null);
        for (int round = 0; round < 100; round++) Arrays.fill(array, (byte) round);
        return !before && weak.refersTo(null);
    }

    static boolean nestedCopies(WeakReference<Object> weak) {
        boolean before = weak.refersTo(null);
        for (int outer = 0; outer < 2; outer++) {
            for (int inner = 0; inner < 6; inner++) System.arraycopy(bytes, 0, others, 0, bytes.length);
            Arrays.fill(bytes, (byte) outer);
        }
        return !before && weak.refersTo(null);
    }

    static boolean runOfFills(WeakReference<Object> weak) {
        boolean before = weak.refersTo(null);
        Arrays.fill(bytes, (byte) 1);
        Arrays.fill(others, (byte) 2);
        Arrays.fill(bytes, (byte) 3);
        Arrays.fill(others, (byte) 4);
        Arrays.fill(bytes, (byte) 5);
        Arrays.fill(others, (byte) 6);
        return !before && weak.refersTo(null);
    }

    static void apartFill() { Arrays.fill(bytes, (byte) 1); }

    static boolean runOfCalls(WeakReference<Object> weak) {
        boolean before = weak.refersTo(null);
        apartFill();
        apartFill();
        apartFill();
        return !before && weak.refersTo(null);
    }

    static boolean apartDescend(WeakReference<Object> weak, int depth) {
        boolean before = depth == 0 ? weak.refersTo(null) : apartDescend(weak, depth - 1);
        Arrays.fill(bytes, (byte) depth);
        return before;
    }

    static boolean returnsThatFill(WeakReference<Object> weak) {
        return !apartDescend(weak, 10) && weak.refersTo(null);
    }

    static boolean loopOfThrows(WeakReference<Object> weak) {
        boolean before = weak.refersTo(null);
        for (int round = 0; round < 20; round++) {
            try {
                Arrays.fill(bytes, (byte) round);
                throw THROWN;
            } catch (RuntimeException expected) {
                others[0]++;
            }
        }
        return !before && weak.refersTo(null);
    }

    static void isInterrupted(String name, Predicate<WeakReference<Object>> work) throws InterruptedException {
        bytes = new byte[64];
        others = new byte[64];
        WeakReference<Object> idle = new WeakReference<>(name);
        for (int round = 0; round < 4000; round++) work.test(idle);
        bytes = new byte[16 << 10];
        others = new byte[16 << 10];
        isOver = false;
        Thread collector = Await.start("collector", () -> {
            for (int collections = 0; collections < 200 && !isOver; collections++) {
                Thread.sleep(1);
                System.gc();
            }
            isOver = true;
        });
        boolean gotIn = false;
        while (!gotIn && !isOver) gotIn = work.test(new WeakReference<>(new Object()));
        isOver = true;
        collector.join();
        show(name, gotIn);
    }

    public static void main(String[] args) throws InterruptedException {
        isInterrupted("loop of fills", Polls::loopOfFills);
        isInterrupted("nested copies", Polls::nestedCopies);
        isInterrupted("run of fills", Polls::runOfFills);
        isInterrupted("run of calls", Polls::runOfCalls);
        isInterrupted("returns that fill", Polls::returnsThatFill);
        isInterrupted("loop of throws", Polls::loopOfThrows);
    }
}
