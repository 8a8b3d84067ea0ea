import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * {@code Mutants COUNT FILE.jar}: damages classes of the JDK at random, and prints for each whether it links or which
 * {@link LinkageError} it throws. Those that link go into the jar, each under its own name.
 */
public class Mutants {
    /** Public and exported all through, so that a copy in another package links. */
    private static final String[] ORIGINALS = {
        "java.util.StringTokenizer", "java.util.Observable", "java.io.LineNumberInputStream", "java.util.Stack",
        "java.util.function.Predicate", "java.util.function.BinaryOperator", "java.io.SequenceInputStream",
        "java.util.DoubleSummaryStatistics", "java.time.format.TextStyle", "java.io.FilterOutputStream",
        "java.util.zip.CheckedInputStream", "java.io.StringBufferInputStream", "java.text.ParsePosition",
    };

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> originals = new ArrayList<>();
        for (String name : ORIGINALS) {
            try (InputStream in = Object.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
                originals.add(new String(in.readAllBytes(), "ISO-8859-1"));
            }
        }
        Random random = new Random(1);
        try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(Path.of(args[1])))) {
            jar.setLevel(0);
            for (int number = 0; number < Integer.parseInt(args[0]); number++) {
                int choice = random.nextInt(ORIGINALS.length);
                String name = ORIGINALS[choice].replace('.', '/');
                // A name of the same length leaves the constant pool in order.
                String renamed = ("m" + number + "_".repeat(name.length())).substring(0, name.length());
                byte[] bytes = mutate(originals.get(choice).replace(name, renamed).getBytes("ISO-8859-1"), random);
                String outcome = "linked";
                try {
                    Class<?> defined = new Loader().define(bytes);
                    defined.getFields();
                    if (defined.getName().equals(renamed)) {
                        jar.putNextEntry(new ZipEntry(renamed + ".class"));
                        jar.write(bytes);
                    }
                } catch (LinkageError | SecurityException error) {
                    outcome = error.getClass().getSimpleName();
                }
                System.out.println(outcome);
            }
        }
    }

    private static byte[] mutate(byte[] bytes, Random random) {
        if (random.nextInt(50) == 0) {
            return Arrays.copyOf(bytes, random.nextInt(bytes.length));
        }
        if (random.nextInt(4) == 0) {
            bytes[7] = (byte) (48 + random.nextInt(6));
        }
        // The code is in the second half.
        int start = random.nextBoolean() ? bytes.length / 2 : 0;
        for (int count = 1 + random.nextInt(2); count > 0; count--) {
            int at = start + random.nextInt(bytes.length - start);
            bytes[at] = (byte) switch (random.nextInt(4)) {
                case 0 -> random.nextInt(256);
                case 1 -> bytes[at] ^ 1 << random.nextInt(8);
                case 2 -> bytes[at] + random.nextInt(5) - 2;
                default -> bytes[random.nextInt(bytes.length)];
            };
        }
        return bytes;
    }
}
