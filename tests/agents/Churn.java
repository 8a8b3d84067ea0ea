// Retransforms a class again and again while four threads run it. Each version agrees with itself, and no call gets
// a version older than the last that was finished before it. It prints its peak memory in KiB as an error.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

public class Churn {
    static class Versioned {
        static int version(int[] scratch) {
            int first = Integer.parseInt("#00000".substring(1));
            for (int i = 0; i < scratch.length; i++) scratch[i] += i;
            String joined = "#00000" + scratch.length;
            Throwable traced = new Throwable();
            IntSupplier captured = () -> first;
            boolean agrees = joined.startsWith("#00000") && traced.getStackTrace()[0].getLineNumber() > 0;
            return agrees && Integer.parseInt(joined.substring(1, 6)) == first ? captured.getAsInt() : -1;
        }
    }

    static volatile int making, finished;
    static volatile boolean isDone;

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]);
        AtomicInteger wrong = new AtomicInteger(), changes = new AtomicInteger();
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int last = 0; !isDone; Thread.yield()) {
                    int least = finished, version = Versioned.version(new int[64]);
                    if (version < least || version > making) wrong.incrementAndGet();
                    if (version != last) changes.incrementAndGet();
                    last = version;
                }
            });
            threads[i].start();
        }
        Agent.instrumentation.addTransformer(Agent.editing("Churn$Versioned",
            file -> Agent.replace(file, "#00000", "#" + String.valueOf(100_000 + making).substring(1))), true);
        for (int round = 1; round <= rounds; round++) {
            making = round;
            Agent.instrumentation.retransformClasses(Versioned.class);
            finished = round;
            Thread.yield();
        }
        isDone = true;
        for (Thread thread : threads) thread.join();
        System.out.println("wrong: " + wrong + ", last: " + Versioned.version(new int[1]) + ", seen: " + (changes.get() > 4));
        System.err.println(Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
    }
}
