package generator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * {@code Generator FOLDER FIRST END} writes a random program {@code P<seed>.java} for each seed from FIRST up to END. Each
 * prints one line, which no timing can change. They use the classes of {@code generator.runtime}, whose {@code Batch}
 * runs them.
 */
public final class Generator {
    private Generator() {}

    /** A program that prints what {@code main} has noted in the journal. */
    static String program(String name, CharSequence members, CharSequence main) {
        return """
                import generator.runtime.*;
                import java.lang.invoke.*;
                import java.util.*;
                import java.util.concurrent.atomic.*;
                import java.util.concurrent.locks.*;
                import java.util.function.*;

                public class %s {
                %s
                    public static void main(String[] args) throws Throwable {
                %s        Journal.print("%1$s");
                    }
                }
                """.formatted(name, members.toString().indent(4), main.toString().indent(8));
    }

    private static String program(String name, int seed) {
        Dice dice = new Dice(seed);
        return switch (seed % 6) {
            case 0 -> new Handovers(dice).program(name);
            case 1 -> new Initializers(dice).program(name);
            case 2 -> new Loaders(dice).program(name);
            case 3 -> new LibraryCalls(dice).program(name);
            default -> new Arithmetic(dice).program(name);
        };
    }

    public static void main(String[] args) throws IOException {
        Path folder = Files.createDirectories(Path.of(args[0]));
        for (int seed = Integer.parseInt(args[1]); seed < Integer.parseInt(args[2]); seed++) {
            Files.writeString(folder.resolve("P" + seed + ".java"), program("P" + seed, seed));
        }
    }
}
