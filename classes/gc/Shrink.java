package gc;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints resident megabytes with 2 GB alive, and a second after a collection that finds a twentieth of it alive. */
public class Shrink {
    public static void main(String[] args) throws IOException, InterruptedException {
        Records.Link[][] megabytes = new Records.Link[2000][];
        for (int i = 0; i < megabytes.length; i++) megabytes[i] = Records.megabytes(1);
        long before = residentMegabytes();
        for (int i = 0; i < megabytes.length; i++) if (i % 20 != 0) megabytes[i] = null;
        System.gc();
        Thread.sleep(1000);
        System.out.println(before + " " + residentMegabytes() + " " + megabytes[0].length);
    }

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }
}
