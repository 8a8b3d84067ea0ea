package verifier;

import support.Assembler;
import support.Rules;

/** Old code with {@code jsr} and {@code ret}: what runs, and what is rejected. */
public class Subroutines {
    private static final String CASES = """
        returns 2 => method 9 run ()I 1 2 | iconst_0 istore_0 jsr @S jsr_w @@S iload_0 ireturn S: astore_1 iinc 0 1 ret 1
        returns 42 => method 9 run ()I 1 3 | iconst_0 istore_0 jsr @A jsr @A iload_0 ireturn
          A: astore_1 iinc 0 1 jsr @B jsr @B ret 1 | B: astore_2 iinc 0 10 wide 169 2s
        returns 7 => method 9 run ()I 1 3 | iconst_0 istore_0 jsr @A iload_0 ireturn
          A: astore_1 jsr @B iinc 0 100 ret 1 | B: astore_2 iinc 0 7 ret 1
        returns 3 => method 9 run ()I 2 2 | iconst_0 istore_0 L: jsr @S iload_0 ireturn
          S: astore_1 iinc 0 1 iload_0 iconst_3 if_icmplt @L ret 1
        returns 5 => method 9 run ()I 1 1 | jsr @S iconst_0 ireturn S: pop iconst_5 ireturn
        returns a => method 9 run ()Ljava/lang/String; 1 2 | iconst_0 istore_0 jsr @S ldc_w $a astore_0 jsr @S aload_0 areturn
          S: astore_1 ret 1
        returns 9 => method 9 run ()I 2 2 | iconst_0 istore_0 jsr @S iload_0 ireturn
          S: astore_1 T: iconst_1 iload_0 idiv pop H0: ret 1 H: pop iinc 0 9 goto @T | catch T H0 H
        returns 21 => method 9 run ()I 1 2 | iconst_0 istore_0 jsr @S jsr @S iload_0 ireturn
          S: astore_1 iload_0 tableswitch align @@D 0i 0i @@Z D: iinc 0 19 Z: iinc 0 1 ret 1
        VerifyError => method 9 m (I)V 1 2 | jsr @S return S: astore_1 iload_0 ifeq @L ret 1 L: ret 1
        VerifyError => method 9 m ()V 1 1 | iconst_0 istore_0 ret 0
        VerifyError => method 9 m ()V 1 1 | jsr @S return S: astore_0 aload_0 pop ret 0
        VerifyError => method 9 m ()V 1 1 | jsr @S return S: athrow
        VerifyError => method 9 m ()V 1 1 | jsr @S return S: astore_0 iconst_0 istore_0 ret 0
        VerifyError => method 9 m ()V 1 2 | jsr @S return S: astore_0 jsr @S ret 0
        VerifyError => method 9 m ()V 1 1 | jsr @S ret 0 S: astore_0 ret 0
        VerifyError => method 9 m ()V 1 1 | goto @C S: astore_0 ret 0 C: jsr @S
        VerifyError => method 9 m ()V 0 1 | jsr @S return S: astore_0 ret 0
        VerifyError => method 9 m (I)V 1 2 | jsr @S iload_0 return S: astore_1 fconst_0 fstore_0 ret 1
        """;

    public static void main(String[] args) {
        Rules.checkAll("version 46 |", CASES);
        Rules.checkAll("version 50 |", CASES);
        Throwable thrown = (Throwable) Rules.outcome(Assembler.assemble("""
            version 49 | method 9 run ()V 2 2 | iconst_1 istore_0 jsr @S iconst_0 istore_0 jsr @S return
            S: astore_1 D: iconst_1 iload_0 idiv pop R: ret 1
            code-attribute LineNumberTable 4s 0s 10s =S 20s =D 21s =R 22s"""));
        System.out.println(thrown + " at line " + thrown.getStackTrace()[0].getLineNumber());
    }
}
