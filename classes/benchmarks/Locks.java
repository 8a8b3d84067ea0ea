package benchmarks;

import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Uncontended monitors, explicit locks, atomics and concurrent maps. */
public class Locks {
    static final class Account {
        private long balance;

        synchronized void deposit(long amount) {
            balance += amount;
        }

        synchronized void transfer(Account to, long amount) {
            deposit(-amount);
            to.deposit(amount);
        }
    }

    static long round() {
        Account[] accounts = {new Account(), new Account(), new Account()};
        ReentrantLock lock = new ReentrantLock();
        AtomicLong total = new AtomicLong();
        Vector<Account> recent = new Vector<>();
        ConcurrentHashMap<Integer, Account> owners = new ConcurrentHashMap<>();
        for (int i = 0; i < 200_000; i++) {
            Account account = accounts[i % 3];
            account.transfer(accounts[i & 1], i);
            lock.lock();
            try {
                if (recent.size() == 16) recent.clear();
                recent.add(account);
            } finally {
                lock.unlock();
            }
            owners.put(i & 127, account);
            total.addAndGet(i);
        }
        return total.get() + accounts[0].balance + owners.get(5).balance;
    }

    public static void main(String[] args) {
        Rounds.run(args, 26666433334L, Locks::round);
    }
}
