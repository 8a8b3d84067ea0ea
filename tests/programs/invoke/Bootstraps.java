// Dynamic constants, handle constants and call sites that javac would not write. Each is tried twice, since a
// failure must be remembered.
package invoke;

import static support.Show.attempt;
import static support.Show.failsWith;

import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import support.Assembler;
import support.Show;

public class Bootstraps {
    static final String LOOKUP = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final String TYPE = "Ljava/lang/invoke/MethodType;";
    static final String OBJECT = "Ljava/lang/Object;";
    static final String OWN = "handle:6:method:invoke/Bootstraps.";
    static final String CONSTANT = OWN + "constant:" + LOOKUP + "Ljava/lang/Class;[" + OBJECT + ")" + OBJECT;
    static final String SITE = OWN + "site:" + LOOKUP + TYPE + "[" + OBJECT + ")" + OBJECT;
    static final String LAMBDA = "handle:6:method:java/lang/invoke/LambdaMetafactory.metafactory:" + LOOKUP + TYPE + TYPE
            + "Ljava/lang/invoke/MethodHandle;" + TYPE + ")Ljava/lang/invoke/CallSite;";
    static final String CONCAT = "handle:6:method:java/lang/invoke/StringConcatFactory.makeConcatWithConstants:" + LOOKUP
            + TYPE + "Ljava/lang/String;[" + OBJECT + ")Ljava/lang/invoke/CallSite;";
    static final String TEXT = ":()Ljava/lang/String;";

    static int calls;

    public sealed interface Closed {
        record Only() implements Closed {}
    }

    public static String open() {
        return "open";
    }

    private static String secret() {
        return "secret";
    }

    public static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object... arguments) {
        return switch (name) {
            case "null" -> null;
            case "exception" -> throw new IllegalStateException();
            case "error" -> throw new AssertionError(++calls);
            case "linkage" -> throw new LinkageError("call " + ++calls);
            case "byte" -> (byte) -3;
            case "array" -> new int[] {++calls};
            default -> Arrays.deepToString(arguments);
        };
    }

    public static Object site(MethodHandles.Lookup lookup, String name, MethodType type, Object... arguments) {
        Object value = constant(lookup, name, Object.class, arguments);
        return value instanceof String ? new ConstantCallSite(MethodHandles.constant(Object.class, value)) : value;
    }

    /** The second bootstrap method serves the dynamic constants among the first one's arguments. */
    static Show.Value assemble(String code, String bootstrap, String... arguments) throws ReflectiveOperationException {
        String text = "class-attribute BootstrapMethods 2s %s %ds %s %s 0s|method 0x9 run ()%s 2 0|%s areturn"
                .formatted(bootstrap, arguments.length, String.join(" ", arguments), CONSTANT, OBJECT, code);
        Method run = Assembler.loader(Assembler.assemble(text)).loadClass("T").getMethod("run");
        return () -> {
            try {
                return run.invoke(null);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        };
    }

    static void twice(String label, Show.Value value) {
        attempt(label, value);
        attempt("again", value);
    }

    static void constants() throws ReflectiveOperationException {
        for (String name : new String[] {"null", "exception", "error", "linkage", "array", "plain"}) {
            twice(name, assemble("ldc_w dynamic:0:" + name + ":" + OBJECT, CONSTANT));
            twice(name, assemble("invokedynamic indy:0:" + name + ":()" + OBJECT + " 0s", SITE));
        }
        for (String constant : new String[] {"byte:B", "byte:I", "byte:C", "null:I"}) {
            String box = " invokestatic method:java/lang/Integer.valueOf:(I)Ljava/lang/Integer;";
            twice(constant, assemble("ldc_w dynamic:0:" + constant + box, CONSTANT));
        }
        for (String arguments : new String[] {"dynamic:1:null:" + OBJECT, "dynamic:1:array:" + OBJECT, "#Missing",
            "int:1 long:2 $text #[I type:(I)V dynamic:1:byte:J " + OWN + "open" + TEXT}) {
            twice("arguments", assemble("ldc_w dynamic:0:plain:" + OBJECT, CONSTANT, arguments.split(" ")));
        }
        String itself = "dynamic:0:plain:" + OBJECT;
        failsWith("its own argument", assemble("ldc_w " + itself, CONSTANT, itself)::get);
        for (String handle : new String[] {"6:method:invoke/Bootstraps.secret" + TEXT, "5:method:invoke/Bootstraps.open" + TEXT,
            "6:method:invoke/Bootstraps.missing:()V", "5:method:java/util/List.size:()I", "2:field:invoke/Bootstraps.calls:I",
            "5:method:[I.clone:()" + OBJECT, "5:method:java/lang/invoke/MethodHandle.invokeExact:(I)V"}) {
            failsWith(handle, assemble("ldc_w handle:" + handle, CONSTANT)::get);
        }
    }

    static void lambda(String label, String type, String method, String checked) throws ReflectiveOperationException {
        String code = "invokedynamic indy:0:get:()L" + type + "; 0s";
        failsWith(label, assemble(code, LAMBDA, "type:()" + OBJECT, OWN + method + TEXT, "type:" + checked)::get);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        constants();
        lambda("usual", "java/util/function/Supplier", "open", "()Ljava/lang/String;");
        lambda("private", "java/util/function/Supplier", "secret", "()" + OBJECT);
        lambda("a parameter too many", "java/util/function/Supplier", "open", "(I)" + OBJECT);
        lambda("primitive result", "java/util/function/Supplier", "open", "()I");
        lambda("a class", "java/lang/Object", "open", "()" + OBJECT);
        lambda("sealed", "invoke/Bootstraps$Closed", "open", "()" + OBJECT);
        for (String recipe : new String[] {"$<\1>", "$\1\1", "$\1\2 int:5", "$\1\2", "$\1 $spare", "int:7"}) {
            twice("recipe", assemble("iconst_1 invokedynamic indy:0:join:(Z)Ljava/lang/String; 0s", CONCAT, recipe.split(" ")));
        }
    }
}
