package generator;

import java.util.List;

/** The types that generated variables have, each with its awkward literals. */
enum Type {
    INT("int", "0", "1", "(-1)", "2", "3", "7", "10", "16", "31", "32", "33", "(-8)", "255", "65536", "1000003",
            "Integer.MAX_VALUE", "Integer.MIN_VALUE"),
    LONG("long", "0L", "1L", "(-1L)", "3L", "64L", "(-10L)", "4294967295L", "4294967296L", "2147483648L",
            "0x123456789ABCDEFL", "Long.MAX_VALUE", "Long.MIN_VALUE"),
    FLOAT("float", "0f", "(-0f)", "1f", "(-2.5f)", "0.1f", "16777216f", "3e38f", "Float.MIN_VALUE", "Float.NaN"),
    DOUBLE("double", "0.0", "(-0.0)", "1.0", "(-1.0)", "2.0", "0.5", "0.3", "2147483648.0", "(-1e19)", "Double.NaN",
            "Double.POSITIVE_INFINITY"),
    BYTE("byte", "((byte) 127)", "((byte) -128)", "((byte) 5)"),
    SHORT("short", "((short) 32767)", "((short) -32768)", "((short) -3)"),
    CHAR("char", "'a'", "((char) 0)", "((char) 65535)");

    static final List<Type> ALL = List.of(values());
    /** All types, the common ones more than once. */
    static final List<Type> WEIGHTED = List.of(INT, INT, INT, INT, INT, LONG, LONG, DOUBLE, FLOAT, BYTE, SHORT, CHAR);

    final String keyword;
    final List<String> literals;

    Type(String keyword, String... literals) {
        this.keyword = keyword;
        this.literals = List.of(literals);
    }

    boolean isReal() {
        return this == FLOAT || this == DOUBLE;
    }

    String array() {
        return keyword + "[]";
    }

    /** The field of this type, and the array field, that {@code Node} has. */
    String field() {
        return keyword + "Field";
    }

    String arrayField() {
        return keyword + "s";
    }
}
