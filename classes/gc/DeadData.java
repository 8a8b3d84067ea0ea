package gc;

import java.util.SplittableRandom;

/** The same young work beside more or less dead old data. Argument: dead megabytes. */
public class DeadData {
    private static Records.Link[] doomed;

    public static void main(String[] args) {
        Records.Link[] live = Records.megabytes(50), recent = new Records.Link[4096];
        doomed = Records.megabytes(Integer.parseInt(args[0]));
        System.gc();
        doomed = null;

        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 3000 * Records.PER_MEGABYTE; i++) {
            Records.Link[] home = i % 100 == 0 ? live : recent;
            home[random.nextInt(home.length)] = Records.make();
        }
        System.out.println(live.length);
    }
}
