package generator;

/**
 * A way for threads to share the number {@code turn}, as pieces of a class's code.
 *
 * @param guard encloses each access, which stands in it as {@code %s}
 * @param write stores {@code next}
 * @param miss what a reader does, inside the guard, when its turn has not come
 */
record Channel(Kind kind, String fields, String guard, String read, String write, String miss) {
    enum Kind {
        /** The guard is a lock, and readers poll. */
        LOCKED,
        /** The guard is a lock, and readers sleep. */
        BLOCKING,
        /** A reader sees all that the writer did before. */
        ORDERED,
        /** A reader sees the turn, and perhaps nothing else. */
        UNORDERED
    }

    static Channel any(Dice dice, String owner) {
        return switch (dice.below(9)) {
            case 0, 1, 2, 3 -> locked(dice, owner);
            case 4 -> new Channel(Kind.ORDERED, turn(dice, "volatile "), "%s", "turn", "turn = next;", "");
            case 5 -> atomic(dice);
            case 6 -> varHandle(dice, owner);
            // The memory model does not promise that this is ever seen, but programs rely on java's seeing it.
            default -> new Channel(Kind.UNORDERED, turn(dice, "") + " void relax() { Thread.onSpinWait(); }", "%s", "turn",
                    "turn = next;", dice.pick("Thread.onSpinWait();", "relax();"));
        };
    }

    private static String turn(Dice dice, String modifier) {
        return dice.maybe(3, "static ") + modifier + dice.pick("int", "int", "long", "double") + " turn;";
    }

    static Channel locked(Dice dice, String owner) {
        String fields = turn(dice, ""), guard, wait, wake;
        if (dice.oneIn(5)) {
            fields += " final Lock lock = new ReentrantLock(); final Condition changed = lock.newCondition();";
            guard = "lock.lock(); try { %s } finally { lock.unlock(); }";
            wait = "changed.await();";
            wake = "changed.signalAll();";
        } else {
            String monitor = dice.pick("this", "this", "lock", owner + ".class");
            fields += dice.maybe(2, " static") + " final Object lock = " + dice.pick("new Object();", "new int[1];");
            guard = "synchronized (" + monitor + ") { %s }";
            if (dice.oneIn(4)) guard = guard.formatted(dice.pick(guard, "synchronized (new Object()) { %s }"));
            wait = monitor + dice.pick(".wait();", ".wait(1);");
            wake = monitor + ".notifyAll();";
        }
        return dice.oneIn(4) ? new Channel(Kind.BLOCKING, fields, guard, "turn", "turn = next; " + wake, wait)
                : new Channel(Kind.LOCKED, fields, guard, "turn", "turn = next;", "");
    }

    private static Channel atomic(Dice dice) {
        String type = dice.pick("AtomicInteger", "AtomicLong", "AtomicIntegerArray", "AtomicLongArray");
        boolean isArray = type.endsWith("Array");
        String fields = "%sfinal %s turn = new %2$s(%s);".formatted(dice.maybe(2, "static "), type, isArray ? "3" : "");
        String read = dice.pick("get(@)", "getAcquire(@)", "getAndAdd(@, 0)", "compareAndExchange(@, -1, -1)");
        String write = dice.pick("set(@, next)", "lazySet(@, next)", "getAndSet(@, next)", "compareAndSet(@, next - 1, next)");
        String index = isArray ? "2$1" : "";
        return new Channel(Kind.ORDERED, fields, "%s", "turn." + read.replaceAll("@(, )?", index),
                "turn." + write.replaceAll("@(, )?", index) + ";", "");
    }

    private static Channel varHandle(Dice dice, String owner) {
        String type = dice.pick("int", "long"), fields = "static final VarHandle TURN = ", place;
        if (dice.oneIn(3)) {
            fields += "MethodHandles.arrayElementVarHandle(%s[].class); final %1$s[] turns = new %1$s[2];".formatted(type);
            place = "turns, 1";
        } else {
            fields += "Threads.field(MethodHandles.lookup(), \"turn\", %s.class); %1$s turn;".formatted(type);
            place = "(" + owner + ") this";
        }
        String mode = dice.pick("Volatile", "Acquire", "Opaque", "");
        String read = "(%s) TURN.get%s(%s)".formatted(type, mode, place);
        String write = "TURN.set%s(%s, (%s) next);".formatted(mode.equals("Opaque") ? mode : dice.pick("Volatile", "Release"), place, type);
        String miss = mode.isEmpty() ? dice.pick("VarHandle.acquireFence();", "VarHandle.fullFence();") : "";
        return new Channel(mode.isEmpty() || mode.equals("Opaque") ? Kind.UNORDERED : Kind.ORDERED, fields, "%s", read, write, miss);
    }

    String guarded(String code) {
        return guard.formatted(code);
    }
}
