// A module defined at run time: readability and exports govern linking, and can be added to.
// @skip agent: a module that an agent changes reads the unnamed ones
package linking;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import java.lang.module.*;
import java.util.*;
import java.util.function.Supplier;
import support.Loader;

public class Modules {
    public static class Inside implements Supplier<Object> {
        @Override public Object get() { return new Throwable().getStackTrace()[0]; }
    }

    public static class UsesSql implements Supplier<Object> {
        @Override public Object get() { return java.sql.JDBCType.BLOB; }
    }

    static ModuleLayer.Controller define(Loader loader) {
        ModuleDescriptor descriptor = ModuleDescriptor.newModule("made").version("1.2").packages(Set.of("linking")).build();
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        ModuleFinder finder = new ModuleFinder() {
            @Override public Optional<ModuleReference> find(String name) {
                return Optional.of(reference).filter(unused -> name.equals("made"));
            }

            @Override public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("made"));
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
    }

    static Loader loader() {
        return new Loader("layered", name -> name.startsWith("linking."));
    }

    public static void main(String[] args) throws Exception {
        Module unnamed = Modules.class.getModule(), base = Object.class.getModule();
        show("base", List.of(base, base.isExported("java.lang"), base.isExported("jdk.internal.misc"), base.canRead(unnamed)));
        show("arrays and primitives", int[].class.getModule() + " " + Modules[].class.getModule().isNamed());
        for (boolean reads : new boolean[] {false, true}) {
            Loader loader = loader();
            ModuleLayer.Controller controller = define(loader);
            Module made = loader.loadClass("linking.Modules$Inside").getModule();
            failsWith("not exported", () -> loader.instance("linking.Modules$Inside"));
            controller.addExports(made, "linking", unnamed);
            attempt("frame", loader.<Supplier<?>>instance("linking.Modules$Inside")::get);
            if (reads) controller.addReads(made, java.sql.Date.class.getModule());
            failsWith("reads java.sql " + reads, loader.<Supplier<?>>instance("linking.Modules$UsesSql")::get);
            failsWith("defined twice", () -> define(loader));
        }
        Loader used = loader();
        used.loadClass("linking.Modules$Inside");
        failsWith("its package is taken", () -> define(used));
        byte[] internal = Loader.replace(Loader.classFile("linking.Modules$UsesSql"), "java/sql/JDBCType", "sun/nio/cs/UTF_32");
        failsWith("an internal class", ((Supplier<?>) loader().define(null, internal).getConstructor().newInstance())::get);
    }
}
