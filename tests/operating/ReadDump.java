import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints what VisualVM's library finds in a heap dump of Server. */
public class ReadDump {
    static String text(Object string) {
        StringBuilder text = new StringBuilder();
        var bytes = (PrimitiveArrayInstance) ((Instance) string).getValueOfField("value");
        bytes.getValues().forEach(value -> text.append((char) Byte.parseByte(value)));
        return text.toString();
    }

    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        JavaClass server = heap.getJavaClassByName("Server"), orders = heap.getJavaClassByName("Server$Order");
        System.out.println(orders.getInstancesCount() + " orders, each a " + orders.getSuperClass().getName());
        Instance order = orders.getInstances().stream().filter(it -> it.getValueOfField("id").equals(7L)).findAny().get();
        for (String field : "paid grade currency count cents weight rate".split(" ")) {
            System.out.println(field + " " + order.getValueOfField(field));
        }
        System.out.println(text(order.getValueOfField("customer")));
        System.out.println("after " + ((Instance) order.getValueOfField("previous")).getValueOfField("id"));
        List<String> path = new ArrayList<>();
        // An application's class is a root on minijvm, and is held by its loader on HotSpot.
        for (Instance step = order; ; step = step.getNearestGCRootPointer()) {
            if (!path.contains("java.lang.Class")) path.add(step.getJavaClass().getName());
            if (step.isGCRoot()) break;
        }
        System.out.println("held through " + path);

        var large = (PrimitiveArrayInstance) server.getValueOfStaticField("LARGE");
        System.out.println(large.getLength() + " longs, the last " + large.getValues().get(large.getLength() - 1));
        Instance local = heap.getJavaClassByName("Server$Local").getInstances().get(0);
        var frame = (JavaFrameGCRoot) heap.getGCRoots(local).iterator().next();
        StackTraceElement holder = frame.getThreadGCRoot().getStackTrace()[frame.getFrameNumber()];
        String thread = text(frame.getThreadGCRoot().getInstance().getValueOfField("name"));
        System.out.println("a local of " + holder + " in " + thread);
        System.out.println("given " + heap.getSystemProperties().getProperty("given"));

        // The library gives null for a reference to an object that the dump lacks.
        long dangling = 0;
        for (var all = heap.getAllInstancesIterator(); all.hasNext(); ) {
            for (FieldValue value : all.next().getFieldValues()) {
                if (value instanceof ObjectFieldValue target && !value.getValue().equals("0") && target.getInstance() == null) {
                    dangling++;
                }
            }
        }
        System.out.println(dangling + " dangling");
    }
}
