package support;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.function.Predicate;

/** Defines its own copies of some of the test's classes, and leaves the others to the application's loader. */
public class Loader extends ClassLoader {
    private final Predicate<String> isOwn;

    // Without this no subclass could register. One that does not is called holding its monitor.
    static {
        registerAsParallelCapable();
    }

    public Loader(String name, Predicate<String> isOwn) {
        super(name, ClassLoader.getSystemClassLoader());
        this.isOwn = isOwn;
    }

    /** The class file that javac wrote. */
    public static byte[] classFile(String name) {
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name.replace('.', '/').concat(".class"))) {
            return file == null ? null : file.readAllBytes();
        } catch (IOException unexpected) {
            throw new UncheckedIOException(unexpected);
        }
    }

    /** A class file with every {@code from} changed to {@code to}, which must be as long. */
    public static byte[] replace(byte[] file, String from, String to) {
        return new String(file, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    /** What to define under this name, or null if there is no such class. */
    protected byte[] bytesOf(String name) {
        return classFile(name);
    }

    public Class<?> define(String name, byte[] file) {
        return defineClass(name, file, 0, file.length);
    }

    @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!isOwn.test(name)) return super.loadClass(name, resolve);
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            byte[] file = bytesOf(name);
            if (file == null) throw new ClassNotFoundException(name);
            return define(name, file);
        }
    }

    /** A new instance of this loader's class of that name. */
    @SuppressWarnings("unchecked")
    public <T> T instance(String name) throws ReflectiveOperationException {
        return (T) loadClass(name).getConstructor().newInstance();
    }
}
