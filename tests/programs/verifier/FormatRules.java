// @skip xcomp deopt stress: the classes under test never run
package verifier;

import java.util.Arrays;
import java.util.Map;
import support.Assembler;
import support.Rules;

/** A case for each format check. */
public class FormatRules {
    private static final String CLASSES = """
        invalid major version => version 44 | constant 'a
        more recent version => version 200 | constant 'a
        invalid non-zero minor version => version 56 1 | constant 'a
        preview features that are unsupported => version 56 65535 | constant 'a
        accepted => version 55 65535 | constant 'a
        ACC_MODULE is set => class 0x8000 T java/lang/Object
        Illegal class modifiers => class 0x431 T java/lang/Object
        Illegal class modifiers => class 0x201 T java/lang/Object
        Illegal class modifiers => class 0x621 T java/lang/Object
        Illegal class modifiers => class 0x2021 T java/lang/Object
        accepted => version 48 | class 0x221 T java/lang/Object
        Invalid superclass index 0 => class 0x21 T none
        Bad superclass name => class 0x21 T [I
        Bad interface name => class 0x21 T java/lang/Object [I
        Interfaces must have java.lang.Object as superclass => class 0x601 T java/lang/Thread
        Duplicate interface name => class 0x21 T java/lang/Object java/lang/Cloneable java/lang/Cloneable
        """;

    private static final String CONSTANTS = """
        Unknown constant tag 2 => constant raw:020000
        Unknown constant tag 19 => constant raw:130001
        Illegal UTF8 string => constant raw:01000100
        Illegal UTF8 string => constant raw:010001f0
        Illegal UTF8 string => constant raw:010002e080
        Illegal UTF8 string => constant raw:010002c141
        accepted => constant raw:010005c080eda080
        Invalid constant pool index 2 => constant raw:070002
        Invalid constant pool index 0 => constant raw:080000
        Invalid constant pool index 1 => constant raw:0900020001
        Invalid constant pool index 999 => constant raw:0c000103e7
        does not support constant tag 16 => version 50 | constant type:()V
        does not support constant tag 17 => version 54 | constant dynamic:0:a:I
        Illegal class name => constant #a.b
        Illegal class name => constant #a//b
        Illegal class name => constant #[V
        Illegal field name => constant field:T.a;b:I
        has illegal signature => constant field:T.a:V
        has illegal signature => constant field:T.a:()V
        has illegal signature => constant method:T.a:I
        has illegal signature => constant method:T.a:(V)V
        ClassFormatError => constant method:T.a:(L;)V
        has illegal signature => constant type:I
        Illegal method name => constant method:T.<a>:()V
        Bad method name => constant method:T.<clinit>:()V
        Invalid constant pool index => constant handle:1:method:T.a:()V
        Invalid constant pool index => constant handle:9:method:T.a:()V
        Invalid constant pool index => version 51 | constant handle:6:interface:T.a:()V
        ClassFormatError => constant handle:10:method:T.a:()V
        Bad constructor name => constant handle:8:method:T.a:()V
        Bad method name => constant handle:5:method:T.<init>:()V
        Missing BootstrapMethods => constant indy:0:a:()V
        Short length on BootstrapMethods => constant indy:1:a:()V
          class-attribute BootstrapMethods 1s handle:6:method:T.a:()V 0s
        ClassFormatError => constant indy:0:a:()V | class-attribute BootstrapMethods 1s method:T.a:()V 0s
        has bad constant type => constant indy:0:a:()V | class-attribute BootstrapMethods 1s handle:6:method:T.a:()V 1s 'a
        """;

    private static final String MEMBERS = """
        Illegal field modifiers => field 3 f I
        Illegal field modifiers => field 0x50 f I
        Illegal field modifiers => class 0x601 T java/lang/Object | field 0x9 f I
        Illegal field name => field 1 a/b I
        has illegal signature => field 1 f LT
        Duplicate field name => field 1 f I | field 2 f I
        accepted => field 1 f I | field 2 f J
        Inconsistent constant value type => field 8 f J | attribute ConstantValue int:1
        ClassFormatError => field 8 f LT; | attribute ConstantValue $a
        ClassFormatError => field 8 f I | attribute ConstantValue int:1 0
        ClassFormatError => field 8 f I | attribute ConstantValue int:1 | attribute ConstantValue int:1
        accepted => field 1 f J | attribute ConstantValue int:1
        has illegal modifiers => method 0x105 m ()V
        has illegal modifiers => method 0x408 m ()V
        has illegal modifiers => method 0x9 <init> ()V 0 0 | return
        has illegal modifiers => class 0x601 T java/lang/Object | method 0x404 m ()V
        has illegal modifiers => version 51 | class 0x601 T java/lang/Object | method 0x9 m ()V 0 0 | return
        Interface cannot have a method named <init> => class 0x601 T java/lang/Object | method 1 <init> ()V 0 1 | return
        <clinit> is not static => method 0 <clinit> ()V 0 1 | return
        has illegal signature => method 8 <clinit> (I)V 0 1 | return
        has illegal signature => method 1 <init> ()I 0 1 | return
        Illegal method name => method 0x101 a<b ()V
        Duplicate method name => method 0x101 m ()V | method 0x109 m ()V
        Absent Code attribute => method 1 m ()V
        Code attribute in native or abstract methods => method 0x109 m ()V 0 0 | return
        Multiple Code attributes => method 9 m ()V 0 0 | return | attribute Code 0s 0s 1i 177 0s 0s
        Code segment has wrong length => method 9 m ()V | attribute Code 0s 0s 1i 177 0s 0s 0
        Invalid method Code length 0 => method 9 m ()V 0 0
        Arguments can't fit into locals => method 9 m (J)V 0 1 | return
        Illegal exception table range => method 9 m ()V 1 0 | return | catch 0 0 0
        Illegal exception table range => method 9 m ()V 1 0 | return | catch 0 2 0
        Illegal exception table handler => method 9 m ()V 1 0 | return | catch 0 1 1
        Catch type in exception table has bad constant type => method 9 m ()V 1 0 | return | catch 0 1 0 $T
        ClassFormatError => method 0x109 m ()V | attribute Exceptions 1s $T
        ClassFormatError => method 0x109 m ()V | attribute MethodParameters 1 0s
        Invalid pc in LineNumberTable => method 9 m ()V 0 0 | return | code-attribute LineNumberTable 1s 1s 1s
        Invalid start_pc 1 in LocalVariableTable => method 9 m ()V 0 1 | return | code-attribute LocalVariableTable 1s 1s 0s 'a 'I 0s
        Invalid length 2 => method 9 m ()V 0 1 | return | code-attribute LocalVariableTable 1s 0s 2s 'a 'I 0s
        Invalid index 0 => method 9 m ()V 0 1 | return | code-attribute LocalVariableTable 1s 0s 1s 'a 'J 0s
        Duplicated LocalVariableTable => method 9 m ()V 0 1 | return
          code-attribute LocalVariableTable 2s 0s 1s 'a 'I 0s 0s 1s 'a 'I 0s
        does not match any LVT entry => method 9 m ()V 0 1 | return | code-attribute LocalVariableTable 1s 0s 1s 'a 'I 0s
          code-attribute LocalVariableTypeTable 1s 0s 1s 'b 'I 0s
        Multiple StackMapTable => method 9 m ()V 0 0 | frame | return | code-attribute StackMapTable 0s
        """;

    private static final String ATTRIBUTES = """
        accepted => class-attribute Unknown 1 2 3
        Invalid SourceFile attribute => class-attribute SourceFile #T
        Wrong SourceFile attribute length => class-attribute SourceFile 'a 0
        Multiple SourceFile attributes => class-attribute SourceFile 'a | class-attribute SourceFile 'a
        ClassFormatError => class-attribute Signature #T
        ClassFormatError => class-attribute Synthetic 0
        ClassFormatError => class-attribute Deprecated 0
        accepted => class-attribute RuntimeVisibleAnnotations 9s
        Class is both outer and inner class => class-attribute InnerClasses 1s #T #T 0s 0s
        ClassFormatError => class-attribute InnerClasses 1s 'T 0s 0s 0s
        ClassFormatError => class-attribute InnerClasses 1s #T #[I 0s 0s
        Illegal class modifiers => class-attribute InnerClasses 1s #T 0s 0s 0x410s
        Duplicate entry in InnerClasses => class-attribute InnerClasses 2s #T 0s 0s 0s #T 0s 0s 0s
        ClassFormatError => class-attribute EnclosingMethod 0s 0s
        ClassFormatError => class-attribute EnclosingMethod #T 'a
        ClassFormatError => class-attribute NestHost 'T
        ClassFormatError => class-attribute NestMembers 2s #T
        Conflicting NestHost and NestMembers => class-attribute NestHost #A | class-attribute NestMembers 0s
        accepted => version 54 | class-attribute NestHost 'T
        PermittedSubclasses attribute in final class => class 0x31 T java/lang/Object | class-attribute PermittedSubclasses 1s #A
        Illegal field name => class-attribute Record 1s 'a.b 'I 0s
        ClassFormatError => class-attribute Record 0s 0
        """;

    public static void main(String[] args) {
        Rules.checkAll("", CLASSES + CONSTANTS + MEMBERS + ATTRIBUTES
            + "Too many arguments => method 0x101 m (" + "I".repeat(255) + ")V\n"
            + "accepted => method 0x109 m (" + "I".repeat(255) + ")V\n"
            + "ClassFormatError => field 1 f " + "[".repeat(256) + "I\n");

        byte[] whole = Assembler.assemble("field 1 f I | method 9 m ()V 0 0 | return").get("T");
        for (int length = 0; length < whole.length; length += 7) {
            Rules.check("ClassFormatError", Rules.outcome(Map.of("T", Arrays.copyOf(whole, length))));
        }
        Rules.check("Extra bytes at the end", Rules.outcome(Map.of("T", Arrays.copyOf(whole, whole.length + 1))));
        System.out.println(Rules.outcome(Map.of("Other", whole)));
        whole[0] = 0;
        System.out.println(Rules.outcome(Map.of("T", whole)));
    }
}
