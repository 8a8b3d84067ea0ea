import java.util.Map;
import support.Assembler;
import support.Rules;

/** Tries a class on each side of each of minijvm's limits, and prints the first line of the outcome. */
public class Limits {
    public static void main(String[] args) throws Exception {
        inheritance("0x21 C%d C%d");
        inheritance("0x601 C%d java/lang/Object C%d");
        // Each handler's frame is compared with the locals after each store.
        for (int size : new int[] {100, 5000}) {
            show("method 9 m ()V 1 " + size + "| iconst_0 wide 54 " + (size - 1) + "s " + "iconst_0 istore_0 ".repeat(size)
                + "return | frame" + " top".repeat(size) + " / #java/lang/Throwable | H: athrow" + "| catch 0 H H".repeat(size));
        }
        // Each subroutine calls the next twice, so the copies double with each level.
        for (int depth : new int[] {8, 60}) {
            StringBuilder text = new StringBuilder("version 49 | method 9 m ()V 1 64 | jsr @S0 return");
            for (int level = 0; level < depth; level++) {
                text.append(" S%1$d: astore %1$d jsr @S%2$d jsr @S%2$d ret %1$d".formatted(level, level + 1));
            }
            show(text + " S" + depth + ": astore 63 ret 63");
        }
        // Each Dynamic constant takes the one before as its argument.
        for (int depth : new int[] {500, 20_000}) {
            String cast = " handle:6:method:java/lang/invoke/ConstantBootstraps.explicitCast:(Ljava/lang/invoke/"
                + "MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;Ljava/lang/Object;)Ljava/lang/Object; 1s ";
            StringBuilder table = new StringBuilder("class-attribute BootstrapMethods " + (depth + 1) + "s" + cast + "int:7");
            for (int level = 0; level < depth; level++) {
                table.append(cast).append("dynamic:" + level + ":c:I");
            }
            show(table + "| method 9 run ()I 1 0 | ldc_w dynamic:" + depth + ":c:I ireturn");
        }
        StringBuilder fields = new StringBuilder(), reads = new StringBuilder();
        for (int number = 0; number < 15_000; number++) {
            fields.append("field 9 f%1$d I | attribute ConstantValue int:%1$d |".formatted(number));
            reads.append(" getstatic field:T.f%d:I iadd".formatted(number));
        }
        show(fields + "method 9 run ()I 2 0 | iconst_0" + reads + " ireturn");
        System.out.println(Rules.outcome(Map.of("T", new byte[(256 << 20) + 1])));
    }

    private static void inheritance(String declaration) throws ClassNotFoundException {
        StringBuilder text = new StringBuilder("class " + declaration.split(" ")[0] + " C1 java/lang/Object");
        for (int depth = 2; depth <= 2001; depth++) {
            text.append("| class ").append(declaration.formatted(depth, depth - 1));
        }
        ClassLoader loader = Assembler.loader(Assembler.assemble(text.toString()));
        try {
            for (int depth = 1; depth <= 2001; depth++) {
                Class.forName("C" + depth, true, loader);
            }
        } catch (LinkageError error) {
            System.out.println(error);
        }
    }

    private static void show(String text) {
        System.out.println(Rules.outcome(Assembler.assemble(text)).toString().lines().findFirst().orElseThrow());
    }
}
