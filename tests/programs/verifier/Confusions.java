// @skip deopt stress256 stress512 stress1024: little runs
package verifier;

import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.Map;
import support.Assembler;
import support.Rules;

/** Class files that try to pass one type off as another, by what verification takes on trust. */
public class Confusions {
    private static final String RUN = "method 9 run ()I 4 1 |";
    private static final String COLLECT = " invokestatic method:java/lang/System.gc:()V ";
    private static final String CASES = """
        returns 5 => RUN iconst_0 ifeq @A lconst_1 goto @B | frame | A: ldc_w $x fconst_1
          frame / top top | B: COLLECT iconst_5 ireturn
        returns 0 => method 9 c ([Ljava/lang/Runnable;)I 1 1 | aload_0 instanceof #[Ljava/lang/Runnable; ireturn
          RUN iconst_1 anewarray #java/lang/String invokestatic method:T.c:([Ljava/lang/Runnable;)I ireturn
        IllegalAccessError => class 0x601 I java/lang/Object | method 2 p ()I 1 1 | iconst_1 ireturn
          method 9 c (LI;)I 1 1 | aload_0 invokespecial interface:I.p:()I ireturn
          class 0x21 T java/lang/Object | RUN ldc_w $x invokestatic interface:I.c:(LI;)I ireturn
        Index 99999999 => method 9 c ([IC)I 2 2 | aload_0 iload_1 iaload ireturn
          RUN ldc_w int:70000 newarray 10 ldc_w int:99999999 invokestatic method:T.c:([IC)I ireturn
        returns 0 => RUN new #java/lang/ref/WeakReference COLLECT pop iconst_0 ireturn
        IllegalAccessError => RUN new #java/lang/Class COLLECT pop iconst_0 ireturn
        Error => class 0x21 T jdk/internal/reflect/MagicAccessorImpl | RUN bipush 64 arraylength ireturn
        VerifyError => RUN goto @N | frame / =N | invokespecial method:T.<init>:()V iconst_0 ireturn
          frame | N: new int:1 iconst_0 ireturn
        returns 0 => version 49 | RUN iconst_0 ireturn D: nop H: pop pop pop return | catch D H H
        returns 0 => version 49 | RUN iconst_0 ireturn D: nop H: nop | catch D H H
        returns 0 => version 50 | RUN iconst_0 goto @X D: nop H: iconst_1 iconst_1 X: ireturn | catch D H H
        returns 1 => version 49 | RUN iconst_0 iconst_1 goto @H D: nop H: iadd ireturn | catch D H H
        returns 2 => version 49 | RUN aconst_null athrow D: nop H: pop pop L: pop iconst_2 ireturn | catch D H H | catch 0 D L
        """;

    private static final class Loader extends ClassLoader {
        private final Map<String, byte[]> classes;

        Loader(ClassLoader parent, String text) {
            super(parent);
            classes = Assembler.assemble(text);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            byte[] bytes = name.contains("+") ? Assembler.assemble("class 0x21 " + name + " java/lang/Object").get(name)
                : classes.get(name);
            return loaded != null ? loaded
                : bytes != null ? defineClass(name, bytes, 0, bytes.length) : super.loadClass(name, resolve);
        }
    }

    public static void main(String[] args) throws Exception {
        Rules.checkAll("", CASES.replace("RUN", RUN).replace("COLLECT", COLLECT));
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        show("a mirror of no class", outcome(() ->
            field.getType().getMethod("allocateInstance", Class.class).invoke(field.get(null), Class.class)));
        show("superclass of the same loader", mergeToSuperclass(""));
        show("superclass of another loader", mergeToSuperclass("class 0x21 S java/lang/Object | field 1 f I |"));
        show("the next hidden class's name", foreseeHiddenName());
    }

    /** Where an A and a B meet, the value is the parent loader's S, whatever S means to the method's own class. */
    private static Object mergeToSuperclass(String ownClasses) {
        Loader parent = new Loader(null, "class 0x21 S java/lang/Object | field 1 f I | class 0x21 A S | class 0x21 B S");
        return outcome(() -> Class.forName("T", true, new Loader(parent, "version 49 |" + ownClasses + """
            class 0x21 T java/lang/Object | method 9 m (LA;LB;)I 1 2
            aload_0 ifnull @B aload_0 goto @M B: aload_1 M: getfield field:S.f:I ireturn""")));
    }

    private static Object foreseeHiddenName() throws ReflectiveOperationException {
        Class<?> host = Class.forName("T", true, new Loader(null, """
            method 9 lookup ()Ljava/lang/Object; 1 0
            invokestatic method:java/lang/invoke/MethodHandles.lookup:()Ljava/lang/invoke/MethodHandles$Lookup; areturn"""));
        MethodHandles.Lookup lookup = (MethodHandles.Lookup) host.getMethod("lookup").invoke(null);
        String header = "class 0x21 H java/lang/Object | field 1 f I |";
        String name = lookup.defineHiddenClass(Assembler.assemble(header).get("H"), true).lookupClass().getName();
        StringBuilder outcomes = new StringBuilder();
        // The library may define hidden classes of its own between two of these.
        long guess = Long.parseUnsignedLong(name.substring("H/0x".length()), 16) + 40;
        byte[] bytes = Assembler.assemble(header + "method 9 m (LH+0x" + String.format("%016x", guess)
            + ";)I 1 1 | aload_0 getfield field:H.f:I ireturn").get("H");
        for (int attempt = 0; attempt < 40; attempt++) {
            outcomes.append(outcome(() -> lookup.defineHiddenClass(bytes, true)).charAt(0));
        }
        return outcomes;
    }

    private interface Step {
        Object run() throws ReflectiveOperationException;
    }

    private static String outcome(Step step) {
        try {
            step.run();
            return "accepted";
        } catch (LinkageError | ReflectiveOperationException error) {
            return (error.getCause() == null ? error : error.getCause()).getClass().getSimpleName();
        }
    }
}
