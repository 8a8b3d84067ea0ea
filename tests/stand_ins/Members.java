import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Prints the arguments that name no method of this JDK. Each is a class, a dot, a name, and perhaps a descriptor. */
public class Members {
    static boolean exists(String holder, String member) {
        Method[] methods;
        try {
            methods = Class.forName(holder.replace('/', '.'), false, null).getDeclaredMethods();
        } catch (ClassNotFoundException absent) {
            return false;
        }
        return member.equals("<init>") || Arrays.stream(methods).anyMatch(method -> {
            MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
            return member.equals(method.getName()) || member.equals(method.getName() + type.descriptorString());
        });
    }

    public static void main(String[] args) {
        for (String name : args) {
            if (!exists(name.substring(0, name.indexOf('.')), name.substring(name.indexOf('.') + 1))) System.out.println(name);
        }
    }
}
