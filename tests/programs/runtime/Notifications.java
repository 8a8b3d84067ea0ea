// What the memory and thread beans measure, and what they tell their listeners.
// @options -Xmx100m -XX:+UseG1GC
// @stress-every 4m
package runtime;

import static support.Show.show;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import support.Await;

public class Notifications {
    static BlockingQueue<Notification> listenTo(Object bean) {
        BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
        ((NotificationEmitter) bean).addNotificationListener((notification, back) -> heard.add(notification), null, null);
        return heard;
    }

    static void collections() throws InterruptedException {
        var full = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class).stream()
                .filter(bean -> bean.getName().equals("G1 Old Generation")).findAny().orElseThrow();
        BlockingQueue<Notification> heard = listenTo(full);
        System.gc();
        GarbageCollectionNotificationInfo told;
        do {
            told = GarbageCollectionNotificationInfo.from((CompositeData) heard.take().getUserData());
        } while (!told.getGcCause().equals("System.gc()"));
        GcInfo last = full.getLastGcInfo();
        show("collection", List.of(told.getGcName(), told.getGcAction(), told.getGcInfo().getId() <= last.getId(),
                last.getMemoryUsageAfterGc().get("G1 Old Gen").getUsed() > 0, last.getEndTime() >= last.getStartTime()));
    }

    static void thresholds() throws InterruptedException {
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals("G1 Old Gen")).findAny().orElseThrow();
        BlockingQueue<Notification> heard = listenTo(ManagementFactory.getMemoryMXBean());
        old.setUsageThreshold(40 << 20);
        byte[] large = new byte[45 << 20];
        System.gc();
        show("threshold", List.of(heard.take().getType(), old.isUsageThresholdExceeded()));
        old.setCollectionUsageThreshold(40 << 20);
        System.gc();
        show("after collection", List.of(heard.take().getType(), old.getPeakUsage().getUsed() > large.length));
        Reference.reachabilityFence(large);
    }

    @SuppressWarnings("deprecation")
    static void contention() throws InterruptedException {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Object lock = new Object();
        show("unmeasured", threads.getThreadInfo(Thread.currentThread().getId()).getBlockedTime());
        threads.setThreadContentionMonitoringEnabled(true);
        synchronized (lock) {
            long id = Await.start("blocked", () -> {
                synchronized (lock) {
                    lock.notify();
                }
            }).getId();
            Await.until(() -> threads.getThreadInfo(id).getBlockedTime() > 20);
            show("blocked", threads.getThreadInfo(id).getLockOwnerName());
        }
        long before = threads.getCurrentThreadAllocatedBytes();
        byte[] allocated = new byte[1 << 20];
        show("allocated", threads.getCurrentThreadAllocatedBytes() - before > allocated.length);
    }

    public static void main(String[] args) throws Exception {
        collections();
        thresholds();
        contention();
        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        show("flag", diagnostic.getVMOption("MaxHeapSize").getValue());
        var server = ManagementFactory.getPlatformMBeanServer();
        show("server", server.getAttribute(new ObjectName("java.lang:type=Memory"), "Verbose"));
    }
}
