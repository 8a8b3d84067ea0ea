package generator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * {@code Generator FOLDER FIRST END [EDITED]} writes a random program {@code P<seed>.java} for each seed from FIRST up to END. Each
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

    /** Changes one class. It gets a field, which moves its others and its subclasses'; or some arithmetic changes. */
    private static String edit(String program, int seed) {
        boolean isArithmetic = seed % 6 >= 4;
        Pattern place = Pattern.compile(isArithmetic ? " \\^ " : "\\bclass \\w+[\\w <>,.]*\\{");
        List<MatchResult> places = place.matcher(program).results().toList();
        if (places.isEmpty()) return program;
        MatchResult chosen = new Dice(seed).pick(places);
        String text = isArithmetic ? " | " : chosen.group() + " long added;";
        return program.substring(0, chosen.start()) + text + program.substring(chosen.end());
    }

    public static void main(String[] args) throws IOException {
        boolean isEdited = args.length > 3 && Boolean.parseBoolean(args[3]);
        Path folder = Files.createDirectories(Path.of(args[0]));
        for (int seed = Integer.parseInt(args[1]); seed < Integer.parseInt(args[2]); seed++) {
            String program = program("P" + seed, seed);
            Files.writeString(folder.resolve("P" + seed + ".java"), isEdited ? edit(program, seed) : program);
        }
    }
}
