import java.util.Locale;
import java.util.TimeZone;

/** Hot methods whose code has the run's own constants in it, and other classes' code. */
public class Ledger {
    static final int STEP = Integer.getInteger("step", 1);
    static final long PIN = Long.getLong("pin", 1234567);
    static final String WORD = System.getProperty("word", "none");

    static class Rate {
        static int of(int amount) { return amount * 1000; }
    }

    static class Account {
        static { System.out.println("Account is initialized"); }

        int fee() { return 1; }
    }

    static class Premium extends Account {
        static { System.out.println("Premium is initialized"); }

        @Override int fee() { return 5; }
    }

    static int interest(int amount) { return Rate.of(amount); }

    static int stepped(int amount) { return amount + STEP; }

    static int fee(Account account) { return account.fee(); }

    static long secret(int amount) { return (amount ^ PIN) + WORD.length(); }

    static int apart(int amount) { return Integer.bitCount(amount); }

    static Account open() throws ReflectiveOperationException {
        return (Account) Class.forName("Ledger$" + System.getProperty("kind", "Account")).getDeclaredConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        Account account = open();
        long[] sums = new long[5];
        for (int i = 0; i < 50_000; i++) {
            sums[0] += interest(i);
            sums[1] += stepped(i);
            sums[2] += fee(account);
            sums[3] += secret(i);
            sums[4] += apart(i);
        }
        System.out.println(java.util.Arrays.toString(sums));
        System.out.println(System.getenv("LEDGER") + " " + Locale.getDefault() + " " + TimeZone.getDefault().getID());
        System.out.println(System.getProperty("user.dir") + " " + Runtime.getRuntime().availableProcessors());
        if (args.length > 0) Thread.sleep(Long.parseLong(args[0]));
    }
}
