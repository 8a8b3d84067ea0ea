// An agent that keeps retransforming loaded classes at random. Each time it gives their methods up to two more locals,
// so that they are new methods to the VM and do the same as before.
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.concurrent.locks.LockSupport;

public class Unsettling extends Thread implements ClassFileTransformer {
    private final Instrumentation instrumentation;
    private long seed = System.nanoTime() | 1;

    private Unsettling(Instrumentation instrumentation) {
        super(Thread.currentThread().getThreadGroup().getParent(), "Unsettling");
        this.instrumentation = instrumentation;
    }

    public static void premain(String options, Instrumentation instrumentation) {
        Unsettling agent = new Unsettling(instrumentation);
        instrumentation.addTransformer(agent, true);
        agent.setDaemon(true);
        agent.start();
    }

    private int random(int bound) {
        seed ^= seed << 13;
        seed ^= seed >>> 7;
        seed ^= seed << 17;
        return (int) ((seed >>> 1) % bound);
    }

    @Override
    public void run() {
        while (true) {
            try {
                unsettleOne();
            } catch (OutOfMemoryError programsDoing) {
                // Some programs fill the heap.
            } catch (Throwable thrown) {
                // The JDK throws this when it has no room to make another error.
                if (thrown instanceof InternalError && thrown.getMessage() == null) continue;
                thrown.printStackTrace();
                Runtime.getRuntime().halt(99);
            }
            LockSupport.parkNanos(2_000_000);
        }
    }

    /** Half the time it takes a class of the program's own, which are the few. */
    private void unsettleOne() throws Exception {
        Class<?>[] all = instrumentation.getAllLoadedClasses();
        ClassLoader wanted = random(2) == 0 ? null : ClassLoader.getSystemClassLoader();
        for (int tries = 0; tries < all.length; tries++) {
            Class<?> chosen = all[random(all.length)];
            if (chosen.getClassLoader() == wanted && instrumentation.isModifiableClass(chosen)) {
                instrumentation.retransformClasses(chosen);
                return;
            }
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        if (old == null) return null;
        ByteBuffer in = ByteBuffer.wrap(file.clone()).position(8);
        int code = 0;
        for (int index = 1, count = in.getChar(); index < count; index++) {
            int tag = in.get(), size = tag == 1 ? in.getChar() : "???4488224444??324422".charAt(tag) - '0';
            if (tag == 1 && size == 4 && in.getInt(in.position()) == 0x436F6465) code = index;
            if (size == 8 && tag != 1) index++;
            skip(in, size);
        }
        skip(in, 6);
        skip(in, 2 * in.getChar());
        for (int lists = 0; lists < 2; lists++) {
            for (int members = in.getChar(); members > 0; members--) {
                skip(in, 6);
                for (int attributes = in.getChar(); attributes > 0; attributes--) {
                    int kind = in.getChar(), length = in.getInt(), locals = in.position() + 2;
                    if (kind == code) in.putChar(locals, (char) (in.getChar(locals) + random(3)));
                    skip(in, length);
                }
            }
        }
        return in.array();
    }

    private static void skip(ByteBuffer in, int bytes) {
        in.position(in.position() + bytes);
    }
}
