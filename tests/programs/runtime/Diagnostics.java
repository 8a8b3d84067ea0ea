// The diagnostic commands, the VM's flags, and what dumps of other threads show.
// @options -Xmx100m -XX:+UseG1GC -XX:MaxDirectMemorySize=3m -Dgiven=yes
// @stress-every 8m
package runtime;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import support.Await;
import support.Loader;

public class Diagnostics {
    static final List<Diagnostics> COUNTED = Stream.generate(Diagnostics::new).limit(321).toList();

    static class Mortal {}

    static String command(String name, String... arguments) throws JMException {
        ObjectName bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, name, new Object[] {arguments}, signature);
    }

    static void commands() throws JMException {
        WeakReference<Object> garbage = new WeakReference<>(new Object());
        show("collected", command("gcRun") + command("gcRunFinalization") + garbage.get());
        show("histogram", command("gcClassHistogram").lines().map(line -> line.trim().split(" +"))
                .filter(row -> row.length > 3 && row[3].equals(Diagnostics.class.getName())).map(row -> row[1]).toList());
        ReentrantLock held = new ReentrantLock();
        held.lock();
        for (String dump : List.of(command("threadPrint"), command("threadPrint", "-l"), command("threadPrint", "-l=false"))) {
            show("threads", List.of(dump.contains("Diagnostics.commands("), dump.contains("ReentrantLock$NonfairSync)")));
        }
        held.unlock();
        show("command line", command("vmCommandLine").lines().filter(line -> line.startsWith("java_command")).toList());
        show("flags", command("vmFlags").contains("-XX:MaxHeapSize=104857600 "));
        show("properties", command("vmSystemProperties").lines().filter(line -> line.startsWith("given")).toList());
        show("uptime", command("vmUptime").matches("\\d+\\.\\d{3} s\n"));
        show("version", command("vmVersion").contains("\nJDK " + Runtime.version().feature()));
        show("help", command("help").contains("\nGC.run\n") + " " + command("help", "GC.run").lines().findFirst());
        attempt("no help", () -> command("help", "GC.walk"));
        failsWith("no such option", () -> command("threadPrint", "-q"));
        failsWith("no such command", () -> command("gcWalk"));
    }

    static void below(int depth, Semaphore end) {
        if (depth == 0) {
            end.acquireUninterruptibly();
        } else {
            below(depth - 1, end);
        }
    }

    @SuppressWarnings("deprecation")
    static ThreadInfo info(Thread thread, int depth) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId(), depth);
    }

    static void dumps() throws Exception {
        Semaphore end = new Semaphore(0);
        Thread deep = Await.startUntil(Thread.State.WAITING, "deep", () -> below(1100, end));
        show("frames", List.of(deep.getStackTrace().length, Thread.getAllStackTraces().get(deep).length,
                info(deep, Integer.MAX_VALUE).getStackTrace().length));
        end.release();
        Pipe pipe = Pipe.open();
        Thread reader = Await.start("reader", () -> pipe.source().read(ByteBuffer.allocate(1)));
        show("in native code, asked without a trace", Await.until(() -> info(reader, 0).isInNative()));
        pipe.sink().close();
    }

    public static void main(String[] args) throws Exception {
        commands();
        dumps();
        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String flag : "MaxHeapSize MaxDirectMemorySize MaxJavaStackTraceDepth UseG1GC UseZGC Heap".split(" ")) {
            attempt(flag, () -> diagnostic.getVMOption(flag));
        }
        for (GarbageCollectorMXBean collector : ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)) {
            boolean isFull = collector.getName().contains("Old");
            show(collector.getName(), isFull && (Integer) collector.getLastGcInfo().get("GcThreadCount") > 0);
        }
        long before = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
        Array.newInstance(Diagnostics.class, new int[200]);
        show("arrays are not counted", ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount() < before + 100);
        Array.newInstance(new Loader("own", name -> name.endsWith("Mortal")).loadClass(Mortal.class.getName()), new int[200]);
        Await.collected(() -> ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 0);
        show("nor when they are unloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() < 200);
    }
}
