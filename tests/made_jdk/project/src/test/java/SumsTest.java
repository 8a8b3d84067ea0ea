import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class SumsTest {
    @Test
    public void adds() {
        assertEquals(5050, Sums.upTo(100));
    }

    @Test
    public void runsInAFork() {
        assertEquals("yes", System.getProperty("forked"));
        assertEquals("minijvm 64-Bit VM", System.getProperty("java.vm.name"));
        assertEquals(System.getenv("JAVA_HOME"), System.getProperty("java.home"));
    }
}
