// What ShopTest tests, and JaCoCo measures. Its collaborators are final, so only an inline mock can replace them.
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;

public final class Shop {
    public static final class Line {
        final String item;
        final int count;

        Line(String item, int count) {
            this.item = item;
            this.count = count;
        }
    }

    public static final class Stock {
        public Optional<Integer> price(String item) { throw new IllegalStateException("no database"); }
        public boolean reserve(String item, int count) { throw new IllegalStateException("no database"); }
    }

    public static final class Bank {
        public OptionalInt charge(String account, int amount) { throw new IllegalStateException("no network"); }
        public int fee(int amount) { return amount / 50; }
    }

    public enum Region {
        HOME, ABROAD;

        int postage() { return this == HOME ? 3 : 12; }
    }

    private final Stock stock;
    private final Bank bank;
    private final Supplier<LocalDate> today;

    public Shop(Stock stock, Bank bank, Supplier<LocalDate> today) {
        this.stock = stock;
        this.bank = bank;
        this.today = today;
    }

    public int total(List<Line> lines, Region region) {
        int sum = lines.stream().mapToInt(line -> stock.price(line.item).orElseThrow() * line.count).sum();
        if (today.get().getDayOfWeek() == DayOfWeek.SUNDAY) sum -= sum / 10;
        return sum >= 1000 ? sum : sum + region.postage();
    }

    public String order(String account, List<Line> lines, Region region) {
        for (Line line : lines) {
            if (!stock.reserve(line.item, line.count)) return "out of " + line.item;
        }
        try {
            int total = total(lines, region);
            return "paid " + bank.charge(account, total + bank.fee(total)).getAsInt();
        } catch (SecurityException refused) {
            return "refused";
        }
    }
}
