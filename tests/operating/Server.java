import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/** Serves itself on loopback, and obeys the lines of its input. It holds objects that a heap dump must show. */
public class Server {
    static class Item {
        final long id;

        Item(long id) {
            this.id = id;
        }
    }

    static class Order extends Item {
        boolean paid = true;
        byte grade = -3;
        char currency = '€';
        short count = -300;
        int cents = 123_456_789;
        float weight = 1.5f;
        double rate = -0.25;
        String customer;
        Order previous;

        Order(long id, Order previous) {
            super(id);
            this.customer = "customer " + id;
            this.previous = previous;
        }
    }

    static class Local {}

    static final List<Order> ORDERS = new ArrayList<>();
    static final long[] LARGE = new long[300_000];
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile Object sink;

    interface Work {
        void run() throws Exception;
    }

    static void repeat(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    work.run();
                }
            } catch (Exception | OutOfMemoryError stopped) {
                sink = null;
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void serve() throws IOException {
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort()), served = listener.accept();
        repeat("server", () -> served.getOutputStream().write(new byte[served.getInputStream().read() * 100]));
        repeat("client", () -> {
            client.getOutputStream().write(200);
            new DataInputStream(client.getInputStream()).readFully(new byte[20_000]);
            Thread.sleep(2);
        });
    }

    static void exhaust() {
        List<long[]> hoard = new ArrayList<>();
        try {
            while (true) {
                hoard.add(new long[10_000]);
            }
        } catch (OutOfMemoryError error) {
            hoard.clear();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int id = 0; id < 321; id++) {
            ORDERS.add(new Order(id, id == 0 ? null : ORDERS.get(id - 1)));
        }
        LARGE[LARGE.length - 1] = -7;
        Local local = new Local();
        LOCK.lock();
        serve();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = "start"; line != null; line = input.readLine()) {
            switch (line) {
                case "exhaust" -> exhaust();
                case "halt" -> Runtime.getRuntime().halt(4);
                default -> {}
            }
            System.out.println("ready");
        }
        sink = local;
    }
}
