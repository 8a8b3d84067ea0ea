package generator;

/**
 * Writes a program that makes its methods hot on a plugin, and lets go of the plugin's loader while the plugin's classes
 * are still inlined, in profiles, in the compile queue, in stack traces, or the classes of objects that were never allocated.
 */
final class Loaders {
    /** Each loader defines these classes anew. */
    private static final String PLUGIN = """
            public static class Part implements LongSupplier, Supplier<Object> {
                static int made;
                $FIELDS
                final Object inner;

                public Part(int n, Object inner) { this.inner = inner; $FILL }
                public $LOCKED long getAsLong() { return $SUM; }
                public Object get() { return inner; }
            }

            public static class Special extends Part {
                public Special(int n, Object inner) { super(n + 1, inner); }
                public long getAsLong() { return ~super.getAsLong(); }
            }

            public static class Failure extends RuntimeException {
                public Failure(boolean traced) { super(null, null, false, traced); }
            }

            public static class Maker implements IntFunction<Object>, LongSupplier {
                int number;

                public long getAsLong() { return number; }
                static Object copy(int n) { Maker copy = new Maker(); copy.number = n; return copy; }

                public Object apply(int n) {
                    if (n < 0) throw $THROWN;
                    return $PRODUCT;
                }
            }
            """;

    /** Nothing but the field {@code plugin} keeps the loader, once {@code warm} has returned. */
    private static final String HOST = """
            static Object use#(int n, int rare) {
                Object made = plugin.apply(n);
                plugin = null;
                $MIDDLE
                $ENDING
            }

            static void warm#(IntFunction<Object> maker, int calls) {
                for (int i = 0; i < calls; i++) { plugin = maker; use#(i, 0); }
                plugin = maker;
            }

            """;

    private final Dice dice;
    /** A hidden class dies by itself, and cannot have lambdas on every JDK. */
    private final boolean isHidden;

    Loaders(Dice dice) {
        this.dice = dice;
        isHidden = dice.oneIn(5);
    }

    String program(String name) {
        StringBuilder members = new StringBuilder("static IntFunction<Object> plugin;\nstatic long sink;\n\n");
        int hosts = 1 + dice.below(2);
        for (int i = 0; i < hosts; i++) {
            members.append(HOST.replace("#", Integer.toString(i)).replace("$MIDDLE", middle()).replace("$ENDING", ending()));
        }
        String main = dice.several(2, 3, "", index -> generation(index % hosts));
        return Generator.program(name, members + plugin(), "Object kept;\n" + main + "Journal.note(sink);").replace("$NAME", name);
    }

    private String plugin() {
        int fields = 1 + dice.below(4);
        return PLUGIN.replace("$FIELDS", dice.several(fields, fields, " ", i -> "%s f%d;".formatted(dice.pick(Type.ALL).keyword, i)))
                .replace("$FILL", dice.several(fields, fields, " ", i -> "f%d += %s;".formatted(i, dice.pick("n", "n * 77", "-1", "made++"))))
                .replace("$SUM", dice.several(fields, fields, " * 31 + ", i -> "(long) f" + i))
                .replace("$LOCKED ", dice.maybe(3, "synchronized "))
                .replace("$THROWN", dice.pick("new IllegalStateException()", "new Failure(true)"))
                .replace("$PRODUCT", product(dice.below(3)));
    }

    private String product(int depth) {
        String inner = depth == 0 ? "null" : product(depth - 1);
        return switch (dice.below(depth == 0 ? 7 : 10)) {
            case 0 -> "copy(n)";
            case 1 -> isHidden ? "copy(-n)" : "(LongSupplier) () -> n * 3L";
            case 2 -> isHidden ? "copy(1)" : dice.pick("new Failure(false)", "new Part[1]", "new Special[2][1]", "Part.class");
            case 3, 4 -> "new Part(n, %s)".formatted(inner);
            case 5 -> "new Special(n, %s)".formatted(inner);
            case 6 -> "new Part[] {new Special(n, %s)}".formatted(inner);
            case 7 -> "Optional.of(%s)".formatted(inner);
            case 8 -> "new Object[] {%s, %s}".formatted(inner, product(0));
            default -> "((n & 1) == 0 ? (Object) (%s) : %s)".formatted(inner, product(0));
        };
    }

    private String middle() {
        return dice.several(0, 2, " ", index -> dice.pick("Plugins.collectIfAsked();", "sink += made.getClass().isArray() ? 1 : 2;",
                "if (made instanceof LongSupplier part) sink += part.getAsLong();", "for (int i = 0; i < (n & 7); i++) sink += i;"));
    }

    /** Gives up the object only if {@code rare} is 1, which comes as a surprise. */
    private String ending() {
        String ending = dice.pick("return rare == 0 ? null : made;", "return rare == 0 ? null : new Object[] {made, made};",
                "if (rare != 0) return made.getClass(); return null;", "switch (rare) { case 1: return made; default: return null; }",
                "try { sink += n / (1 - rare); return null; } catch (ArithmeticException e) { return made; }",
                "if (rare != 0) { System.gc(); return made; } return null;");
        return dice.oneIn(4) ? "synchronized (made) { %s }".formatted(ending) : ending;
    }

    /** The life of one loader. Some are dropped just as their methods become hot. */
    private String generation(int host) {
        String maker = isHidden ? "Plugins.hidden(MethodHandles.lookup(), \"$NAME$Maker\")" : "Plugins.load(\"$NAME$\", %b)".formatted(dice.oneIn(3));
        String warm = "warm%d(%s, %d);\n".formatted(host, maker, dice.oneIn(4) ? 100 + dice.below(100) : 400);
        if (dice.oneIn(5)) return warm + "plugin = null;\nSystem.gc();\n";
        return warm + """
                %s
                try { kept = use%d(%d, 1); } catch (RuntimeException thrown) { kept = thrown; plugin = null; }
                System.gc();
                Journal.note(Plugins.describe(kept));
                kept = null;
                """.formatted(dice.pick("", "Plugins.askToCollect();", "Plugins.exhaustHeap();"), host, dice.oneIn(5) ? -1 : dice.below(100));
    }
}
