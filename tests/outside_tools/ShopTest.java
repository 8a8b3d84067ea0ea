// A JUnit suite that mocks final classes, the JDK's among them.
// Debian's Mockito cannot change a class that has nestmates or dynamic constants, so this is compiled for Java 10.
import static org.junit.Assert.*;
import static org.mockito.Mockito.*;

import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.*;
import org.junit.runner.*;
import org.mockito.*;

public class ShopTest {
    final Shop.Stock stock = mock(Shop.Stock.class);
    final Shop.Bank bank = spy(new Shop.Bank());
    @SuppressWarnings("unchecked")
    final Supplier<LocalDate> today = mock(Supplier.class);
    final Shop shop = new Shop(stock, bank, today);
    final List<Shop.Line> lines = List.of(new Shop.Line("tea", 2), new Shop.Line("pot", 1));

    @Before
    public void stockUp() {
        when(today.get()).thenReturn(LocalDate.EPOCH);
        when(stock.price(anyString())).thenAnswer(call -> Optional.of(call.getArgument(0).equals("tea") ? 5 : 90));
        when(stock.reserve(anyString(), anyInt())).thenReturn(true);
    }

    @Test
    public void addsPostageToSmallOrders() {
        for (int count = 1; count < 300; count++) {
            assertEquals(5 * count + (count < 200 ? 3 : 0), shop.total(List.of(new Shop.Line("tea", count)), Shop.Region.HOME));
        }
        verify(stock, times(299)).price("tea");
    }

    @Test
    public void isCheaperOnSundays() {
        when(today.get()).thenReturn(LocalDate.EPOCH.plusDays(3));
        assertEquals(102, shop.total(lines, Shop.Region.ABROAD));
    }

    @Test
    public void reservesAndThenCharges() {
        OptionalInt receipt = mock(OptionalInt.class);
        when(receipt.getAsInt()).thenReturn(9);
        doReturn(receipt).when(bank).charge(eq("ann"), anyInt());
        assertEquals("paid 9", shop.order("ann", lines, Shop.Region.HOME));
        ArgumentCaptor<Integer> amount = ArgumentCaptor.forClass(Integer.class);
        InOrder order = inOrder(stock, bank);
        order.verify(stock).reserve("pot", 1);
        order.verify(bank).charge(any(), amount.capture());
        assertEquals(105, (int) amount.getValue());
        assertEquals(4, OptionalInt.of(4).getAsInt());
    }

    @Test
    public void chargesNothingForWhatIsOut() {
        when(stock.reserve("pot", 1)).thenReturn(false);
        assertEquals("out of pot", shop.order("ann", lines, Shop.Region.HOME));
        verify(bank, never()).charge(any(), anyInt());
    }

    @Test
    public void survivesARefusal() {
        doThrow(new SecurityException()).when(bank).charge(any(), anyInt());
        assertEquals("refused", shop.order("ann", lines, Shop.Region.HOME));
    }

    @Test(expected = IllegalStateException.class)
    public void leavesRealObjectsAlone() {
        new Shop.Stock().price("tea");
    }

    @Test
    public void mocksFinalMethodsThatAreHot() {
        AtomicLong real = new AtomicLong();
        while (real.incrementAndGet() < 1_000_000) continue;
        AtomicLong fixed = mock(AtomicLong.class);
        when(fixed.incrementAndGet()).thenReturn(7L);
        assertEquals(List.of(7L, 1_000_001L), List.of(fixed.incrementAndGet(), real.incrementAndGet()));
    }

    @Test
    public void mocksAFinalClassOfTheJdk() {
        StringJoiner joiner = mock(StringJoiner.class, RETURNS_SELF);
        when(joiner.length()).thenReturn(40);
        assertEquals(40, joiner.add("a").add("b").length());
        verify(joiner, times(2)).add(anyString());
    }

    public static void main(String[] args) {
        Result result = JUnitCore.runClasses(ShopTest.class);
        result.getFailures().forEach(failure -> System.out.println(failure + "\n" + failure.getTrace()));
        System.out.println(result.getRunCount() + " tests, " + result.getFailureCount() + " failures");
        System.exit(result.getFailureCount());
    }
}
