import static support.Show.attempt;

/** Constant folding, value numbering, load elimination and the removal of checks. */
public class Simplifying {
    static final int[] TABLE = {3, 1, 4};
    static final Point ORIGIN = new Point(7, 9);
    static int changing = 5;

    record Point(int x, int y) {}

    static class Cell {
        int value;
        int other;
        byte small;
        volatile int shared;
        Object link;
    }

    // @lacks Load, Guard
    // @has Return 19
    static int constantsFold() {
        return TABLE.length + ORIGIN.x() + ORIGIN.y();
    }

    // @has 2 Load
    static int variablesDoNotFold() {
        return TABLE[1] + changing;
    }

    // @has 1 Mul
    static int equalProductsAreOne(int a, int b) {
        return a * b + (b * a >> 3);
    }

    // @has 1 Load, 1 Guard
    static int loadOutlastsStoreToOtherField(Cell cell) {
        int first = cell.value;
        cell.other = first;
        return first + cell.value;
    }

    // @has 2 Load
    static int loadIsRepeatedAfterStoreToSameField(Cell cell, Cell alias) {
        int first = cell.value;
        alias.value = first + 1;
        return first + cell.value;
    }

    // @has 3 Load
    static int loadIsRepeatedAfterVolatile(Cell cell) {
        return cell.value + cell.shared + cell.value;
    }

    // @has ToByte
    // @lacks Load
    static int forwardedValueIsNarrowed(Cell cell, int value) {
        cell.small = (byte) value;
        return cell.small;
    }

    // @lacks Div, Rem
    static long divisionByConstantsMultiplies(int a, long b) {
        return a / 7 + a % 10 + a / 8 + b / 1_000_003 + b % 16;
    }

    // @has Div, ZeroCheck
    static int divisionByVariableIsChecked(int a, int b) {
        return a / b;
    }

    // @lacks RangeCheck
    static int maskedIndexNeedsNoCheck(int index) {
        return TABLE[index & 1];
    }

    // @has RangeCheck
    static int widelyMaskedIndexIsChecked(int index) {
        return TABLE[index & 3];
    }

    // @has 1 IsSubtype
    static int castAfterTestIsFree(Object object) {
        return object instanceof Number ? ((Number) object).intValue() : -1;
    }

    // @has 2 IsSubtype
    static boolean castToOtherTypeIsChecked(Object object) {
        return object instanceof Comparable && (Number) object != null;
    }

    // @has Select
    // @lacks Branch
    static int unpredictableChoiceIsSelected(int a, int b) {
        return (a & 1) == 0 ? b + 1 : a;
    }

    // @has Branch
    // @lacks Select
    static int predictableChoiceBranches(int a, int b) {
        return a % 100 == 0 ? b + 1 : a;
    }

    // @lacks Store.pre, Store.post
    static Cell storeIntoNewObjectHasNoBarrier(Object link) {
        Cell cell = new Cell();
        cell.link = link;
        return cell;
    }

    // @has Store.post
    static Cell storeAfterAnotherAllocationHasOne(int size) {
        Cell cell = new Cell();
        cell.link = new int[size];
        return cell;
    }

    // @has 3 And
    // @lacks Shr
    static int divisibilityIsAMask(int a, long b) {
        return (a % 2 == 0 ? 1 : 20) + (b % 8 != 0 ? 300 : 4000) + (a % (1 << 30) == 0 ? 50_000 : 0);
    }

    // @has 1 ZeroExtend, 1 Compare.Below
    // @lacks And
    static long unsignedIdiomsAreKnown(int a, long b) {
        return (a & 0xFFFF_FFFFL) + (b + Long.MIN_VALUE < b * b + Long.MIN_VALUE ? 1 : 0);
    }

    // @has 1 And
    static int onlyTheByteThatIsAlsoSignedIsMasked(byte[] bytes) {
        return (bytes[0] & 255) + (bytes[1] & 255) * bytes[1];
    }

    public static void main(String[] args) {
        Cell cell = new Cell();
        Object[] objects = {1, "two", 3L, 4.0, new Object()};
        Object[] numbers = {1, 3L, 4.0, new Object()};
        byte[] bytes = new byte[2];
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += constantsFold() + variablesDoNotFold() + equalProductsAreOne(i, 3);
            sum += loadOutlastsStoreToOtherField(cell) + loadIsRepeatedAfterStoreToSameField(cell, cell);
            sum += loadIsRepeatedAfterVolatile(cell) + forwardedValueIsNarrowed(cell, i);
            sum += divisionByConstantsMultiplies(i - 2000, -977L * i * i) + divisionByVariableIsChecked(i, 7);
            sum += divisibilityIsAMask(i - 2000, 2000 - i) + (i - 2000) % 16;
            sum += unsignedIdiomsAreKnown(i - 2000, i - 2000) + onlyTheByteThatIsAlsoSignedIsMasked(bytes);
            bytes[i & 1] += 77;
            sum += maskedIndexNeedsNoCheck(i) + widelyMaskedIndexIsChecked(i % 3);
            sum += castAfterTestIsFree(objects[i % 5]) + (castToOtherTypeIsChecked(numbers[i % 4]) ? 1 : 0);
            sum += unpredictableChoiceIsSelected(i, 5) + predictableChoiceBranches(i, 5);
            sum += storeIntoNewObjectHasNoBarrier(cell).value + storeAfterAnotherAllocationHasOne(i & 7).value;
        }
        System.out.println(sum);
        TABLE[1] = 100;
        changing = 1000;
        attempt("changed", Simplifying::variablesDoNotFold);
        attempt("least", () -> divisionByConstantsMultiplies(Integer.MIN_VALUE, Long.MIN_VALUE));
        attempt("greatest", () -> divisionByConstantsMultiplies(Integer.MAX_VALUE, Long.MAX_VALUE));
        attempt("least is divisible", () -> divisibilityIsAMask(Integer.MIN_VALUE, Long.MIN_VALUE));
        attempt("overflow", () -> divisionByVariableIsChecked(Integer.MIN_VALUE, -1));
        attempt("by zero", () -> divisionByVariableIsChecked(1, 0));
        attempt("out of range", () -> widelyMaskedIndexIsChecked(3));
        attempt("null", () -> castAfterTestIsFree(null));
        attempt("bad cast", () -> castToOtherTypeIsChecked("text"));
        attempt("null field", () -> loadOutlastsStoreToOtherField(null));
        attempt("negative size", () -> storeAfterAnotherAllocationHasOne(-1));
    }
}
