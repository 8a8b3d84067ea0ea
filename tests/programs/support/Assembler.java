package support;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes class files that javac would not, from text. It checks nothing. Statements end at a newline or a bar:
 *
 * <pre>
 * version 49 [minor]                      for the classes that follow; 61 at first
 * class 0x21 T java/lang/Object [I ...]   starts a class; this one is assumed if a member comes first
 * field 0x9 count I
 * method 0x9 run ()V [stack locals]       without the sizes it has no code
 * catch from to handler [#Class]
 * frame [type ...] [/ type ...]           a full frame here: top int float double long null this #Class =label
 * attribute Name [operand ...]            on the last member; also class-attribute and code-attribute
 * constant operand                        only adds to the pool
 * anything else                           operands to append to the code
 * </pre>
 *
 * An operand is a mnemonic, a label {@code L:}, a number of one, two or four bytes ({@code 5 5s 5i}), a label's place
 * ({@code =L}) or distance in two or four bytes ({@code @L @@L}), {@code align}, or the index of a constant: {@code 'utf8
 * #Class $string int:5 long:5 type:()V nat:name:I field:T.name:I method:T.name:()V interface:T.name:()V
 * handle:6:method:… indy:0:name:()V dynamic:0:name:I raw:070001}.
 */
public final class Assembler {
    private static final List<String> MNEMONICS = List.of("""
        nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0
        fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0 iload_1
        iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 dload_2 dload_3
        aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore lstore fstore
        dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 fstore_1 fstore_2
        fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore fastore dastore
        aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub
        lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr
        lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s
        lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt
        if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn
        return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface
        invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide
        multianewarray ifnull ifnonnull goto_w jsr_w""".split("\\s"));
    private static final List<String> FRAME_TYPES = List.of("top", "int", "float", "double", "long", "null", "this");

    /** Bytes, and how many items of a list they hold. */
    private static final class Bytes extends ByteArrayOutputStream {
        int items;

        Bytes put(int width, long value) {
            for (int shift = 8 * width - 8; shift >= 0; shift -= 8) {
                write((int) (value >> shift));
            }
            return this;
        }

        Bytes put(Bytes other) {
            write(other.buf, 0, other.count);
            return this;
        }

        Bytes list(Bytes list) {
            return put(2, list.items).put(list);
        }

        Bytes item() {
            items++;
            return this;
        }
    }

    private static final class Member {
        final Bytes header = new Bytes(), attributes = new Bytes();
        final Bytes code = new Bytes(), handlers = new Bytes(), frames = new Bytes(), codeAttributes = new Bytes();
        Bytes sizes;
        int lastFrame = -1;
        int lastInstruction;
    }

    private final Bytes pool = new Bytes().item(), header = new Bytes(), attributes = new Bytes();
    private final Map<String, Integer> constants = new HashMap<>();
    private final List<Member> fields = new ArrayList<>(), methods = new ArrayList<>();
    private final Map<String, Integer> labels;
    private Member member = new Member();

    private Assembler(Map<String, Integer> labels) {
        this.labels = labels;
    }

    /** The class files by their binary names, in the order written. */
    public static Map<String, byte[]> assemble(String text) {
        Map<String, byte[]> classes = new LinkedHashMap<>();
        List<String[]> statements = new ArrayList<>();
        String[] version = {"version", "61"};
        for (String line : (text + "|version").replace('\n', '|').split("\\|")) {
            String[] words = Arrays.stream(line.split(" ")).filter(word -> !word.isEmpty()).toArray(String[]::new);
            if (words.length == 0) {
                continue;
            }
            if (!statements.isEmpty() && (words[0].equals("class") || words[0].equals("version"))) {
                Map<String, Integer> labels = new HashMap<>();
                // The first pass finds the labels.
                new Assembler(labels).write(version, statements);
                classes.put(statements.get(0)[2].replace('/', '.'), new Assembler(labels).write(version, statements));
                statements.clear();
            }
            if (words[0].equals("version")) {
                version = words;
                continue;
            }
            if (statements.isEmpty() && !words[0].equals("class")) {
                statements.add("class 0x21 T java/lang/Object".split(" "));
            }
            statements.add(words);
        }
        return classes;
    }

    /** A loader of these class files. It asks the application's loader for any other class. */
    public static ClassLoader loader(Map<String, byte[]> classes) {
        return new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                byte[] bytes = classes.get(name);
                if (bytes == null) {
                    throw new ClassNotFoundException(name);
                }
                return defineClass(name, bytes, 0, bytes.length);
            }

            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (!classes.containsKey(name)) {
                    return super.loadClass(name, resolve);
                }
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : findClass(name);
            }
        };
    }

    private byte[] write(String[] version, List<String[]> statements) {
        statements.forEach(this::statement);
        Bytes body = new Bytes().put(header).list(members(fields)).list(members(methods)).list(attributes);
        Bytes file = new Bytes().put(4, 0xCAFEBABE).put(2, version.length > 2 ? Integer.decode(version[2]) : 0);
        return file.put(2, Integer.decode(version[1])).list(pool).put(body).toByteArray();
    }

    private void statement(String[] words) {
        switch (words[0]) {
            case "class" -> {
                header.put(2, Integer.decode(words[1])).put(2, constant("#" + words[2]));
                header.put(2, words[3].equals("none") ? 0 : constant("#" + words[3])).put(2, words.length - 4);
                Arrays.stream(words).skip(4).forEach(name -> header.put(2, constant("#" + name)));
            }
            case "field", "method" -> {
                member = new Member();
                (words[0].equals("field") ? fields : methods).add(member);
                member.header.put(2, Integer.decode(words[1]));
                member.header.put(2, constant("'" + words[2])).put(2, constant("'" + words[3]));
                if (words.length > 4) {
                    member.sizes = new Bytes().put(2, Integer.decode(words[4])).put(2, Integer.decode(words[5]));
                }
            }
            case "catch" -> {
                member.handlers.item().put(2, label(words[1])).put(2, label(words[2])).put(2, label(words[3]));
                member.handlers.put(2, words.length > 4 ? constant(words[4]) : 0);
            }
            case "frame" -> frame(words);
            case "attribute" -> attribute(member.attributes, words[1], operands(new Bytes(), words, 2));
            case "code-attribute" -> attribute(member.codeAttributes, words[1], operands(new Bytes(), words, 2));
            case "class-attribute" -> attribute(attributes, words[1], operands(new Bytes(), words, 2));
            case "constant" -> constant(words[1]);
            default -> operands(member.code, words, 0);
        }
    }

    private void frame(String[] words) {
        Bytes locals = new Bytes(), stack = new Bytes(), part = locals;
        for (String type : List.of(words).subList(1, words.length)) {
            switch (type.charAt(0)) {
                case '/' -> part = stack;
                case '#' -> part.item().put(1, 7).put(2, constant(type));
                case '=' -> part.item().put(1, 8).put(2, label(type.substring(1)));
                default -> part.item().put(1, FRAME_TYPES.indexOf(type));
            }
        }
        member.frames.item().put(1, 255).put(2, member.code.size() - member.lastFrame - 1).list(locals).list(stack);
        member.lastFrame = member.code.size();
    }

    private Bytes operands(Bytes out, String[] words, int first) {
        for (String word : List.of(words).subList(first, words.length)) {
            char start = word.charAt(0), end = word.charAt(word.length() - 1);
            if (Character.isDigit(start) || start == '-') {
                int width = end == 's' ? 2 : end == 'i' ? 4 : 1;
                out.put(width, Long.decode(width == 1 ? word : word.substring(0, word.length() - 1)));
            } else if (end == ':') {
                labels.put(methods.size() + word, out.size());
            } else if (start == '=') {
                out.put(2, label(word.substring(1)));
            } else if (start == '@') {
                int signs = word.lastIndexOf('@') + 1;
                out.put(2 * signs, label(word.substring(signs)) - member.lastInstruction);
            } else if (word.equals("align")) {
                out.put(-out.size() & 3, 0);
            } else if (Character.isLetter(start) && word.indexOf(':') < 0) {
                member.lastInstruction = out.size();
                out.put(1, known(MNEMONICS.indexOf(word), word));
            } else {
                out.put(2, constant(word));
            }
        }
        return out;
    }

    private static int known(int index, String word) {
        if (index < 0) {
            throw new IllegalArgumentException(word);
        }
        return index;
    }

    private int label(String name) {
        return Character.isDigit(name.charAt(0)) ? Integer.decode(name) : labels.getOrDefault(methods.size() + name + ":", 0);
    }

    private int constant(String word) {
        Integer index = constants.get(word);
        if (index == null) {
            Bytes entry = entry(word);
            index = pool.items;
            pool.put(entry).items += word.startsWith("long:") ? 2 : 1;
            constants.put(word, index);
        }
        return index;
    }

    private Bytes entry(String word) {
        Bytes entry = new Bytes();
        String[] parts = Character.isLetter(word.charAt(0)) ? word.split(":", 2) : new String[] {word.substring(0, 1), word.substring(1)};
        String rest = parts[1];
        String[] pair = rest.split(":", 2);
        switch (parts[0]) {
            case "'" -> rest.chars().forEach(entry.put(1, 1).put(2, rest.length())::write);
            case "#" -> entry.put(1, 7).put(2, constant("'" + rest));
            case "$" -> entry.put(1, 8).put(2, constant("'" + rest));
            case "type" -> entry.put(1, 16).put(2, constant("'" + rest));
            case "int" -> entry.put(1, 3).put(4, Integer.decode(rest));
            case "long" -> entry.put(1, 5).put(8, Long.decode(rest));
            case "nat" -> entry.put(1, 12).put(2, constant("'" + pair[0])).put(2, constant("'" + pair[1]));
            case "handle" -> entry.put(1, 15).put(1, Integer.decode(pair[0])).put(2, constant(pair[1]));
            case "dynamic", "indy" -> {
                entry.put(1, parts[0].equals("indy") ? 18 : 17).put(2, Integer.decode(pair[0]));
                entry.put(2, constant("nat:" + pair[1]));
            }
            case "raw" -> entry.writeBytes(HexFormat.of().parseHex(rest));
            default -> {
                String[] reference = rest.split("\\.", 2);
                entry.put(1, 9 + known(List.of("field", "method", "interface").indexOf(parts[0]), word));
                entry.put(2, constant("#" + reference[0])).put(2, constant("nat:" + reference[1]));
            }
        }
        return entry;
    }

    private void attribute(Bytes list, String name, Bytes body) {
        list.item().put(2, constant("'" + name)).put(4, body.size()).put(body);
    }

    private Bytes members(List<Member> members) {
        Bytes list = new Bytes();
        for (Member next : members) {
            if (next.frames.items > 0) {
                attribute(next.codeAttributes, "StackMapTable", new Bytes().list(next.frames));
            }
            if (next.sizes != null) {
                Bytes code = new Bytes().put(next.sizes).put(4, next.code.size()).put(next.code);
                attribute(next.attributes, "Code", code.list(next.handlers).list(next.codeAttributes));
            }
            list.item().put(next.header).list(next.attributes);
        }
        return list;
    }
}
