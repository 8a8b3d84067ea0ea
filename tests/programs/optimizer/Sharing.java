import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** What other threads, pauses, class initialization and unloading forbid. */
public class Sharing {
    static final Plain PLAIN = new Plain(3);
    static final Leaky LEAKY = new Leaky(4);
    static int own;
    static long sum;
    static Object leaked;

    int left;
    int plain;
    volatile int flag;
    Object next;
    Class<?> type = CharSequence.class;

    static {
        for (int i = 0; i < 4000; i++) {
            own += ownStaticIsNotChecked() & 1;
        }
    }

    record Plain(int value) {}

    record Leaky(int value) {
        Leaky {
            leaked = this;
        }
    }

    static class Parent {
        static final int FIXED;

        static {
            for (int i = 0; i < 4000; i++) {
                sum += inheritedStaticIsChecked();
            }
            FIXED = 5;
        }
    }

    static class Child extends Parent {
        static int read() {
            return FIXED;
        }
    }

    // @lacks initialize
    static int ownStaticIsNotChecked() {
        return own;
    }

    // @has CallRuntime initialize, Load (field
    static int inheritedStaticIsChecked() {
        return Child.read();
    }

    // @lacks Load
    static int finalOfRecordFolds() {
        return PLAIN.value();
    }

    // @has Load (field
    static int finalOfLeakedRecordDoesNotFold() {
        return LEAKY.value();
    }

    // @loops-have MonitorExit, MonitorEnter
    static void lockIsLeftEachTimeRound(Sharing shared) {
        for (;;) {
            synchronized (shared) {
                if (--shared.left < 0) {
                    return;
                }
            }
        }
    }

    synchronized void step() {
        plain++;
    }

    // @loops-have 1 MonitorExit, 1 MonitorEnter
    static void locksWithinOneRoundAreJoined(Sharing shared, int count) {
        for (int i = 0; i < count; i++) {
            shared.step();
            shared.step();
        }
    }

    // @has 1 Load (field
    static int loadIsReused(Sharing shared) {
        return shared.plain * 3 ^ shared.plain;
    }

    // @has 5 Load (field
    static int loadIsNotReusedAfterAcquiring(Sharing shared, AtomicInteger atomic) {
        int total = shared.plain + shared.flag + shared.plain + atomic.getOpaque() + shared.plain;
        VarHandle.acquireFence();
        total += shared.plain;
        synchronized (shared) {
            return total + shared.plain;
        }
    }

    // @loops-have Load (field
    static int loadIsNotHoistedOverAcquiring(Sharing shared, AtomicInteger atomic, int count) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += atomic.getAcquire() + shared.plain;
        }
        return total;
    }

    // @loops-have Poll
    static void loopOfKernelsPolls(byte[] bytes) {
        for (int i = 0; i < 100; i++) {
            Arrays.fill(bytes, (byte) i);
        }
    }

    // @has CallLeaf
    // @lacks Poll
    static void oneCopyHasNoPoll(byte[] bytes) {
        System.arraycopy(bytes, 0, bytes, 1, bytes.length - 1);
    }

    // @has 1 Poll
    static void runOfCopiesPolls(byte[] bytes) {
        for (int i = 0; i < 5; i++) {
            System.arraycopy(bytes, 0, bytes, 1, bytes.length - 1);
        }
    }

    // @has 1 Poll
    // @loops-lack Poll
    static int shortLoopAfterCallHasPollInFront(int[] array, int count) {
        Thread.holdsLock(array);
        for (int i = 0; i < count; i++) {
            if (array[i & 7] != 0) {
                return i;
            }
        }
        return -1;
    }

    // @has 1 Store.post
    static Sharing storeAfterPollKeepsItsBarrier(byte[] bytes) {
        Thread.holdsLock(bytes);
        Sharing made = new Sharing();
        if (Arrays.equals(bytes, 0, 20, bytes, 1, 21)) {
            own++;
        }
        made.next = bytes;
        return made;
    }

    // @loops-have KeepAlive
    static int hoistedClassKeepsItsMirror(Sharing shared, Object[] objects, long count) {
        int total = 0;
        for (long i = 0; i < count; i += 1 + total % 2) {
            total += shared.type.isInstance(objects[total & 1]) ? 1 : 0;
        }
        return total;
    }

    // @has IsSubtype
    // @lacks KeepAlive
    static boolean classReadAtOnceKeepsNothing(Sharing shared, Object object) {
        return shared.type.isInstance(object);
    }

    public static void main(String[] args) {
        Sharing shared = new Sharing();
        AtomicInteger atomic = new AtomicInteger(2);
        byte[] bytes = new byte[64];
        sum += Parent.FIXED;
        for (int i = 0; i < 4000; i++) {
            shared.left = 5;
            lockIsLeftEachTimeRound(shared);
            locksWithinOneRoundAreJoined(shared, 20);
            sum += finalOfRecordFolds() + finalOfLeakedRecordDoesNotFold() + loadIsReused(shared);
            sum += loadIsNotReusedAfterAcquiring(shared, atomic) + loadIsNotHoistedOverAcquiring(shared, atomic, 20);
            loopOfKernelsPolls(bytes);
            oneCopyHasNoPoll(bytes);
            runOfCopiesPolls(bytes);
            sum += shortLoopAfterCallHasPollInFront(new int[] {0, 0, 0, 0, 0, 0, 0, i % 2}, 20);
            leaked = storeAfterPollKeepsItsBarrier(bytes);
            sum += hoistedClassKeepsItsMirror(shared, new Object[] {"", i}, 20);
            sum += classReadAtOnceKeepsNothing(shared, i % 2 == 0 ? "" : bytes) ? 1 : 0;
        }
        System.out.println(sum + " " + own + " " + Arrays.hashCode(bytes));
    }
}
