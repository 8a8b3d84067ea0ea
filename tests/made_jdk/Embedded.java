/** What embed.c calls. */
public class Embedded {
    static native int twice(int number);

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static void work() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += twice(Integer.toString(i).length());
        }
        System.gc();
        System.out.println(sum + " " + System.getProperty("given") + " " + (Runtime.getRuntime().maxMemory() >> 20));
        System.err.println(System.getProperty("java.vm.name") + " in " + System.getProperty("java.home"));
        try {
            descend(0);
        } catch (StackOverflowError error) {
            greet();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(Embedded::greet, "shutdown hook"));
    }

    static void greet() {
        System.out.println("hello from " + Thread.currentThread().getName());
    }

    static void linger() {
        Thread starter = Thread.currentThread();
        new Thread(() -> {
            try {
                starter.join(200);
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
            System.out.println("straggler sees " + starter.getName() + " alive " + starter.isAlive());
        }).start();
    }

    static void exit() {
        System.exit(5);
    }
}
