// The members that GetMethodID, GetFieldID and their static kin find.
package jni;

import static support.Show.attempt;
import static support.Show.failsWith;

import java.lang.reflect.Member;

public class Lookups {
    interface A { int K = 1; default int f() { return 1; } static int s() { return 1; } }
    interface B extends A { int K = 2; default int f() { return 2; } }
    interface C extends A {}
    interface Again extends A { int f(); }
    interface Plain { int f(); }
    interface Below extends A, B {}
    static class Both implements A, B {}
    static class Reversed implements B, A {}
    static class Diamond implements C, B {}
    static class Base implements A { static int K = 3; int i = 4; static int t() { return 5; } private int p() { return 6; } }
    static class Derived extends Base implements B { static int i = 7; }
    abstract static class Reabstracted implements A, Again {}
    abstract static class Unfinished implements Plain {}
    static class Finished extends Reabstracted { public int f() { return 8; } }

    static native Member method(Class<?> type, String name, String descriptor, boolean isStatic);

    static native Member field(Class<?> type, String name, String descriptor, boolean isStatic);

    static native int call(Object receiver, Class<?> type, boolean virtually);

    public static void main(String[] args) {
        System.loadLibrary("Lookups");
        for (Object it : new Object[] {new Both(), new Reversed(), new Diamond(), new Base(), new Derived()}) {
            attempt(it.getClass().getName(), () -> call(it, it.getClass(), false) + " " + call(it, A.class, false)
                    + " " + call(it, A.class, true) + " " + field(it.getClass(), "K", "I", true));
        }
        attempt("through an interface", () -> method(Below.class, "f", "()I", false));
        attempt("abstract", () -> method(Unfinished.class, "f", "()I", false));
        attempt("abstract again, virtually", () -> call(new Finished(), Reabstracted.class, true));
        failsWith("abstract again", () -> call(new Finished(), Reabstracted.class, false));
        attempt("Object's", () -> method(A.class, "hashCode", "()I", false));
        attempt("Object's protected", () -> method(A.class, "clone", "()Ljava/lang/Object;", false));
        attempt("an array's", () -> method(int[].class, "clone", "()Ljava/lang/Object;", false));
        attempt("inherited static", () -> method(Derived.class, "t", "()I", true));
        attempt("a superclass's private", () -> method(Derived.class, "p", "()I", false));
        attempt("an interface's static", () -> method(A.class, "s", "()I", true));
        attempt("hidden by a static", () -> field(Derived.class, "i", "I", false) + " " + field(Derived.class, "i", "I", true));
        failsWith("static through a class", () -> method(Both.class, "s", "()I", true));
        failsWith("static through a subinterface", () -> method(B.class, "s", "()I", true));
        failsWith("an array's length", () -> field(int[].class, "length", "I", false));
        attempt("a superclass's constructor", () -> method(Derived.class, "<init>", "(I)V", false));
        attempt("not static", () -> method(Base.class, "f", "()I", true));
        attempt("static", () -> method(Base.class, "t", "()I", false));
        attempt("another descriptor", () -> method(Derived.class, "t", "()J", true));
        attempt("unknown method", () -> method(Base.class, "neverNamed".concat("Anywhere"), "()I", false));
        attempt("another type", () -> field(Base.class, "i", "J", false));
        attempt("another static type", () -> field(Base.class, "K", "J", true));
        attempt("unknown field", () -> field(Base.class, "neverNamed".concat("Anywhere"), "I", false));
    }
}
