// A library that is linked with libraries of the JDK, and does not say where they are.
// @link -lawt -lnet -ljava
package jni;

import static support.Show.failsWith;
import static support.Show.show;

import java.nio.file.Files;
import java.nio.file.Path;

public class JdkLibraries {
    static native String viaLibjava();

    public static void main(String[] args) throws Exception {
        Path library = Path.of(System.getProperty("java.library.path"), "libJdkLibraries.so");
        Path broken = Files.write(Path.of("libbroken.so"), support.Loader.replace(Files.readAllBytes(library), "libnet", "libnot"));
        failsWith("one is missing", () -> System.load(broken.toAbsolutePath().toString()));
        System.loadLibrary("JdkLibraries");
        show("loaded", viaLibjava());
    }
}
