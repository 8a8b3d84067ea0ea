package generator;

/** Writes a program whose threads wait for one another in hot loops, and contend for locks and counters. */
final class Handovers {
    /** The leader gives each turn with some data, and waits until every follower has read it. */
    private static final String RELAY = """
            static class $NAME extends Threads.Relay {
                $FIELDS
                int data, spins;
                final long[] more = new long[4];

                boolean reached(int wanted) throws Exception { $REACHED return false; }

                protected void give(int next) {
                    data = data * 31 + next; more[next & 3] += data;
                    $GIVE
                }

                protected long take(int wanted) throws Exception {
                    long seen = $EARLY;
                    $WAIT
                    return $RESULT;
                }
            }
            """;

    /** Every update commutes with every other, so the totals are the same in any order. */
    private static final String CONTEST = """
            static class $NAME {
                $FIELDS
                static final VarHandle SUM = Threads.field(MethodHandles.lookup(), "sum", long.class);
                final AtomicInteger count = new AtomicInteger(), busy = new AtomicInteger();
                long sum, left, right, torn, flagged, byMethod;

                synchronized void add(int amount) { byMethod += amount; }

                void work(int id) {
                    $LOOP {
            $UPDATES        }
                }

                public String toString() { return Arrays.toString(new long[] {count.get(), sum, left, torn, flagged, byMethod}); }
            }
            """;

    private final Dice dice;
    private final StringBuilder members = new StringBuilder(), main = new StringBuilder();

    Handovers(Dice dice) {
        this.dice = dice;
    }

    String program(String name) {
        for (int i = 0; i < 3; i++) relay("Relay" + i);
        if (dice.oneIn(2)) contest("Contest");
        return Generator.program(name, members, main);
    }

    private void relay(String name) {
        Channel channel = Channel.any(dice, name);
        String test = channel.read() + dice.pick(" >= wanted", " == wanted", " != wanted - 1");
        // A racing read of the data, whose value is not used, tempts the compiler to use it for the later read.
        String early = dice.pick("0", "data", "more[wanted & 3] + data");
        members.append(RELAY.replace("$NAME", name).replace("$FIELDS", channel.fields())
                .replace("$REACHED", channel.guarded("if (%s) return true; %s".formatted(test, channel.miss())))
                .replace("$GIVE", channel.guarded(channel.write())).replace("$EARLY", early)
                .replace("$WAIT", waitingLoop(channel, test))
                .replace("$RESULT", channel.kind() == Channel.Kind.UNORDERED ? channel.read().contains("TURN") ? "wanted" : "(long) turn"
                        : "(seen == Long.MIN_VALUE ? 1 : 0) + more[wanted & 3] + data"));
        int quickTurns = channel.kind() == Channel.Kind.BLOCKING ? dice.below(60) : 0;
        main.append("new %s().run(%d, %d, %d);\n".formatted(name, dice.oneIn(3) ? 200 : 0, quickTurns, dice.oneIn(5) ? 2 : 1));
    }

    /** One look at the channel, which runs {@code exit} if the turn has come. */
    private String look(Channel channel, String test, String exit) {
        if (dice.oneIn(4)) return "if (reached(wanted)) " + exit;
        return channel.guarded("if (%s) %s %s".formatted(test, exit, channel.miss()));
    }

    private String waitingLoop(Channel channel, String test) {
        String look = look(channel, test, "break waiting;");
        String idle = dice.oneIn(2) ? "" : dice.pick("Thread.onSpinWait();", "Thread.yield();", "spins++;",
                "seen = seen * 3 & 0xffff;", "synchronized (new Object()) { spins++; }", "if (++spins % 4096 == 0) Thread.yield();");
        return switch (dice.below(10)) {
            case 0 -> "while (!reached(wanted)) { %s }".formatted(idle);
            case 1 -> "boolean ready = false; do { %s %s } while (!ready);".formatted(idle, channel.guarded(
                    "ready = %s; if (!ready) { %s }".formatted(test, channel.miss())));
            case 2 -> "waiting: for (;;) for (int i = 0; i < %s; i++) { %s %s }".formatted(
                    dice.pick("2", "4", "16", "1000", "more.length", "Integer.MAX_VALUE"), look, idle);
            case 3 -> "waiting: for (long i = 0; i != -1; i++) { %s %s }".formatted(idle, look);
            case 4 -> "waiting: for (;;) { %s %s %s }".formatted(look, idle, look(channel, test, "break waiting;"));
            case 5 -> "try { for (;;) { %s %s } } catch (IllegalStateException reached) { }".formatted(
                    look(channel, test, "throw new IllegalStateException();"), idle);
            case 6 -> "waiting: for (;;) try { %s } finally { %s }".formatted(look, idle);
            default -> "waiting: for (;;) { %s %s }".formatted(look, idle);
        };
    }

    private void contest(String name) {
        Channel lock = Channel.locked(dice, name);
        String loop = dice.pick("for (int i = 0; i < #; i++)", "for (int i = #; i > 0; i -= 2)",
                "for (int j = 0; j < # / 4; j++) for (int i = 0; i < 4; i++)");
        members.append(CONTEST.replace("$NAME", name).replace("$FIELDS", lock.fields())
                .replace("$LOOP", loop.replace("#", Integer.toString(500 + dice.below(3000))))
                .replace("$UPDATES", dice.several(1, 4, "\n", index -> update(lock)).indent(12)));
        main.append("%s contest = new %1$s();\nThreads.race(%d, contest::work);\nJournal.note(contest);\n".formatted(name, 2 + dice.below(2)));
    }

    private String update(Channel lock) {
        String amount = dice.pick("1", "i", "(i ^ id)", "id * 7");
        // Giving way in the middle of an update makes the threads meet even on one processor.
        String giveWay = dice.maybe(2, "if (i * id == 400) Thread.yield();");
        return switch (dice.below(8)) {
            case 0 -> "add(%s);".formatted(amount);
            case 1 -> dice.pick("count.addAndGet(%s);", "count.accumulateAndGet(%s, Integer::sum);").formatted(amount);
            case 2 -> "{ long unused = (long) SUM.getAndAdd%s(this, (long) %s); }".formatted(dice.pick("", "Acquire", "Release"), amount);
            case 3 -> "for (;;) { long old = (long) SUM.getOpaque(this); %s if (SUM.%s(this, old, old + %s)) break; }"
                    .formatted(giveWay, dice.pick("compareAndSet", "weakCompareAndSet", "weakCompareAndSetPlain"), amount);
            case 4 -> "while (%s) Thread.yield(); flagged += %s; %s busy.%s(0);".formatted(
                    dice.pick("!busy.compareAndSet(0, 1)", "busy.getAndSet(1) != 0"), amount, giveWay, dice.pick("set", "setRelease"));
            default -> lock.guarded("if (left != right) torn++; left += %s; %s right += %1$s;".formatted(amount, giveWay));
        };
    }
}
