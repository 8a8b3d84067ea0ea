// TCP and UDP on the loopback address, selectors, pipes, and threads woken from blocking calls.
package library;

import static support.Show.failsWith;
import static support.Show.show;

import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.util.Arrays;
import java.util.Random;
import support.Await;

public class Sockets {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static void echo() throws Exception {
        try (ServerSocket server = new ServerSocket()) {
            server.bind(ANY_PORT);
            Thread echo = Await.start("echo", () -> {
                try (Socket peer = server.accept()) {
                    peer.getOutputStream().write(peer.getInputStream().readAllBytes());
                }
            });
            byte[] sent = new byte[300_000];
            new Random(1).nextBytes(sent);
            try (Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
                client.getOutputStream().write(sent);
                // The other thread is blocked in native code, which must not hold a collection up.
                System.gc();
                client.shutdownOutput();
                show("echoed", Arrays.equals(sent, client.getInputStream().readAllBytes()));
            }
            echo.join();
            server.setSoTimeout(20);
            failsWith("nobody calls", server::accept);
        }
    }

    static void select() throws Exception {
        try (Selector selector = Selector.open(); DatagramChannel channel = DatagramChannel.open().bind(ANY_PORT)) {
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("woken", selector.wakeup().select());
            channel.send(ByteBuffer.wrap(new byte[] {1, 2, 3}), channel.getLocalAddress());
            ByteBuffer received = ByteBuffer.allocate(4);
            show("ready", selector.select());
            channel.receive(received);
            show("datagram", received.array());
        }
    }

    static void interrupt() throws Exception {
        Pipe pipe = Pipe.open();
        Thread reader = Await.start("reader", () -> pipe.source().read(ByteBuffer.allocate(1)));
        Thread.sleep(50);
        reader.interrupt();
        reader.join();
        show("still open", pipe.source().isOpen());
    }

    public static void main(String[] args) throws Exception {
        echo();
        select();
        interrupt();
    }
}
