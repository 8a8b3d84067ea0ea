package bytecodes;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import support.Assembler;
import support.Rules;

/**
 * Random methods that use the operand stack as javac never does: every shuffle, values left on it while their locals
 * change, deep stacks, and branches and collections with all of that in flight.
 */
public class OperandStacks {
    private static final String SELF = "method:bytecodes/OperandStacks.";
    private static final int LOCALS = 8;
    private static final int METHODS = 60;
    private static final int STEPS = 120;
    private static int collectionsLeft;

    /** A shuffle, by the slots that it copies and those that it puts the copy under. */
    private record Shuffle(String mnemonic, int copied, int skipped) {}

    private static final List<Shuffle> SHUFFLES = List.of(
        new Shuffle("dup", 1, 0), new Shuffle("dup_x1", 1, 1), new Shuffle("dup_x2", 1, 2),
        new Shuffle("dup2", 2, 0), new Shuffle("dup2_x1", 2, 1), new Shuffle("dup2_x2", 2, 2));

    private final Random random;
    private final StringBuilder code = new StringBuilder();
    /** Types by their mnemonics' first letter; a long is 'l' followed by '-'. */
    private final List<Character> stack = new ArrayList<>();
    private final char[] locals = {'l', '-', 'i', 'a', 0, 0, 0, 0};
    private int labels;

    private OperandStacks(long seed) {
        random = new Random(seed);
    }

    public static void perhapsCollect() {
        if (collectionsLeft > 0) {
            collectionsLeft--;
            System.gc();
        }
    }

    public static long mix(long a, int b, Object c, long d, int e, Object f, int g, int h, long i, Object j) {
        return Arrays.asList(a, b, c, d, e, f, g, h, i, j).hashCode();
    }

    private void emit(String instruction) {
        code.append(instruction).append('\n');
    }

    private void push(char type) {
        stack.addAll(type == 'l' ? List.of('l', '-') : List.of(type));
    }

    private char top() {
        char last = stack.get(stack.size() - 1);
        return last == '-' ? 'l' : last;
    }

    private char pop() {
        char type = top();
        stack.subList(stack.size() - (type == 'l' ? 2 : 1), stack.size()).clear();
        return type;
    }

    /** Whether the top so many slots are whole values. */
    private boolean splitsAt(int slots) {
        return slots <= stack.size() && stack.get(stack.size() - slots) != '-';
    }

    private void produce(char type) {
        int local = random.nextInt(LOCALS);
        if (locals[local] == type) {
            emit(type + "load " + local);
        } else if (type == 'a') {
            emit("sipush " + random.nextInt(9999) + "s");
            emit("invokestatic method:java/lang/String.valueOf:(I)Ljava/lang/String;");
        } else {
            emit(type == 'l' ? "ldc2_w long:" + (random.nextLong() >> random.nextInt(64)) : "bipush " + random.nextInt(99));
        }
        push(type);
    }

    private void store() {
        int local = random.nextInt(LOCALS - 1);
        char type = pop();
        emit(type + "store " + local);
        for (int slot = local; slot <= local + (type == 'l' ? 1 : 0); slot++) {
            if (locals[slot] == '-' && slot == local) {
                locals[slot - 1] = 0;
            } else if (locals[slot] == 'l') {
                locals[slot + 1] = 0;
            }
            locals[slot] = slot == local ? type : '-';
        }
    }

    private void shuffle() {
        Shuffle shuffle = SHUFFLES.get(random.nextInt(SHUFFLES.size()));
        if (splitsAt(shuffle.copied) && splitsAt(shuffle.copied + shuffle.skipped)) {
            emit(shuffle.mnemonic);
            List<Character> copy = List.copyOf(stack.subList(stack.size() - shuffle.copied, stack.size()));
            stack.addAll(stack.size() - shuffle.copied - shuffle.skipped, copy);
        } else if (splitsAt(1) && splitsAt(2)) {
            emit("swap");
            stack.add(stack.remove(stack.size() - 2));
        }
    }

    private void topToLong() {
        char type = pop();
        emit(type == 'a' ? "invokevirtual method:java/lang/Object.hashCode:()I | i2l" : type == 'i' ? "i2l" : "nop");
        push('l');
    }

    /** Folds the top two values, whatever they are, into a long. */
    private void combine() {
        topToLong();
        pop();
        if (top() == 'l') {
            emit("ldc2_w long:31 | lmul | lsub");
        } else {
            emit("dup2_x1 | pop2");
            topToLong();
            emit("lxor");
        }
    }

    /** A branch that is taken until the last calls, so that compiled code leaves with the stack as it is. */
    private void rareIncrement(int local) {
        String label = "L" + labels++;
        emit("iload " + LOCALS + " | ifeq @" + label + " | iinc " + local + " 7 | " + label + ":");
    }

    private void step() {
        int local = random.nextInt(LOCALS);
        switch (stack.size() < 4 ? 0 : random.nextInt(stack.size() > 24 ? 4 : 0, 14)) {
            case 0, 1, 2, 3 -> produce("ila".charAt(random.nextInt(3)));
            case 4, 5 -> store();
            case 6, 7, 8 -> shuffle();
            case 9 -> combine();
            case 10 -> emit(locals[local] == 'i' ? "iinc " + local + " 3" : pop() == 'l' ? "pop2" : "pop");
            case 11 -> emit("invokestatic " + SELF + "perhapsCollect:()V");
            case 12 -> {
                if (locals[local] == 'i') {
                    rareIncrement(local);
                }
            }
            default -> {
                "lialiaiila".chars().forEach(type -> produce((char) type));
                stack.subList(stack.size() - 13, stack.size()).clear();
                emit("invokestatic " + SELF + "mix:(JILjava/lang/Object;JILjava/lang/Object;IIJLjava/lang/Object;)J");
                push('l');
            }
        }
    }

    private String method() {
        emit("version 49 | method 9 run (JILjava/lang/String;)J 64 9 | iload 2 | istore " + LOCALS);
        for (int step = 0; step < STEPS; step++) {
            step();
        }
        for (int local = 0; local < LOCALS; local++) {
            if ("ila".indexOf(locals[local]) >= 0) {
                emit(locals[local] + "load " + local);
                push(locals[local]);
            }
        }
        produce('l');
        while (stack.size() > 2) {
            combine();
        }
        emit("lreturn");
        return code.toString();
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < METHODS; seed++) {
            ClassLoader loader = Assembler.loader(Assembler.assemble(new OperandStacks(seed).method()));
            Method run = loader.loadClass("T").getMethod("run", long.class, int.class, String.class);
            int calls = seed % 10 == 0 ? 4000 : 2;
            long sum = 0;
            for (int call = 1; call <= calls; call++) {
                collectionsLeft = call == calls ? 3 : 0;
                sum = 31 * sum + (long) run.invoke(null, (long) call << 33, call / calls, "text" + call);
            }
            System.out.println(seed + " " + sum);
        }
        Rules.checkAll("", """
            returns 5 => method 9 run ()I 2 65535 | iconst_5 | wide istore 65534s | wide iload 65534s | ireturn
            returns false => method 9 run ()Z 1 0 | iconst_2 | ireturn
            returns -1 => method 9 run ()B 1 0 | sipush 255s | ireturn
            returns 1 => method 9 run ()I 4 0 | iconst_1 | newarray 4 | dup | iconst_0 | iconst_3 | bastore
              iconst_0 | baload | ireturn
            IllegalMonitorState => method 9 run ()V 1 0 | ldc_w #T | monitorenter | return
            IllegalMonitorState => method 9 run ()V 1 0 | ldc_w #T | monitorexit | return
            IllegalMonitorState => method 9 run ()V 1 0 | ldc_w #T | monitorenter | aconst_null | athrow
            IllegalMonitorState => method 0x29 run ()V 1 0 | ldc_w #T | monitorexit | return
            returns null => method 9 run ()V 1 0 | ldc_w #T | monitorenter | ldc_w $a | monitorenter
              ldc_w #T | monitorexit | ldc_w $a | monitorexit | return
            returns 0 => method 9 run ()I 1 0 | aconst_null | checkcast #Absent | instanceof #Absent | ireturn
            """);
    }
}
