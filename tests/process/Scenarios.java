import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;

/** The programs of process.rs, chosen by the first argument. */
public class Scenarios {
    static native void crash(long address);

    static native int recurse(int depth);

    static void sayReadyAndWait() throws InterruptedException {
        System.out.println("ready");
        Thread.sleep(120_000);
        System.exit(2);
    }

    static void lockBoth(Object first, Phaser meeting, Object second) {
        synchronized (first) {
            meeting.arriveAndAwaitAdvance();
            synchronized (second) {
                System.out.println("no deadlock");
            }
        }
    }

    static void deadlock() throws InterruptedException {
        Object list = new ArrayList<String>();
        Object map = new HashMap<String, String>();
        Phaser meeting = new Phaser(2);
        new Thread(() -> lockBoth(list, meeting, map), "left").start();
        new Thread(() -> lockBoth(map, meeting, list), "right").start();
        while (ManagementFactory.getThreadMXBean().findMonitorDeadlockedThreads() == null) {
            Thread.sleep(1);
        }
        sayReadyAndWait();
    }

    static void writeToClosedPipe() {
        while (!System.out.checkError()) {
            System.out.println("unread");
        }
        try (FileOutputStream out = new FileOutputStream(FileDescriptor.out)) {
            out.write(1);
        } catch (IOException e) {
            System.err.println(System.out.checkError() + " " + e);
        }
    }

    static void startThreadsUntilRefused() throws InterruptedException {
        Semaphore end = new Semaphore(0);
        List<Thread> started = new ArrayList<>();
        while (started.size() < 1000) {
            Thread thread = new Thread(null, end::acquireUninterruptibly, "large", 256L << 20);
            try {
                thread.start();
                started.add(thread);
            } catch (OutOfMemoryError e) {
                System.out.println(e.getMessage() + "\n" + thread.getState());
                break;
            }
        }
        end.release(started.size());
        for (Thread thread : started) {
            thread.join();
        }
        new Thread(() -> System.out.println("started again")).start();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "crash" -> {
                System.load(args[1]);
                crash(8);
            }
            case "recurse" -> {
                System.load(args[1]);
                recurse(Integer.MAX_VALUE);
            }
            case "traces" -> {
                Thread busy = new Thread(() -> {
                    while (true) Thread.onSpinWait();
                });
                busy.setDaemon(true);
                busy.start();
                int deep = 0;
                while (deep < 100) deep += Math.min(1, busy.getStackTrace().length);
                System.out.println("traced");
                Thread.getAllStackTraces();
            }
            case "hook" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
                sayReadyAndWait();
            }
            case "deadlock" -> deadlock();
            case "pipe" -> writeToClosedPipe();
            case "refused" -> startThreadsUntilRefused();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
