// Prints which of JaCoCo's probes were hit, from the file that its agent wrote.
import java.io.File;
import java.util.Arrays;
import org.jacoco.core.tools.ExecFileLoader;

public class Coverage {
    public static void main(String[] args) throws Exception {
        ExecFileLoader loader = new ExecFileLoader();
        loader.load(new File(args[0]));
        loader.getExecutionDataStore().getContents().stream().filter(data -> !data.getName().contains("Mockito"))
            .map(data -> data.getName() + Arrays.toString(data.getProbes())).sorted().forEach(System.out::println);
    }
}
