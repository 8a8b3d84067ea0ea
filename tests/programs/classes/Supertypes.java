package classes;

import support.Assembler;
import support.Rules;

/** What defining a class throws for each bad supertype, and what a call selects or throws, with the messages. */
public class Supertypes {
    private static final String DEFINITIONS = """
        missing superclass => class 0x21 T p/Missing
        missing interface => class 0x21 T java/lang/Object p/Missing
        extends itself => class 0x21 T T
        circle => class 0x21 A B | class 0x21 B T | class 0x21 T A
        circle of interfaces => class 0x601 I java/lang/Object J | class 0x601 J java/lang/Object I
        extends an interface => class 0x21 T java/lang/Runnable
        implements a class => class 0x21 T java/lang/Object java/lang/Thread
        extends a final class => class 0x21 T java/lang/String
        overrides a final method => class 0x21 T java/lang/Object | method 0x101 notify ()V
        hides a final method => class 0x21 p/A java/lang/Object | method 0x110 m ()V | class 0x21 q/T p/A | method 0x101 m ()V
        superclass not public => class 0x20 p/A java/lang/Object | class 0x21 q/T p/A
        abstract superclass not public => class 0x21 T java/util/stream/AbstractTask
        interface not public => class 0x600 p/I java/lang/Object | class 0x21 q/T java/lang/Object p/I
        superclass not exported => class 0x21 T jdk/internal/loader/BuiltinClassLoader
        interface not exported => class 0x21 T java/lang/Object jdk/internal/access/JavaLangAccess
        prohibited package => class 0x21 java/lang/T java/lang/Object
        permitted => class 0x21 A java/lang/Object | class-attribute PermittedSubclasses 1s #T | class 0x21 T A
        not permitted => class 0x21 A java/lang/Object | class-attribute PermittedSubclasses 1s #B | class 0x21 T A
        permitted, in another package => class 0x21 p/A java/lang/Object | class-attribute PermittedSubclasses 1s #T
          class 0x20 T p/A
        sealed in another module => class 0x21 T java/lang/Object java/lang/constant/ConstantDesc
        """;

    /** {@code m=1} declares a method that returns 1, after its flags. The call is on a new {@code C}. */
    private static final String CALLS = """
        inherited default => interface I | 1 m=1 | extend C java/lang/Object I | call I
        more specific default => interface I | 1 m=1 | interface J I | 1 m=2 | extend C java/lang/Object J I | call I
        class before default => interface I | 1 m=1 | extend A java/lang/Object | 1 m=2 | extend C A I | call I
        default beside abstract => interface I | abstract | interface J | 1 m=2 | extend C java/lang/Object I J | call I
        default through a class => interface I | 1 m=1 | extend C java/lang/Object I | call C
        default replaced below => interface I | 1 m=1 | interface J I | 1 m=2 | extend A java/lang/Object I
          extend C A J | call A
        private does not implement => interface I | 1 m=1 | extend C java/lang/Object I | 2 m=2 | call I
        static does not override => extend A java/lang/Object | 1 m=1 | extend C A | 9 m=2 | call A
        other package => extend p/A java/lang/Object | 0 m=1 | extend C p/A | 1 m=2 | call p/A
        other package, widened between => extend p/A java/lang/Object | 0 m=1 | extend p/B p/A | 1 m=2
          extend C p/B | 1 m=3 | call p/A
        back in the package => extend p/A java/lang/Object | 0 m=1 | extend q/B p/A | 1 m=2 | extend p/D q/B | 1 m=3
          extend C p/D | 1 m=4 | call p/A
        narrowed between => extend p/A java/lang/Object | 1 m=1 | extend p/B p/A | 0 m=2 | extend C p/B | 1 m=3 | call p/A
        conflict => interface I | 1 m=1 | interface J | 1 m=2 | extend C java/lang/Object I J | call C
        not implemented => interface I | abstract | extend C java/lang/Object I | call I
        abstract again => extend A java/lang/Object | 1 m=1 | extend B A | abstract | extend C B | call A
        not public => interface I | abstract | extend C java/lang/Object I | 4 m=1 | call I
        not an implementor => interface I | 1 m=1 | extend C java/lang/Object | call I
        """;

    public static void main(String[] args) {
        for (String[] rule : Rules.cases(DEFINITIONS)) {
            show(rule[0], rule[1]);
        }
        for (String[] rule : Rules.cases(CALLS)) {
            show(rule[0], expand(rule[1]));
        }
    }

    private static String expand(String text) {
        return text.replaceAll("interface (\\w)", "class 0x601 $1 java/lang/Object")
            .replaceAll("extend (\\S+) (\\S+)([^|]*)",
                "class 0x21 $1 $2 $3 | method 1 <init> ()V 1 1 | aload_0 invokespecial method:$2.<init>:()V return")
            .replaceAll("(\\d) m=(\\d)", "method $1 m ()I 1 1 | bipush $2 ireturn")
            .replace("abstract", "method 0x401 m ()I")
            .replaceAll("call (\\S+)", "class 0x21 p/T java/lang/Object | method 9 run ()I 2 0 |"
                + " new #C dup invokespecial method:C.<init>:()V invokevirtual method:$1.m:()I ireturn")
            .replace("invokevirtual method:I.m:()I", "invokeinterface interface:I.m:()I 1 0");
    }

    private static void show(String label, String text) {
        Object outcome = Rules.outcome(Assembler.assemble(text));
        String cause = outcome instanceof Throwable thrown ? ", caused by " + thrown.getCause() : "";
        System.out.println(label + ": " + (outcome + cause).replaceAll("@(0x)?\\p{XDigit}+", "@"));
    }
}
