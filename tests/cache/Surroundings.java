import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** Prints what the class library learns of a run as it boots. With an argument, it prints only that one thing. */
public class Surroundings {
    public static void main(String[] args) throws Exception {
        switch (args.length == 0 ? "" : args[0]) {
            case "order" -> System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
            case "position" -> System.out.println(new FileOutputStream(FileDescriptor.out).getChannel().position());
            case "signal" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                new ProcessBuilder("sh", "-c", "kill -TERM $PPID").start();
                Thread.sleep(60_000);
            }
            default -> describe();
        }
    }

    @SuppressWarnings("deprecation")
    static void describe() {
        System.getProperties().forEach((name, value) -> System.out.println(name + "=" + value));
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("b").toAbsolutePath());
        System.out.println(Locale.getDefault() + " " + Charset.defaultCharset() + " \u00e9");
        System.out.println(Surroundings.class.getResource("Surroundings.class"));
        System.out.println(Integer.valueOf(1000) == Integer.valueOf(1000));
        Set<String> threads = new TreeSet<>();
        for (Thread it : Thread.getAllStackTraces().keySet()) threads.add(it.getId() + it.getName() + it.getThreadGroup());
        System.out.println(threads + " " + new Thread().getId() + " " + ManagementFactory.getThreadMXBean().getThreadCount());
        try {
            System.out.println(java.nio.ByteBuffer.allocateDirect(50 << 20).capacity());
        } catch (OutOfMemoryError full) {
            System.out.println(full.getMessage());
        }
        try {
            System.loadLibrary("absent");
        } catch (UnsatisfiedLinkError absent) {
            System.out.println(absent.getMessage());
        }
    }
}
