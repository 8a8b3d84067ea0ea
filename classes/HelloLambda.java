import java.util.function.Supplier;

/** Hello world with a lambda and a concatenation, which start {@code java.lang.invoke} as most programs do. */
public class HelloLambda {
    public static void main(String[] args) {
        Supplier<String> name = () -> args.length == 0 ? "world" : args[0];
        System.out.println("Hello, " + name.get());
    }
}
