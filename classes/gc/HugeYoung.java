package gc;

/** Short-lived garbage with a handful of old-to-young references. Argument: gigabytes to allocate. */
public class HugeYoung {
    public static void main(String[] args) {
        long arrays = Long.parseLong(args[0]) << 20;
        byte[][] recent = new byte[64][];
        System.gc();
        for (long i = 0; i < arrays; i++) recent[(int) i & 63] = new byte[1008];
        System.out.println(recent[0].length);
    }
}
