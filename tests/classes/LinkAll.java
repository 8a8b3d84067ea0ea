import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Links every class of the jars named, or with none of the JDK's modules. Prints each refusal, then a count. */
public class LinkAll {
    private static int linked;

    public static void main(String[] jars) throws Exception {
        if (jars.length == 0) {
            FileSystem image = FileSystems.getFileSystem(URI.create("jrt:/"));
            for (Module module : ModuleLayer.boot().modules()) {
                linkAll(image.getPath("/modules", module.getName()), module.getClassLoader());
            }
        }
        List<URL> urls = new ArrayList<>();
        for (String jar : jars) {
            urls.add(Path.of(jar).toUri().toURL());
        }
        for (String jar : jars) {
            urls.add(0, Path.of(jar).toUri().toURL());
            try (FileSystem files = FileSystems.newFileSystem(Path.of(jar));
                    URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new))) {
                linkAll(files.getPath("/"), loader);
            }
        }
        System.out.println(linked + " linked");
    }

    private static void linkAll(Path root, ClassLoader loader) throws IOException, ClassNotFoundException {
        try (Stream<Path> files = Files.walk(root)) {
            for (String file : files.map(path -> root.relativize(path).toString()).sorted().toList()) {
                if (file.endsWith(".class") && !file.contains("-")) {
                    link(file.substring(0, file.length() - ".class".length()).replace('/', '.'), loader);
                }
            }
        }
    }

    private static void link(String name, ClassLoader loader) throws ClassNotFoundException {
        try {
            // Reflection links a class, and does not initialize it.
            Class.forName(name, false, loader).getFields();
            linked++;
        } catch (LinkageError error) {
            System.out.println(name + ": " + error.getClass().getName());
        }
    }
}
