// @skip xcomp deopt stress: the classes under test never run
package verifier;

import support.Assembler;
import support.Rules;

/** A case for each rule of the verifier, by type checking and then, for old class files, by inference. */
public class BytecodeRules {
    private static final String STATIC_CONSTRAINTS = """
        accepted => method 9 m ()V 0 0 | return
        Bad instruction => method 9 m ()V 0 0 | 203 return
        Bad instruction => method 9 m ()V 1 0 | sipush 0
        Bad  => method 9 m ()V 1 0 | wide iadd 0s return
        VerifyError => method 9 m ()V 1 0 | iconst_0 newarray 3 return
        VerifyError => method 9 m ()V 1 0 | goto 1s return
        VerifyError => method 9 m ()V 1 0 | goto 9s return
        VerifyError => method 9 m ()V 1 0 | goto -1s return
        VerifyError => method 9 m (I)V 1 1 | iload_1 return
        VerifyError => method 9 m (I)V 2 1 | lconst_0 lstore_0 return
        VerifyError => method 9 m (I)V 1 1 | iinc 1 1 return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | ldc_w nat:a:I return
        VerifyError => method 9 m ()V 2 0 | ldc_w long:1 return
        VerifyError => method 9 m ()V 2 0 | ldc2_w int:1 return
        Illegal  => method 9 m ()V 1 0 | ldc_w 999s return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | getstatic method:T.m:()V return
        accepted => method 9 m ()V 1 0 | getstatic field:[I.length:I return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | invokestatic field:T.f:I return
        Illegal type at constant pool entry => method 1 m ()V 1 1 | aload_0 invokevirtual interface:T.m:()V return
        Illegal type at constant pool entry => method 1 m ()V 1 1 | aload_0 invokeinterface method:T.m:()V 1 0 return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | invokedynamic method:T.m:()V 0 0 return
        Illegal call to internal method => method 9 m ()V 1 0 | invokestatic method:T.<init>:()V return
        Inconsistent args count => method 1 m ()V 1 1 | aload_0 invokeinterface interface:I.m:()V 2 0 return
        Fourth operand byte => method 1 m ()V 1 1 | aload_0 invokeinterface interface:I.m:()V 1 1 return
        Illegal new instruction => method 9 m ()V 1 0 | new #[I return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | new $T return
        Illegal type at constant pool entry => method 9 m ()V 1 0 | aconst_null checkcast int:1 return
        Illegal dimension => method 9 m ()V 2 0 | multianewarray #[I 0 return
        VerifyError => method 9 m ()V 2 0 | iconst_0 iconst_0 multianewarray #[I 2 return
        Bad lookupswitch => method 9 m ()V 1 0 | iconst_0 lookupswitch align @@L 2i 5i @@L 4i @@L | frame | L: return
        VerifyError => method 9 m ()V 1 0 | iconst_0 tableswitch align @@L 5i 4i | frame | L: return
        Illegal exception table start_pc => method 9 m ()V 1 0 | bipush 0 L: athrow | catch 1 L L
        Illegal exception table end_pc => method 9 m ()V 1 0 | bipush 0 L: athrow | catch 0 1 L
        Illegal exception table handler_pc => method 9 m ()V 1 0 | bipush 0 L: athrow | catch 0 L 1
        not a subclass of Throwable => method 9 m ()V 1 0 | return | frame / #T | L: athrow | catch 0 L L #T
        """;

    private static final String TYPES = """
        Operand stack overflow => method 9 m ()V 1 0 | lconst_0 return
        Operand stack overflow => method 9 m ()V 1 0 | iconst_0 dup return
        Operand stack underflow => method 9 m ()V 1 0 | pop return
        Operand stack underflow => method 9 m ()V 1 0 | iconst_0 iadd return
        Bad type on operand stack => method 9 m ()V 2 0 | iconst_0 fconst_0 iadd return
        Bad type on operand stack => method 9 m ()V 4 0 | lconst_0 lconst_0 lshl return
        Bad type on operand stack => method 9 m ()V 2 0 | iconst_0 iconst_0 l2i return
        Bad type on operand stack => method 9 m ()V 2 0 | lconst_0 pop return
        Bad type on operand stack => method 9 m ()V 4 0 | lconst_0 swap return
        Bad type on operand stack => method 9 m ()V 4 0 | lconst_0 iconst_0 dup_x1 return
        Bad type on operand stack => method 9 m ()V 5 0 | lconst_0 iconst_0 dup2 return
        Bad type on operand stack => method 9 m ()V 7 0 | lconst_0 iconst_0 lconst_0 dup2_x2 return
        accepted => method 9 m ()V 6 0 | lconst_0 dconst_0 dup2_x2 pop2 pop2 iconst_0 dup_x2 return
        Bad type on operand stack => method 9 m ()V 1 0 | iconst_0 monitorenter return
        Bad type on operand stack => method 9 m ()V 1 1 | iconst_0 astore_0 return
        Bad type on operand stack => method 9 m ()V 1 0 | aconst_null ifeq @L | frame | L: return
        Bad local variable type => method 9 m ()V 1 1 | iload_0 return
        Bad local variable type => method 9 m (I)V 1 1 | aload_0 return
        Bad local variable type => method 9 m (F)V 1 1 | iinc 0 1 return
        Bad local variable type => method 9 m (J)V 2 2 | iconst_0 istore_1 lload_0 return
        Bad local variable type => method 9 m (II)V 2 2 | lconst_0 lstore_0 iload_1 return
        Bad type on operand stack => method 9 m ([J)V 2 1 | aload_0 iconst_0 iaload return
        Bad type on operand stack => method 9 m ([I)V 2 1 | aload_0 iconst_0 aaload return
        Bad type on operand stack => method 9 m ([C)V 3 1 | aload_0 iconst_0 iconst_0 bastore return
        accepted => method 9 m ([Z)V 3 1 | aload_0 iconst_0 iconst_0 bastore aconst_null iconst_0 aaload athrow
        Bad type on operand stack => method 9 m ([LT;)V 3 1 | aload_0 iconst_0 iconst_0 aastore return
        Bad type on operand stack in arraylength => method 9 m (LT;)V 1 1 | aload_0 arraylength return
        Bad type on operand stack => method 9 m (LT;)V 1 1 | aload_0 athrow
        Bad type on operand stack => method 9 m ()V 1 0 | fconst_0 newarray 10 return
        Method does not expect a return value => method 9 m ()V 1 0 | iconst_0 ireturn
        Method expects a return value => method 9 m ()I 0 0 | return
        Bad return type => method 9 m ()F 1 0 | iconst_0 ireturn
        Bad return type => method 9 m (Ljava/lang/Object;)LT; 1 1 | aload_0 areturn
        Bad return type => method 9 m ([I)[J 1 1 | aload_0 areturn
        Bad return type => method 9 m ([I)[Ljava/lang/Object; 1 1 | aload_0 areturn
        Bad return type => method 9 m ([I)Ljava/lang/Runnable; 1 1 | aload_0 areturn
        accepted => method 9 m ([[I)[Ljava/io/Serializable; 1 1 | aload_0 areturn
        accepted => method 9 m (LT;)Ljava/lang/Runnable; 1 1 | aload_0 areturn
        NoClassDefFoundError: Missing => method 9 m ()V 1 0 | ldc_w $a putstatic field:T.f:LMissing; return
        accepted => method 9 m ()V 1 0 | getstatic field:T.f:LMissing; putstatic field:T.g:Ljava/lang/Object; return
        Bad type on operand stack => method 9 m ()V 1 0 | fconst_0 putstatic field:T.f:I return
        Bad type on operand stack => method 9 m ()V 1 0 | ldc_w $a getfield field:T.f:I return
        Bad type on operand stack => method 9 m ()V 1 0 | ldc_w $a invokevirtual method:T.n:()V return
        Bad type on operand stack => method 9 m ()V 1 0 | ldc_w $a invokestatic method:T.n:(LT;)V return
        Bad type on operand stack => method 9 m ()V 1 0 | ldc_w $a invokespecial method:java/lang/Object.notify:()V return
        Bad invokespecial => method 1 m ()V 1 1 | aload_0 invokespecial method:java/lang/Thread.run:()V return
        Control flow falls through code end => method 9 m ()V 0 0 | nop
        Bad access to protected data => method 9 m ()V 1 0
          ldc_w $a invokevirtual method:java/lang/Object.finalize:()V return
        accepted => method 9 m ([I)V 1 1 | aload_0 invokevirtual method:java/lang/Object.clone:()Ljava/lang/Object; return
        Bad access to protected data => class 0x421 T java/util/AbstractList | method 9 m (Ljava/util/AbstractList;)V 1 1
          aload_0 getfield field:java/util/AbstractList.modCount:I return
        Bad access to protected => class 0x21 T java/io/FilterReader | method 9 m ()V 2 0
          new #java/io/FilterReader aconst_null invokespecial method:java/io/FilterReader.<init>:(Ljava/io/Reader;)V return
        """;

    private static final String CONSTRUCTION = """
        Constructor must call super() or this() => method 1 <init> ()V 0 1 | return
        Bad <init> method call => method 1 <init> ()V 1 1 | aload_0 invokespecial method:java/lang/Thread.<init>:()V return
        Call to wrong <init> method => method 9 m ()V 1 0 | new #T invokespecial method:java/lang/Object.<init>:()V return
        Bad operand type when invoking <init> => method 1 m ()V 1 1 | aload_0 invokespecial method:T.<init>:()V return
        Bad operand type when invoking <init> => method 9 m ()V 2 0
          new #T dup invokespecial method:T.<init>:()V invokespecial method:T.<init>:()V return
        Bad type on operand stack => method 9 m ()V 1 0 | new #T invokevirtual method:T.n:()V return
        Bad type on operand stack => method 9 m ()V 1 0 | new #T checkcast #T return
        Bad type on operand stack => method 9 m ()V 1 0 | new #T putstatic field:T.f:LT; return
        Bad return type => method 9 m ()LT; 1 0 | new #T areturn
        Bad type on operand stack => field 1 f I | method 1 <init> ()V 1 1 | aload_0 getfield field:T.f:I aconst_null athrow
        accepted => field 1 f I | method 1 <init> ()V 2 1 | aload_0 iconst_0 putfield field:T.f:I aconst_null athrow
        Bad type on operand stack => method 1 <init> ()V 2 1 | aload_0 iconst_0 putfield field:T.f:I aconst_null athrow
        VerifyError => method 1 <init> ()V 1 1 | aload_0 invokespecial method:java/lang/Object.<init>:()V E: return
          frame this / #java/lang/Throwable | H: return | catch 0 E H
        """;

    private static final String FLOW = """
        Inconsistent stackmap frames => method 9 m (I)V 1 1 | iload_0 ifeq @L iconst_0 | frame int / int | L: return
        does not match => method 9 m (I)V 2 1 | iconst_0 iload_0 ifeq @L pop fconst_0 | frame int / int | L: ineg return
        Inconsistent stackmap frames => method 9 m (I)V 1 2 | iload_0 ifeq @L iload_0 istore_1 | frame int int | L: iload_1 return
        Inconsistent stackmap frames => method 9 m (I)V 1 1 | frame int | L: iinc 0 1 fconst_0 fstore_0 goto @L
        does not match => method 9 m (I)V 1 1 | fconst_0 fstore_0 aconst_null athrow
          frame int / #java/lang/Throwable | H: iinc 0 1 return | catch 0 H H
        Inconsistent stackmap frames => method 1 <init> (I)V 1 2
          iload_1 ifeq @L aload_0 invokespecial method:java/lang/Object.<init>:()V | frame | L: return
        Operand stack overflow => method 9 m ()V 0 0 | return H: return | catch 0 H H
        """;

    private static final String STACK_MAPS = """
        Expecting a stackmap frame at branch target => method 9 m ()V 1 0 | iconst_0 ifeq @L L: return
        Expecting a stackmap frame => method 9 m ()V 1 0 | aconst_null H: athrow | catch 0 H H
        Expecting a stack map frame => method 9 m ()V 0 0 | return return
        Bad instruction => method 9 m ()V 1 1 | jsr @L return L: astore_0 ret 0
        bad offset => method 9 m ()V 1 0 | bipush 0 return | code-attribute StackMapTable 1s 1
        reserved frame type => method 9 m ()V 0 0 | return | code-attribute StackMapTable 1s 128 0s
        StackMapTable format error => method 9 m ()V 0 0 | return | code-attribute StackMapTable 1s 250 0s
        bad type array size => method 9 m ()V 0 0 | frame int | return
        bad type array size => method 9 m ()V 0 0 | frame / int | return
        bad class index => method 9 m ()V 1 0 | return | code-attribute StackMapTable 1s 64 7 int:1
        bad offset for Uninitialized => method 9 m ()V 1 0 | frame / =0 | return
        bad verification type => method 9 m ()V 1 0 | return | code-attribute StackMapTable 1s 64 9
        wrong attribute size => method 9 m ()V 0 0 | return | code-attribute StackMapTable 1s 0 0
        beyond the end => method 9 m ()V 0 0 | return | code-attribute StackMapTable 1s 251
        Illegal local variable table start_pc => method 9 m (I)V 1 1 | bipush 0 return
          code-attribute LocalVariableTable 1s 1s 1s 'a 'I 0s
        Illegal local variable table length => method 9 m (I)V 1 1 | bipush 0 return
          code-attribute LocalVariableTable 1s 0s 1s 'a 'I 0s
        Third and fourth operand bytes => method 9 m ()V 0 0 | invokedynamic indy:0:m:()V 0 1 return
          class-attribute BootstrapMethods 1s handle:6:method:T.m:()V 0s
        Bad invokespecial => class 0x421 T java/lang/Object java/util/List
          method 1 m ()V 1 1 | aload_0 invokespecial interface:java/util/Collection.clear:()V return
        Illegal type at constant pool entry => version 51 | method 9 m ()V 0 0 | invokestatic interface:I.m:()V return
        VerifyError => version 48 | method 9 m ()V 1 0 | ldc_w #T return
        VerifyError => version 50 | method 9 m ()V 1 0 | iconst_0 lookupswitch 1 1 @@L 0i | frame | L: return
        reserved frame type => version 50 | method 9 m ()V 0 0 | return | code-attribute StackMapTable 1s 128 0s
        accepted => version 50 | method 9 m ()V 0 0 | frame int | return
        accepted => version 50 | method 9 m ()V 1 0 | iconst_0 ifeq @L L: return
        """;

    public static void main(String[] args) {
        String both = STATIC_CONSTRAINTS + TYPES + CONSTRUCTION + FLOW
            + "more than 255 dimensions => method 9 m ()V 1 0 | iconst_0 anewarray #" + "[".repeat(255) + "I return\n";
        Rules.checkAll("", both + STACK_MAPS);
        for (String[] rule : Rules.cases(both)) {
            Object outcome = Rules.outcome(Assembler.assemble("version 49 |" + rule[1]));
            System.out.println("inferred:" + rule[1] + ": " + outcome.getClass().getName());
        }
    }
}
