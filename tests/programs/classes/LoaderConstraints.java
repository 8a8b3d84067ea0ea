package classes;

import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import support.Assembler;

/** Two loaders each define a class {@code S}, and each way in which they could confuse the two is refused. */
public class LoaderConstraints {
    private static final String S = "class 0x21 S java/lang/Object |";
    private static final String PARENT = S + """
        class 0x21 A java/lang/Object | field 9 f LS; | method 0x101 m (LS;)V | method 9 s ([[LS;)V 0 1 | return
        class 0x601 I java/lang/Object | method 0x401 m ()LS;""";
    private static final String RUN = "method 9 run ()V 1 0 |";

    private static final class Loader extends ClassLoader {
        private final Map<String, byte[]> classes;

        Loader(String name, ClassLoader parent, String text) {
            super(name, parent);
            classes = Assembler.assemble(text);
        }

        Class<?> define(String name) {
            return defineClass(name, classes.get(name), 0, classes.get(name).length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : classes.containsKey(name) ? define(name) : super.loadClass(name, resolve);
        }
    }

    private interface Step {
        Object run() throws ReflectiveOperationException;
    }

    public static void main(String[] args) throws Exception {
        String[] users = {
            "class 0x21 T A | method 0x101 m (LS;)V |" + RUN + "return",
            "class 0x21 T java/lang/Object I | method 0x101 m ()LS; |" + RUN + "return",
            "class 0x21 T java/lang/Object |" + RUN + "getstatic field:A.f:LS; return",
            "class 0x21 T java/lang/Object |" + RUN + "aconst_null invokestatic method:A.s:([[LS;)V return",
        };
        for (String user : users) {
            for (String order : new String[] {"pcu", "puc", "cup", "upc"}) {
                Loader parent = new Loader("parent", null, PARENT), child = new Loader("child", parent, S + user);
                for (char step : order.toCharArray()) {
                    show(order + " " + step, step == 'u'
                        ? () -> child.loadClass("T").getMethod("run").invoke(null)
                        : () -> Class.forName("S", false, step == 'p' ? parent : child));
                }
            }
        }

        Loader parent = new Loader("parent", null, PARENT);
        Loader first = new Loader("first", parent, S + users[2]), second = new Loader("second", parent, S + users[2]);
        for (Loader loader : new Loader[] {first, second}) {
            show("joins", () -> Class.forName("T", true, loader).getMethod("run").invoke(null));
        }
        show("first of three", () -> first.define("S"));
        show("bound through the third", () -> second.define("S"));
        show("duplicate", () -> first.define("T"));
    }

    private static void show(String label, Step step) {
        Object outcome;
        try {
            outcome = step.run();
        } catch (InvocationTargetException thrown) {
            outcome = thrown.getCause();
        } catch (LinkageError | ReflectiveOperationException error) {
            outcome = error;
        }
        System.out.println(label + ": " + String.valueOf(outcome).replaceAll("@\\p{XDigit}+", "@"));
    }
}
