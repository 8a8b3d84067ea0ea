// The first things that must work, with no lambda and no string concatenation.
package lang;

public class Basics {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void main(String[] args) {
        System.out.println("Hello, world");
        System.out.println(args.length);
        System.out.println(fibonacci(27));
        long[] squares = new long[1000];
        long sum = 0;
        for (int round = 0; round < 1000; round++) {
            for (int i = 0; i < squares.length; i++) {
                squares[i] += (long) i * i;
                sum += squares[i];
            }
        }
        System.out.println(new StringBuilder().append(sum).append(' ').append(sum / 7.0).append(' ').append(1.5f));
        try {
            System.out.println(squares[squares.length]);
        } catch (ArrayIndexOutOfBoundsException expected) {
            expected.printStackTrace(System.out);
        }
    }
}
