// What the native agent of probe.c looks at. Its native methods are in the agent's library.
public class Probed {
    static class Node {
        final Node next;
        final int number;
        final String name = "node";
        final byte[] data = new byte[3];

        Node(Node next, int number) {
            this.next = next;
            this.number = number;
        }
    }

    static class Trouble extends Exception {}

    static Node list;
    static volatile int sink;

    static native void showStack();
    static native void describe(Class<?> type);
    static native void tag(Object object, long tag);
    static native void walk(Object start, Class<?> type);
    static native void collect();
    static native boolean wasCompiled();
    static native void watch(Object monitor);
    static native void misuse(Object object);

    static int hot(int n) {
        if (n < 0) showStack();
        return n * 31;
    }

    static int caller(int n) {
        return hot(n) + 1;
    }

    static void fail() throws Trouble {
        throw new Trouble();
    }

    static void contend() throws InterruptedException {
        Object monitor = new Object();
        watch(monitor);
        Thread other = new Thread(() -> { synchronized (monitor) { sink++; } }, "probed");
        synchronized (monitor) {
            monitor.wait(5);
            other.start();
            while (other.getState() != Thread.State.BLOCKED) Thread.yield();
        }
        other.join();
    }

    public static void main(String[] args) throws Exception {
        while (!wasCompiled()) {
            for (int i = 0; i < 100_000; i++) sink += caller(i);
        }
        caller(-1);
        try {
            fail();
        } catch (Trouble expected) {
            contend();
        }
        list = new Node(new Node(new Node(null, 1), 2), 3);
        describe(Node.class);
        Node local = new Node(null, 4);
        tag(list, 1);
        tag(list.next, 2);
        tag(local, 4);
        tag(new Object(), 99);
        collect();
        walk(list, Node.class);
        misuse(local);
        try {
            sink += new long[100_000_000].length;
        } catch (OutOfMemoryError expected) {
            sink = local.number;
        }
    }
}
