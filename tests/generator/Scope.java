package generator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** What the method being written can use at this point, and the source of its random choices. */
final class Scope extends Dice {
    /** Roughly how many statements one call may execute, callees included. */
    private static final int BUDGET = 1500;

    /** {@code type} is as Java spells it. A loop's counter is not assignable, so every loop ends. */
    record Variable(String name, String type, boolean assignable) {}

    record Callee(String name, Type result, List<Type> parameters, int cost) {}

    final List<Callee> callees;
    final List<String> loopLabels = new ArrayList<>();
    /** Whether Node's methods may be called. They themselves may not, so nothing recurses. */
    final boolean callsNodes;
    private final List<Variable> variables = new ArrayList<>();
    private int names;
    private int repetitions = 1;
    private int cost;

    Scope(Dice dice, List<Callee> callees, boolean callsNodes) {
        super(dice);
        this.callees = callees;
        this.callsNodes = callsNodes;
    }

    String freshName(String prefix) {
        return prefix + names++;
    }

    String declare(String type, boolean assignable) {
        String name = freshName(assignable ? "v" : "i");
        variables.add(new Variable(name, type, assignable));
        return name;
    }

    List<String> variables(String type) {
        return variables.stream().filter(variable -> variable.type.equals(type)).map(Variable::name).toList();
    }

    List<String> variables(String type, boolean assignable) {
        return variables(type).stream().filter(name -> variables.contains(new Variable(name, type, assignable))).toList();
    }

    /** Charges for work done here, unless the budget does not allow it. */
    boolean afford(int work) {
        if (cost + work * repetitions > BUDGET) return false;
        cost += work * repetitions;
        return true;
    }

    int cost() {
        return cost;
    }

    /** Writes code that runs at most {@code times} times, and whose variables end with it. */
    String nested(int times, Supplier<String> code) {
        int height = variables.size();
        repetitions *= times;
        String text = code.get();
        repetitions /= times;
        variables.subList(height, variables.size()).clear();
        return text;
    }
}
