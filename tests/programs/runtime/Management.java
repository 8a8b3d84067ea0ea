// The management beans, Runtime, and the system properties that the VM provides.
// @options -Xmx100m -Dgiven=é
// @stress-every 4m
package runtime;

import static support.Show.attempt;
import static support.Show.show;

import java.lang.management.*;
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;
import support.Await;

public class Management {
    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
    }

    static void memory() {
        long before = collections();
        byte[] large = new byte[30 << 20];
        ManagementFactory.getMemoryMXBean().gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        show("heap", List.of(collections() > before, heap.getUsed() > large.length, heap.getMax() >> 20));
        Runtime runtime = Runtime.getRuntime();
        show("runtime", runtime.totalMemory() - runtime.freeMemory() > large.length && runtime.availableProcessors() > 0);
        show("pools", ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getUsage().getUsed()).sum() > large.length);
        show("buffers", ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).get(0).getName());
    }

    static void deadlock() throws InterruptedException {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        show("none yet", threads.findDeadlockedThreads());
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Thread first = Await.start("first", () -> {
            synchronized (monitor) {
                Await.until(lock::isLocked);
                lock.lock();
            }
        });
        Await.until(() -> threads.getThreadInfo(new long[] {id(first)}, true, false)[0].getLockedMonitors().length == 1);
        Await.start("second", () -> {
            lock.lock();
            synchronized (monitor) {
                lock.unlock();
            }
        });
        Await.until(() -> threads.findDeadlockedThreads() != null);
        show("by monitors alone", threads.findMonitorDeadlockedThreads());
        long[] ids = threads.findDeadlockedThreads();
        Arrays.sort(ids);
        for (ThreadInfo info : threads.getThreadInfo(ids, true, true)) {
            show(info.getThreadName(), List.of(info.getThreadState(), info.getLockOwnerName(), info.getLockInfo().getClassName(),
                    Arrays.stream(info.getLockedMonitors()).map(MonitorInfo::getLockedStackFrame).toList(),
                    info.getLockedSynchronizers().length));
        }
        show("threads", threads.getPeakThreadCount() >= 3 && threads.getCurrentThreadCpuTime() > 0
                && threads.dumpAllThreads(false, false).length > threads.getDaemonThreadCount());
    }

    @SuppressWarnings("deprecation")
    static long id(Thread thread) {
        return thread.getId();
    }

    public static void main(String[] args) throws Exception {
        for (String name : List.of("given", "java.vm.specification.version", "java.vm.specification.name", "java.home",
                "java.class.version", "sun.java.command", "sun.arch.data.model", "file.encoding", "sun.boot.library.path")) {
            show(name, System.getProperty(name));
        }
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("arguments", runtime.getInputArguments().containsAll(List.of("-Xmx100m", "-Dgiven=é")));
        show("times", runtime.getUptime() > 0 && runtime.getStartTime() <= System.currentTimeMillis());
        show("pid", runtime.getPid() == ProcessHandle.current().pid());
        show("classes", ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 300);
        show("system", ManagementFactory.getOperatingSystemMXBean().getArch());
        attempt("no library", () -> {
            System.load("/no/such/library.so");
            return "loaded";
        });
        memory();
        deadlock();
        System.exit(0);
    }
}
