package benchmarks;

/** A switch in a loop: a stack machine that adds up the lengths of Collatz sequences. */
public class Machine {
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, HALVE = 5, IF_EVEN = 6, IF_ONE = 7, JUMP = 8;
    static final int RETURN = 9;
    static final int[] COLLATZ = {
        /*  0 */ LOAD, 0, IF_ONE, 36, LOAD, 1, PUSH, 1, ADD, STORE, 1, LOAD, 0, IF_EVEN, 29,
        /* 15 */ LOAD, 0, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 0, JUMP, 27, JUMP, 0,
        /* 29 */ LOAD, 0, HALVE, STORE, 0, JUMP, 0,
        /* 36 */ LOAD, 1, RETURN,
    };

    static long execute(int[] code, long argument) {
        long[] stack = new long[8], variables = {argument, 0};
        int top = 0;
        for (int pc = 0; ; ) {
            switch (code[pc++]) {
                case PUSH -> stack[top++] = code[pc++];
                case LOAD -> stack[top++] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[--top];
                case ADD -> stack[--top - 1] += stack[top];
                case MULTIPLY -> stack[--top - 1] *= stack[top];
                case HALVE -> stack[top - 1] >>= 1;
                case IF_EVEN -> pc = (stack[--top] & 1) == 0 ? code[pc] : pc + 1;
                case IF_ONE -> pc = stack[--top] == 1 ? code[pc] : pc + 1;
                case JUMP -> pc = code[pc];
                case RETURN -> { return stack[top - 1]; }
                default -> throw new IllegalStateException("bad instruction at " + pc);
            }
        }
    }

    static long round() {
        long steps = 0;
        for (int start = 1; start < 6000; start++) steps += execute(COLLATZ, start);
        return steps;
    }

    public static void main(String[] args) {
        Rounds.run(args, 475667L, Machine::round);
    }
}
