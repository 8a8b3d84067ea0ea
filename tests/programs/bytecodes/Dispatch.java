// Calls of every kind, type tests, and switches.
package bytecodes;

import static support.Show.hot;

import java.io.Serializable;

public class Dispatch {
    interface Named {
        default String name() { return "named " + secret(); }
        private int secret() { return 7; }
        static String origin() { return "static"; }
    }

    interface Loud extends Named {
        @Override default String name() { return Named.super.name() + "!"; }
    }

    interface Sized { int size(); }

    abstract static class A implements Named, Sized {
        @Override public int size() { return 1 + own(); }
        private int own() { return 10; }
        Object covariant() { return "a"; }
    }

    static class B extends A implements Loud {
        int own() { return 1000; }
        @Override String covariant() { return "b" + super.covariant(); }
    }

    static class C extends B { @Override public int size() { return super.size() * 2; } }
    static class D extends C { @Override public String name() { return "d"; } }
    static class E extends D {}
    static class F extends E { @Override public int size() { return 6; } }
    static class G extends F {}
    static class H extends G {}
    static class I extends H implements Cloneable {}
    static class J extends I {}
    static final class K extends J { @Override public int size() { return 11; } }

    static final A[] RECEIVERS = {new A() {}, new B(), new C(), new D(), new F(), new I(), new K()};
    static final Object[] VALUES = {
        null, "s", 1, new B(), new H(), new J(), new K(), new int[0], new int[0][], new B[0], new K[0][], new Loud[0],
    };

    static int tests(Object o) {
        return (o instanceof A ? 1 : 0) | (o instanceof H ? 2 : 0) | (o instanceof J ? 4 : 0) | (o instanceof K ? 8 : 0)
                | (o instanceof Loud ? 16 : 0) | (o instanceof Cloneable ? 32 : 0) | (o instanceof int[] ? 64 : 0)
                | (o instanceof Object[] ? 128 : 0) | (o instanceof Named[] ? 256 : 0)
                | (o instanceof Serializable[] ? 512 : 0) | (o instanceof Sized[][] ? 1024 : 0)
                | (o instanceof Comparable ? 2048 : 0) | (Sized.class.isInstance(o) ? 4096 : 0);
    }

    static double mixed(byte a, long b, float c, Object d, double e, char f, int g, long h, float i, double j, short k,
            boolean l, Object m, double n, float o, long p, double q, double r, double s, int t) {
        return a + 2 * b + 3 * c + d.hashCode() + 5 * e + f + 7 * g + h + 9 * i + j + 11 * k + (l ? 1 : 0)
                + m.hashCode() + 13 * n + o + 15 * p + q + 17 * r + s + 19 * t;
    }

    @SuppressWarnings("fallthrough")
    static int dense(int key) {
        int result = 0;
        switch (key) {
            case -2: result += 1;
            case -1: result += 2; break;
            case 1: return 40;
            default: result += 8;
            case 2: case 3: result += 16;
        }
        return result;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -1000 -> 2;
            case 0 -> 3;
            case 65536 -> 4;
            case Integer.MAX_VALUE -> 5;
            default -> 6;
        };
    }

    static int atTheEdges(int key) {
        int top = switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
        return top + switch (key) {
            case Integer.MIN_VALUE -> 10;
            case Integer.MIN_VALUE + 1 -> 20;
            case Integer.MIN_VALUE + 2 -> 30;
            default -> 0;
        };
    }

    public static void main(String[] args) {
        hot("virtual and interface", 5000, () -> {
            StringBuilder all = new StringBuilder(Named.origin());
            for (A a : RECEIVERS) all.append(' ').append(((Named) a).name()).append(a.size()).append(a.covariant());
            for (Sized sized : RECEIVERS) all.append(' ').append(sized.size());
            return all.toString();
        });
        hot("instanceof", () -> {
            int[] results = new int[VALUES.length];
            for (int i = 0; i < results.length; i++) results[i] = tests(VALUES[i]);
            return results;
        });
        hot("cast null", () -> (K) VALUES[0]);
        hot("cast to class", 3000, () -> (J) VALUES[4]);
        hot("cast to interface", 3000, () -> (Loud) VALUES[1]);
        hot("cast within the library", 3000, () -> (String) VALUES[2]);
        hot("cast to array", 3000, () -> (long[]) VALUES[7]);
        hot("methods of arrays", () -> VALUES[7].equals(VALUES[7]) && VALUES[9].hashCode() == VALUES[9].hashCode());
        hot("arguments", () -> mixed((byte) -1, 1L << 40, 0.5f, "d", 1e-3, 'f', -7, -8, 9.25f, 10, (short) -11, true,
                13, 14.5, 15, 16, 17, 18, 19, 20));
        int[] keys = {Integer.MIN_VALUE, Integer.MIN_VALUE + 2, -1000, -3, -2, -1, 0, 1, 3, 4, 65536, 0x7FFF_FFFF};
        hot("switches", () -> {
            int[] results = new int[keys.length];
            for (int i = 0; i < keys.length; i++) {
                results[i] = dense(keys[i]) * 1000 + sparse(keys[i]) * 100 + atTheEdges(keys[i]);
            }
            return results;
        });
    }
}
