// Math is within an ulp of the truth, so within two of StrictMath. It keeps its special cases, and the tiers agree.
package standins;

import static support.Show.hot;
import static support.Show.show;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import support.Table;

public class Accuracy {
    static final BigDecimal HALF_PI = new BigDecimal("1.570796326794896619231321691639751442098584699687552910487");
    static final double SIGNALLING = Double.longBitsToDouble(0x7ff0000000000001L);
    static final double[] EDGES = {0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0x1p53, -0x1p53, 0x1p53 - 1, Double.MAX_VALUE,
        Double.MIN_VALUE, -Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN, SIGNALLING};

    /** Zeroes, infinities and NaN must be met exactly. */
    static boolean isNear(double got, double exact) {
        boolean isOrdinary = Double.isFinite(exact) && exact != 0;
        return isOrdinary ? Math.abs(got - exact) <= 2 * Math.ulp(exact) : Double.compare(got, exact) == 0;
    }

    static double[] arguments(Random random) {
        DoubleStream.Builder all = DoubleStream.builder();
        DoubleStream.of(0x1.604759040fb6fp68, 0x1.81ae0dffa3b33p959, 0x1.6ac5b262ca1ffp849, 0x1.b951f1572eba5p23,
                0x1.6c6cbc45dc8dep5, 0x1p26, Math.nextDown(0x1p26), 709.78, 709.79, -745.1, -745.2).forEach(all);
        DoubleStream.concat(Arrays.stream(EDGES), Arrays.stream(Table.REALS)).forEach(all);
        for (int count = 0; count < 1000; count++) {
            all.add(HALF_PI.multiply(BigDecimal.valueOf(random.nextLong() >> count % 63)).doubleValue());
            all.add(Double.longBitsToDouble(random.nextLong())).add(random.nextGaussian() * 40);
        }
        return all.build().toArray();
    }

    static void compare(String name, double[] arguments, DoubleUnaryOperator quick, DoubleUnaryOperator strict) {
        double[] first = Arrays.stream(arguments).map(quick).toArray();
        List<Double> wrong = new ArrayList<>();
        for (int index = 0; index < first.length; index++) {
            if (!isNear(first[index], strict.applyAsDouble(arguments[index]))) wrong.add(arguments[index]);
        }
        show(name + " is wrong for", wrong);
        hot(name + " again", 5, () -> Arrays.equals(first, Arrays.stream(arguments).map(quick).toArray()));
    }

    public static void main(String[] args) {
        double[] arguments = arguments(new Random(1));
        compare("sin", arguments, Math::sin, StrictMath::sin);
        compare("cos", arguments, Math::cos, StrictMath::cos);
        compare("tan", arguments, Math::tan, StrictMath::tan);
        compare("exp", arguments, Math::exp, StrictMath::exp);
        compare("log", arguments, Math::log, StrictMath::log);
        compare("sqrt", arguments, Math::sqrt, StrictMath::sqrt);
        compare("floor", arguments, Math::floor, StrictMath::floor);
        compare("ceil", arguments, Math::ceil, StrictMath::ceil);
        compare("square", arguments, x -> Math.pow(x, 2), x -> StrictMath.pow(x, 2));
        compare("power", arguments, x -> Math.pow(1.5, x), x -> StrictMath.pow(1.5, x));
        for (double edge : EDGES) compare("to " + edge, EDGES, x -> Math.pow(x, edge), x -> StrictMath.pow(x, edge));
        show("roots", Arrays.stream(arguments).filter(x -> x > 0 && Math.pow(x, 0.5) != Math.sqrt(x)).count());
        hot("constants", () -> Math.pow(SIGNALLING, 0) + " " + Math.pow(-0.0, 0.5) + " " + Math.pow(10, 22));
        for (long base = -9; base <= 9; base++) {
            long power = 1;
            for (int exponent = 0; exponent < 16; exponent++, power *= base) {
                if (Math.pow(base, exponent) != power) show("inexact", base + " to " + exponent);
            }
        }
    }
}
