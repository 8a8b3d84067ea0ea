import java.nio.file.Files;
import java.nio.file.Path;
import support.Assembler;

/**
 * {@code ManyClasses COUNT PER_LOADER}: defines and runs small classes, dropping each loader once it has its share.
 * Prints the sum of their results, then the milliseconds taken and the peak resident kilobytes.
 */
public class ManyClasses {
    private static final String PLACEHOLDER = "C0000000";

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** Its method's signature makes each subclass add a loader constraint. */
    public abstract static class Base {
        public static Base newest;

        public abstract int value(ManyClasses unused);
    }

    public static void main(String[] args) throws Exception {
        String template = new String(Assembler.assemble("""
            class 0x21 NAME ManyClasses$Base | field 8 ballast [B
            method 1 <init> ()V 1 1 | aload_0 invokespecial method:ManyClasses$Base.<init>:()V return
            method 1 value (LManyClasses;)I 1 2 | getstatic field:NAME.ballast:[B arraylength ireturn
            method 8 <clinit> ()V 2 0 | bipush 100 newarray 8 putstatic field:NAME.ballast:[B
            new #NAME dup invokespecial method:NAME.<init>:()V putstatic field:ManyClasses$Base.newest:LManyClasses$Base;
            return""".replace("NAME", PLACEHOLDER)).get(PLACEHOLDER), "ISO-8859-1");
        int count = Integer.parseInt(args[0]), perLoader = Integer.parseInt(args[1]);
        long start = System.nanoTime(), sum = 0;
        Loader loader = null;
        for (int number = 0; number < count; number++) {
            loader = number % perLoader == 0 ? new Loader() : loader;
            String name = Integer.toString(10_000_000 + number).replace('1', 'C');
            loader.define(template.replace(PLACEHOLDER, name).getBytes("ISO-8859-1"));
            Class.forName(name, true, loader);
            sum += Base.newest.value(null);
        }
        long milliseconds = (System.nanoTime() - start) / 1_000_000;
        String peak = Files.readString(Path.of("/proc/self/status")).split("VmHWM:\\s*")[1].split(" ")[0];
        System.out.println(sum + " " + milliseconds + " " + peak);
    }
}
