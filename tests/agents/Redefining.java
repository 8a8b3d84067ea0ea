// Transforms classes as they load, and redefines them while they are hot, inlined, running or stood in for.
import java.lang.annotation.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.jar.*;

public class Redefining {
    static final Instrumentation INSTRUMENTATION = Agent.instrumentation;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Note { String value(); long weight() default 1; }

    @Note("first")
    static class Shape0 implements Supplier<String> {
        @Note("first field") List<String> field;
        static int made;

        Shape0() { made += 1; }
        static int number() { return 1; }
        @Note("first method") public String get() { return "first"; }
        static Supplier<String> lambda(int n) { return () -> "first lambda " + n; }
        private void nothing() {}
        void callNothing() { nothing(); }
        static void fail(int[] numbers) { made = numbers.length; }
        static String await(CountDownLatch arrived, CountDownLatch go) throws Exception {
            arrived.countDown();
            go.await();
            return "first frame, which calls " + number();
        }
    }

    /** The same members in another order, with another constant pool. */
    @Note(value = "second", weight = 1L << 40)
    static class Shape1 implements Supplier<String> {
        @Note("second field") List<Integer> field;
        static int made;

        static String await(CountDownLatch arrived, CountDownLatch go) throws Exception { return "second frame"; }
        static void fail(int[] others) {
            System.getProperty("moves the bytecode");
            made = others[0];
        }
        void callNothing() { nothing(); }
        private void nothing() { made = -5; }
        static Supplier<String> lambda(int n) { return () -> n + " second lambda"; }
        @Note("second method") public String get() { return "second"; }
        static int number() { return 2; }
        Shape1() { made += 100; }
    }

    static class Plain0 { int a; int m() { return 0x1234; } }
    static class Plain1 { int a; int m() { return 1; } void added() {} }
    static class Plain2 { int a; }
    static class Plain3 { long a; int m() { return 1; } }
    static class Plain4 extends Exception { int a; int m() { return 1; } }
    static final class Plain5 { int a; int m() { return 1; } }
    static class Plain6 { int a; synchronized int m() { return 1; } }
    static class Late0 { static String text() { return "as written"; } }
    static class Late1 { static String text() { return "as written"; } }
    static class Late2 { static String text() { return "as written"; } }
    static class Spare { static String text() { return "spare"; } }

    static byte[] renamed(Class<?> from, Class<?> to) throws Exception {
        return Agent.replace(Agent.fileOf(from), from.getSimpleName(), to.getSimpleName());
    }

    static void show(String what, Callable<?> body) {
        try {
            System.out.println(what + ": " + body.call());
        } catch (Throwable thrown) {
            System.out.println(what + ": " + thrown);
        }
    }

    static long sum(IntSupplier part) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += part.getAsInt();
        return sum;
    }

    static long hot(IntSupplier part) {
        long sum = 0;
        for (int round = 0; round < 20; round++) sum = sum(part);
        return sum / 200_000;
    }

    public static void main(String[] args) throws Throwable {
        loading();
        redefining();
        refusing();
        retransforming();
        paths();
    }

    static void loading() throws Exception {
        ClassFileTransformer[] all = {
            Agent.editing("Redefining$Late0", file -> Agent.replace(file, "as written", "as changed")),
            Agent.editing("Redefining$Late1", file -> { throw new IllegalStateException(); }),
            Agent.editing("Redefining$Late2", file -> Arrays.copyOf(file, 50)),
            Agent.editing("java/util/IllegalFormatFlagsException", file -> Agent.replace(file, "Flags = '", "Sgalf = '")),
        };
        for (ClassFileTransformer transformer : all) INSTRUMENTATION.addTransformer(transformer);
        show("transformed", () -> Late0.text());
        show("after a transformer threw", () -> Late1.text());
        show("damaged", () -> Late2.text());
        show("the JDK's", () -> new IllegalFormatFlagsException("x").getMessage());
        for (ClassFileTransformer transformer : all) INSTRUMENTATION.removeTransformer(transformer);
        INSTRUMENTATION.retransformClasses(Late0.class, IllegalFormatFlagsException.class);
        show("still transformed", () -> Late0.text() + new IllegalFormatFlagsException("x").getMessage());
    }

    static void redefining() throws Throwable {
        Shape0 shape = new Shape0();
        Method early = Shape0.class.getDeclaredMethod("get");
        MethodHandle handle = MethodHandles.lookup().findStatic(Shape0.class, "number", MethodType.methodType(int.class));
        Supplier<String> lambda = Shape0.lambda(7);
        CountDownLatch arrived = new CountDownLatch(1), go = new CountDownLatch(1);
        FutureTask<String> running = new FutureTask<>(() -> Shape0.await(arrived, go));
        new Thread(running).start();
        arrived.await();
        byte[][] versions = {renamed(Shape1.class, Shape0.class), Agent.fileOf(Shape0.class), null};
        for (byte[] next : versions) {
            show("hot", () -> hot(() -> Shape0.number()) + " " + hot(() -> ((Supplier<String>) shape).get().length()));
            show("constructor", () -> { Shape0.made = 0; new Shape0(); return Shape0.made; });
            show("was empty", () -> { shape.callNothing(); return Shape0.made; });
            show("reflection", () -> early.invoke(shape));
            System.out.println("handle: " + (int) handle.invokeExact());
            show("lambdas", () -> lambda.get() + ", " + Shape0.lambda(8).get());
            show("annotations", () -> Shape0.class.getAnnotation(Note.class).weight() + " "
                + Shape0.class.getDeclaredMethod("get").getAnnotation(Note.class).value() + ", "
                + Shape0.class.getDeclaredField("field").getAnnotation(Note.class).value() + " "
                + Shape0.class.getDeclaredField("field").getGenericType());
            try {
                Shape0.fail(null);
            } catch (NullPointerException thrown) {
                System.out.println(thrown.getStackTrace()[0] + " " + thrown.getMessage());
            }
            if (next == null) break;
            INSTRUMENTATION.redefineClasses(new ClassDefinition(Shape0.class, next));
            System.gc();
            show("an early method's annotation", () -> early.getAnnotation(Note.class).value());
            go.countDown();
            show("the frame that was running", running::get);
        }
    }

    static void refusing() throws Exception {
        byte[] own = Agent.fileOf(Plain0.class), spare = Agent.replace(Agent.fileOf(Spare.class), "spare", "wrong");
        List<byte[]> bad = new ArrayList<>(List.of(Agent.fileOf(Plain1.class), Arrays.copyOf(own, 60)));
        for (Class<?> other : List.of(Plain1.class, Plain2.class, Plain3.class, Plain4.class, Plain5.class, Plain6.class)) {
            bad.add(renamed(other, Plain0.class));
        }
        // `sipush; ireturn` becomes `sipush; areturn`, and the version becomes 255.
        bad.add(Agent.replace(own, "\u0011\u0012\u0034\u00ac", "\u0011\u0012\u0034\u00b0"));
        bad.add(own.clone());
        bad.get(bad.size() - 1)[7] = -1;
        for (byte[] file : bad) {
            show("refused", () -> {
                INSTRUMENTATION.redefineClasses(new ClassDefinition(Spare.class, spare), new ClassDefinition(Plain0.class, file));
                return "nothing";
            });
        }
        show("as they were", () -> Spare.text() + " " + new Plain0().m());
        Runnable lambda = () -> {};
        for (Class<?> type : List.of(int.class, int[].class, lambda.getClass(), Object.class)) {
            show("modifiable", () -> INSTRUMENTATION.isModifiableClass(type));
        }
        show("an array", () -> { INSTRUMENTATION.retransformClasses(int[].class); return "changed"; });
    }

    static volatile int input = 5;

    static void retransforming() throws Exception {
        // `Integer.reverseBytes` is an intrinsic: its first `bipush 24` becomes `bipush 23`.
        ClassFileTransformer shift = Agent.editing("java/lang/Integer",
            file -> Agent.replace(file, "\u001a\u0010\u0018\u0078", "\u001a\u0010\u0017\u0078"));
        ClassFileTransformer text = Agent.editing("Redefining$Spare", file -> Agent.replace(file, "spare", "spore"));
        Callable<String> results = () -> Spare.text() + " " + hot(() -> Integer.reverseBytes(input));
        show("before", results);
        INSTRUMENTATION.addTransformer(shift, true);
        INSTRUMENTATION.addTransformer(text, true);
        INSTRUMENTATION.retransformClasses(Integer.class, Spare.class, Object.class, String.class);
        show("during", () -> Spare.text() + " " + Integer.reverseBytes(input));
        INSTRUMENTATION.removeTransformer(shift);
        INSTRUMENTATION.removeTransformer(text);
        INSTRUMENTATION.retransformClasses(Integer.class, Spare.class);
        show("after", results);
    }

    static JarFile jarOf(String name) throws Exception {
        Path path = Files.createTempFile(Path.of("."), "added", ".jar");
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(path))) {
            jar.putNextEntry(new JarEntry(name + ".class"));
            jar.write(Agent.replace(Agent.fileOf(Spare.class), "Redefining$Spare", name));
        }
        return new JarFile(path.toFile());
    }

    static void paths() throws Exception {
        INSTRUMENTATION.appendToBootstrapClassLoaderSearch(jarOf("OnTheBootPath123"));
        INSTRUMENTATION.appendToSystemClassLoaderSearch(jarOf("OnTheClassPath12"));
        show("boot path", () -> Class.forName("OnTheBootPath123").getClassLoader());
        show("class path", () -> Class.forName("OnTheClassPath12").getClassLoader().getName());
        Module base = Object.class.getModule(), own = Redefining.class.getModule();
        INSTRUMENTATION.redefineModule(base, Set.of(), Map.of(), Map.of("java.util", Set.of(own)), Set.of(), Map.of());
        show("opened", () -> ArrayList.class.getDeclaredField("size").trySetAccessible());
        show("size", () -> INSTRUMENTATION.getObjectSize(new long[100]));
        show("loaded", () -> List.of(INSTRUMENTATION.getAllLoadedClasses()).containsAll(List.of(Spare.class, int[].class)));
        show("initiated", () -> List.of(INSTRUMENTATION.getInitiatedClasses(Redefining.class.getClassLoader())).contains(Path.class));
    }
}
