import java.sql.*;
import java.util.stream.IntStream;

/** Concurrent transactions on Derby, which compiles each statement to a class of its own. */
public class Bank {
    static final String URL = "jdbc:derby:memory:bank;create=true";

    public static void main(String[] args) throws SQLException {
        try (Connection db = DriverManager.getConnection(URL); Statement sql = db.createStatement()) {
            sql.execute("CREATE TABLE entry(id INT PRIMARY KEY, account INT, amount DECIMAL(9, 2))");
            IntStream.range(0, 4).parallel().forEach(Bank::deposit);
            for (int account = 0; account < 100; account++) {
                try (ResultSet rows = sql.executeQuery("SELECT SUM(amount) FROM entry WHERE account = " + account)) {
                    while (rows.next()) System.out.println(rows.getBigDecimal(1));
                }
            }
        }
    }

    static void deposit(int teller) {
        try (Connection db = DriverManager.getConnection(URL);
                PreparedStatement insert = db.prepareStatement("INSERT INTO entry VALUES (?, ?, ?)")) {
            for (int id = teller; id < 20_000; id += 4) {
                insert.setInt(1, id);
                insert.setInt(2, id * 7 % 100);
                insert.setDouble(3, id / 4.0);
                insert.executeUpdate();
            }
        } catch (SQLException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }
}
