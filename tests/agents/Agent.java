// The agent that the tests start with, and their ways of editing class files.
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.function.UnaryOperator;

public class Agent {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        System.out.println("premain: " + options);
        if ("fail".equals(options)) throw new IllegalStateException("as asked");
    }

    public static void agentmain(String options, Instrumentation given) {
        instrumentation = given;
        System.out.println("agentmain: " + options);
    }

    static byte[] fileOf(Class<?> type) throws Exception {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    /** Replaces each text with the next, which is as long. */
    static byte[] replace(byte[] file, String... pairs) {
        String text = new String(file, StandardCharsets.ISO_8859_1);
        for (int i = 0; i < pairs.length; i += 2) text = text.replace(pairs[i], pairs[i + 1]);
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    static ClassFileTransformer editing(String name, UnaryOperator<byte[]> edit) {
        return new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String found, Class<?> old, ProtectionDomain domain, byte[] file) {
                return name.equals(found) ? edit.apply(file) : null;
            }
        };
    }
}
