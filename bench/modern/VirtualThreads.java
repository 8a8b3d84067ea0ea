import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.LongAdder;

/** Workloads of virtual threads. The arguments are a workload's name and its size. */
public class VirtualThreads {
    static final LongAdder SUM = new LongAdder();
    static volatile Object garbage;

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            switch (args[0]) {
                case "parked" -> park(threads, count, () -> {});
                case "pauses" -> park(threads, count, VirtualThreads::churn);
                case "sleeping" -> sleep(threads, count);
                case "handover" -> handOver(threads, count);
                case "server" -> serve(threads, count);
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
        System.out.println(SUM);
    }

    static void park(ExecutorService threads, int count, Runnable meanwhile) throws InterruptedException {
        CountDownLatch arrived = new CountDownLatch(count), gate = new CountDownLatch(1);
        for (int i = 0; i < count; i++) {
            threads.submit(() -> {
                arrived.countDown();
                gate.await();
                SUM.increment();
                return null;
            });
        }
        arrived.await();
        meanwhile.run();
        gate.countDown();
    }

    /** Causes young pauses, between two full collections. */
    static void churn() {
        System.gc();
        for (int i = 0; i < 4_000_000; i++) garbage = new byte[1000];
        System.gc();
    }

    static void sleep(ExecutorService threads, int count) {
        for (int i = 0; i < count; i++) {
            threads.submit(() -> {
                Thread.sleep(1000);
                SUM.increment();
                return null;
            });
        }
    }

    static void handOver(ExecutorService threads, int count) {
        SynchronousQueue<Integer> queue = new SynchronousQueue<>();
        threads.submit(() -> {
            for (int i = 0; i < count; i++) queue.put(i);
            return null;
        });
        threads.submit(() -> {
            for (int i = 0; i < count; i++) SUM.add(queue.take());
            return null;
        });
    }

    /** All the connections are open at once, and then each has twenty bytes echoed, one by one. */
    static void serve(ExecutorService threads, int count) throws IOException {
        CountDownLatch connected = new CountDownLatch(count);
        try (ServerSocket server = new ServerSocket(0, count, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < count; i++) {
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort()), accepted = server.accept();
                threads.submit(() -> {
                    try (accepted) {
                        for (int read; (read = accepted.getInputStream().read()) >= 0; ) accepted.getOutputStream().write(read);
                    }
                    return null;
                });
                threads.submit(() -> {
                    try (client) {
                        connected.countDown();
                        connected.await();
                        for (int sent = 0; sent < 20; sent++) {
                            client.getOutputStream().write(sent);
                            SUM.add(client.getInputStream().read());
                        }
                    }
                    return null;
                });
            }
        }
    }
}
