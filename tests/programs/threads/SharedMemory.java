// Closing a shared arena stops the threads that are reading it, in compiled loops too, before its memory is freed.
// @min-jdk 25
// @stress-every 8m
package threads;

import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReference;
import support.Await;

public class SharedMemory {
    static volatile long total;

    static long sum(ByteBuffer bytes) {
        long sum = 1;
        for (int index = 0; index < bytes.capacity(); index++) {
            sum += bytes.get(index);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        ByteBuffer small = Arena.ofShared().allocate(100).asByteBuffer();
        for (int round = 0; round < 20_000; round++) {
            total = sum(small);
        }
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            // Large enough for the C library to unmap it.
            MemorySegment large = arena.allocate(40 << 20);
            AtomicReference<Class<?>> thrown = new AtomicReference<>();
            total = 0;
            Thread reader = Await.start("reader", () -> {
                try {
                    for (ByteBuffer bytes = large.asByteBuffer(); ; ) {
                        total = 1;
                        total = sum(bytes);
                    }
                } catch (IllegalStateException closed) {
                    thrown.set(closed.getClass());
                }
            });
            Await.until(() -> total > 0);
            arena.close();
            reader.join();
            show("reader", thrown.get());
        }
    }
}
