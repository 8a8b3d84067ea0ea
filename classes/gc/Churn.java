package gc;

import java.util.SplittableRandom;

/**
 * Allocates at a steady rate. One record in ten replaces a random long-lived one; the rest die soon. Arguments: live
 * megabytes, megabytes a second, seconds. Prints the rate that it kept up.
 */
public class Churn {
    public static void main(String[] args) throws InterruptedException {
        int rate = Integer.parseInt(args[1]), seconds = Integer.parseInt(args[2]);
        Records.Link[] live = Records.megabytes(Integer.parseInt(args[0])), recent = new Records.Link[256];
        System.gc();

        SplittableRandom random = new SplittableRandom(1);
        long start = System.nanoTime();
        for (long megabyte = 1; megabyte <= (long) rate * seconds; megabyte++) {
            for (int i = 0; i < Records.PER_MEGABYTE; i++) {
                Records.Link[] home = random.nextInt(10) == 0 ? live : recent;
                home[random.nextInt(home.length)] = Records.make();
            }
            long early = megabyte * 1000 / rate - (System.nanoTime() - start) / 1_000_000;
            if (early > 0) Thread.sleep(early);
        }
        System.out.println(Math.round(1e9 * rate * seconds / (System.nanoTime() - start)));
    }
}
