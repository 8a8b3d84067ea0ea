import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Inlining by the class hierarchy and the profile, and paths that are left out until they are taken. */
public class Speculating {
    static class Base {
        int value() {
            return 1;
        }
    }

    static class Late extends Base {
        @Override
        int value() {
            return 2;
        }

        static Base make() {
            return new Late();
        }
    }

    interface Shape {
        int corners();
    }

    record Triangle() implements Shape {
        @Override
        public int corners() {
            return 3;
        }
    }

    record Square() implements Shape {
        @Override
        public int corners() {
            return 4;
        }
    }

    record Polygon(int corners) implements Shape {}

    abstract static class Round implements Shape {
        @Override
        public int corners() {
            return 0;
        }
    }

    // @has 1 IsSubtype
    // @lacks Call
    static int inheritedMethodIsInlinedOnce(Shape shape) {
        return shape.corners();
    }

    static class Cut extends Round {
        @Override
        public int corners() {
            return 2;
        }

        static Shape make() {
            return new Cut();
        }
    }

    // @lacks Call, ClassOf
    static int onlyImplementationIsInlined(Base base) {
        return base.value();
    }

    // @has ProfiledClass
    // @lacks Call
    static int twoClassesAreInlined(Shape shape) {
        return shape.corners();
    }

    // @has CallInterface
    static int manyClassesAreDispatched(Shape shape) {
        return shape.corners();
    }

    // @has Unreached
    // @lacks Call
    static int untakenPathIsLeftOut(int a) {
        if (a < 0) {
            return String.valueOf(a).length();
        }
        return switch (a % 8) {
            case 0, 2 -> 10;
            case 1 -> 20;
            case 3 -> 30;
            default -> String.valueOf(a).length();
        };
    }

    // @lacks Switch
    static int fewCasesAreTested(int a) {
        return switch (a) {
            case Integer.MIN_VALUE -> 1;
            case 0, 1, 5 -> 2;
            case 2 -> 3;
            case 3 -> 4;
            case Integer.MAX_VALUE -> 5;
            default -> 6;
        };
    }

    // @has Switch
    static int manyCasesHaveATable(int a) {
        return switch (a) {
            case 0, 3, 6, 9, 12 -> 7;
            case 1, 4, 7, 10, 13 -> 8;
            case 2, 5, 8, 11, 14 -> 9;
            default -> 10;
        };
    }

    // @has Catch
    static int takenHandlerIsCompiled(int a, int b) {
        try {
            return a / b;
        } catch (ArithmeticException e) {
            return e.getMessage().length();
        }
    }

    // @lacks Catch
    static int untakenHandlerIsLeftOut(int[] array, int index) {
        try {
            return array[index];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        } finally {
            array[0]++;
        }
    }

    /** Runs long enough to be replaced on the stack, three loops deep and with two monitors held. */
    static synchronized long enteredInTheMiddle(Object lock, double scale) {
        long sum = 0;
        synchronized (lock) {
            outer:
            for (int i = 0; i < 4; i++) {
                for (long j = 0; j < 3; j++) {
                    for (int k = 0; k < 40_000; k++) {
                        sum += (long) (k * scale) ^ j;
                        if (k == 39_000 && i == j) {
                            continue outer;
                        }
                    }
                }
            }
        }
        return sum;
    }

    interface Solid extends Shape {}

    record Prism(int corners) implements Solid {}

    // @has ProfiledClass
    // @lacks Call, IsSubtype
    static int methodOfSuperinterfaceIsInlined(Solid solid) {
        return solid.corners() + (solid.equals(null) ? 1 : 0);
    }

    /** The verifier lets any object pass for an interface, and so does such a handle. */
    static void passShapeForSolid() throws Throwable {
        MethodType type = MethodType.methodType(int.class, Solid.class);
        MethodHandle typed = MethodHandles.lookup().findStatic(Speculating.class, "methodOfSuperinterfaceIsInlined", type);
        MethodHandle unchecked = MethodHandles.explicitCastArguments(typed, type.changeParameterType(0, Object.class));
        int refused = 0;
        for (int i = 0; i < 12_000; i++) {
            try {
                unchecked.invoke(i % 2 == 0 ? new Prism(6) : new Triangle());
            } catch (IncompatibleClassChangeError expected) {
                refused++;
            }
        }
        System.out.println(refused);
    }

    public static void main(String[] args) throws Throwable {
        Shape[] shapes = {new Triangle(), new Square(), new Polygon(5), new Polygon(6)};
        Shape[] rounds = {new Round() {}, new Round() {}};
        Base base = new Base();
        int[] array = new int[2];
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += onlyImplementationIsInlined(base) + twoClassesAreInlined(shapes[i % 2]);
            sum += manyClassesAreDispatched(shapes[i % 4]) + untakenPathIsLeftOut(i % 4);
            sum += takenHandlerIsCompiled(i, i % 100) + untakenHandlerIsLeftOut(array, i % 2);
            sum += inheritedMethodIsInlinedOnce(rounds[i % 2]) + methodOfSuperinterfaceIsInlined(new Prism(i));
            sum = 3 * sum + fewCasesAreTested(i % 7) + manyCasesHaveATable(i % 16);
        }
        for (int a : new int[] {Integer.MIN_VALUE, Integer.MIN_VALUE + 1, -1, Integer.MAX_VALUE - 1, Integer.MAX_VALUE}) {
            System.out.println(fewCasesAreTested(a) + " " + manyCasesHaveATable(a));
        }
        System.out.println(sum);
        System.out.println(onlyImplementationIsInlined(Late.make()) + " " + twoClassesAreInlined(shapes[2]));
        System.out.println(inheritedMethodIsInlinedOnce(Cut.make()));
        System.out.println(untakenPathIsLeftOut(-100) + " " + untakenPathIsLeftOut(12345678));
        System.out.println(untakenHandlerIsLeftOut(array, 2) + " " + array[0]);
        System.out.println(enteredInTheMiddle(base, 1.5) + " " + Thread.holdsLock(base));
        passShapeForSolid();
    }
}
