// A security manager is asked about the packages of the classes that code names, even if their loader has them already.
// @options -Djava.security.manager=allow
// @max-jdk 21
package runtime;

import static support.Show.attempt;
import static support.Show.hot;

import java.security.*;
import java.util.BitSet;
import java.util.zip.Adler32;
import java.util.zip.Deflater;

@SuppressWarnings("removal")
public class PackageAccess {
    static class Manager extends SecurityManager {
        @Override public void checkPermission(Permission permission) {}

        @Override public void checkPackageAccess(String name) {
            if (name.startsWith("java.util.zip")) throw new SecurityException(name);
        }
    }

    static class Other {
        static Object named() { return Deflater.class; }
    }

    static class Heir extends Adler32 {}

    public static void main(String[] args) throws Exception {
        attempt("warm", () -> "up".startsWith("u"));
        Class.forName("java.util.zip.Adler32", false, ClassLoader.getSystemClassLoader());
        Class.forName("java.util.zip.CRC32", false, ClassLoader.getSystemClassLoader());
        attempt("before", () -> Deflater.class);
        System.setSecurityManager(new Manager());
        hot("a constant", 3000, () -> Adler32.class);
        attempt("an array", () -> new Adler32[0][0].length);
        attempt("a superclass", () -> Class.forName("runtime.PackageAccess$Heir"));
        attempt("by name", () -> Class.forName("java.util.zip.CRC32"));
        attempt("by name, through the boot loader", () -> Class.forName("java.util.zip.CRC32", false, null));
        attempt("named before", Other::named);
        hot("another package", 3000, () -> "bits " + new BitSet());
    }
}
