// Code that javac never writes: unbalanced monitors, huge frames, and a loop made of an exception handler alone.
// @stress-every 8m
package bytecodes;

import static support.Show.hot;
import static support.Show.show;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import support.Assembler;

public class Irregular {
    static final String DESCRIPTOR = "(Ljava/lang/Object;Ljava/lang/Object;)I";
    static final String PLAIN = "method 0x9 run " + DESCRIPTOR + " 2 3 | ";
    static final String SYNCHRONIZED = "method 0x29 run " + DESCRIPTOR + " 2 3 | ";

    static Method assemble(String text) throws ReflectiveOperationException {
        ClassLoader loader = Assembler.loader(Assembler.assemble("version 49 | " + text));
        return loader.loadClass("T").getMethod("run", Object.class, Object.class);
    }

    static Object outcome(Method method, Object first, Object second) throws IllegalAccessException {
        try {
            return method.invoke(null, first, second);
        } catch (InvocationTargetException thrown) {
            return thrown.getCause().getClass().getName();
        }
    }

    static void check(String label, int rounds, String text) throws ReflectiveOperationException {
        Method method = assemble(text);
        Object first = new Object(), second = new Object();
        hot(label, rounds, () -> new Object[] {outcome(method, first, second), Thread.holdsLock(first), Thread.holdsLock(second)});
    }

    static void monitors() throws ReflectiveOperationException {
        check("enters only", 4000, PLAIN + "aload_0 monitorenter iconst_1 ireturn");
        check("exits only", 4000, PLAIN + "aload_0 monitorexit iconst_1 ireturn");
        check("throws inside", 4000, PLAIN + "aload_0 monitorenter aconst_null athrow");
        check("crossed", 4000,
            PLAIN + "aload_0 monitorenter aload_1 monitorenter aload_0 monitorexit aload_1 monitorexit iconst_1 ireturn");
        check("exits the method's own", 4000, SYNCHRONIZED + "ldc_w #T monitorexit iconst_1 ireturn");
        check("and throws", 4000, SYNCHRONIZED + "ldc_w #T monitorexit aconst_null athrow");
        check("and enters it again", 4000, SYNCHRONIZED + "ldc_w #T monitorexit ldc_w #T monitorenter iconst_1 ireturn");
        check("entered in a loop", 3, PLAIN + """
            sipush 5000s istore_2 A: aload_0 monitorenter iinc 2 -1 iload_2 ifne @A
            sipush 5000s istore_2 B: aload_0 monitorexit iinc 2 -1 iload_2 ifne @B iconst_1 ireturn""");
    }

    static void frames() throws ReflectiveOperationException {
        check("huge frames recurse", 3, "method 0x9 run " + DESCRIPTOR + " 2 60000 | aload_0 wide astore 59999s"
            + " aload_0 aload_1 invokestatic method:T.run:" + DESCRIPTOR + " ireturn");
    }

    static void handlerLoop() throws Exception {
        Method spin = assemble(PLAIN + """
            aload_0 checkcast #java/lang/Runnable invokeinterface interface:java/lang/Runnable.run:()V 1 0
            aload_1 checkcast #java/lang/Error A: athrow B:
            catch A B A""");
        CountDownLatch started = new CountDownLatch(1);
        Thread spinner = new Thread(() -> {
            try {
                show("never ends", outcome(spin, (Runnable) started::countDown, new Error()));
            } catch (IllegalAccessException unexpected) {
                show("never starts", unexpected);
            }
        });
        spinner.setDaemon(true);
        spinner.start();
        started.await();
        Thread.sleep(20);
        System.gc();
        show("a handler that covers its own throw lets the collector run", spinner.isAlive());
    }

    public static void main(String[] args) throws Exception {
        monitors();
        frames();
        handlerLoop();
    }
}
