// Resolution and selection in random hierarchies that javac would refuse, by instruction, method handle and reflection.
// The arguments FROM and TO choose other seeds, and a third prints the classes.
package linking;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import support.Assembler;

public class Hierarchies {
    static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10, SUPER = 0x20, ABSTRACT = 0x400;
    static final String OBJECT = "java/lang/Object", STRING = "Ljava/lang/String;", LOOKUP = "java/lang/invoke/MethodHandles";

    /** The instructions, with the kinds of their handles. */
    enum Use {
        getfield(1), getstatic(2), invokevirtual(5), invokestatic(6), invokespecial(7), invokeinterface(9);

        final int kind;

        Use(int kind) {
            this.kind = kind;
        }
    }

    static class Type {
        String name;
        boolean isInterface;
        int version, loader;
        Type parent;
        final List<Type> interfaces = new ArrayList<>();
        final StringBuilder text = new StringBuilder();

        boolean isBelow(Type other) {
            return this == other || parent != null && parent.isBelow(other) || interfaces.stream().anyMatch(it -> it.isBelow(other));
        }
    }

    record Site(int number, Type caller, Use use, Type named, Type receiver) {}

    final SplittableRandom random;
    final List<Type> types = new ArrayList<>();
    final List<Site> sites = new ArrayList<>();
    final Map<String, Owner> owners = new HashMap<>();
    /** The one method that any class may declare. */
    final String name = "m", descriptor = "()" + STRING;

    class Owner extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] file = files.get(name);
            return file == null ? owners.get(name).loadClass(name) : defineClass(name, file, 0, file.length);
        }
    }

    Hierarchies(int seed) {
        random = new SplittableRandom(seed);
        int interfaces = pick(0, 0, 1, 2, 3), classes = 3 + random.nextInt(3);
        for (int i = 0; i < interfaces + classes; i++) addType(i < interfaces, i > interfaces ? types.get(i - 1) : null);
        for (int i = 0; i < 8; i++) addSite();
        Owner[] loaders = {new Owner(), new Owner()};
        for (Type type : types) {
            loaders[type.loader].files.putAll(Assembler.assemble(type.text.toString()));
            owners.put(type.name.replace('/', '.'), loaders[type.loader]);
        }
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    boolean oneIn(int cases) {
        return random.nextInt(cases) == 0;
    }

    Type pickType(java.util.function.Predicate<Type> suits) {
        Type[] suitable = types.stream().filter(suits).toArray(Type[]::new);
        return suitable.length == 0 ? null : pick(suitable);
    }

    void addType(boolean isInterface, Type previous) {
        Type type = new Type();
        type.name = pick("p/", "p/", "q/") + (isInterface ? "I" : "C") + types.size();
        type.isInterface = isInterface;
        type.version = isInterface ? 61 : pick(49, 50, 51, 52, 61, 61);
        type.loader = pick(0, 0, 0, 0, 1);
        type.parent = oneIn(8) ? pickType(it -> !it.isInterface) : previous;
        types.stream().filter(it -> it.isInterface && oneIn(3)).forEach(type.interfaces::add);
        if (isInterface) type.parent = null;
        types.add(type);

        String parent = type.parent == null ? OBJECT : type.parent.name, self = " ldc_w $" + type.name;
        StringBuilder text = type.text.append("version " + type.version);
        text.append("|class " + (isInterface ? 0x601 : PUBLIC | pick(SUPER, SUPER, 0)) + " " + type.name + " " + parent);
        type.interfaces.forEach(it -> text.append(" " + it.name));
        int field = oneIn(2) ? -1 : isInterface ? PUBLIC | STATIC | FINAL : pick(PUBLIC, PROTECTED, 0, PRIVATE) | pick(0, STATIC);
        if (field >= 0) text.append("|field " + field + " f " + STRING + "|attribute ConstantValue $" + type.name);
        if (!isInterface) {
            text.append("|method 1 <init> ()V 2 1|aload_0 invokespecial method:" + parent + ".<init>:()V");
            if (field >= 0 && (field & STATIC) == 0) text.append(" aload_0" + self + " putfield field:" + type.name + ".f:" + STRING);
            text.append(" return");
        }
        text.append("|method 9 lookup ()Ljava/lang/Object; 1 0|invokestatic method:" + LOOKUP + ".lookup:()L" + LOOKUP + "$Lookup; areturn");
        if (oneIn(3)) return;
        int flags = isInterface ? pick(PUBLIC, PUBLIC, PUBLIC, PRIVATE) : pick(PUBLIC, PUBLIC, PROTECTED, 0, 0, PRIVATE);
        flags |= oneIn(6) ? STATIC : flags != PRIVATE && oneIn(isInterface ? 3 : 7) ? ABSTRACT : !isInterface && oneIn(20) ? FINAL : 0;
        // Where such a method meets a default method, the two VMs differ (docs/compatibility.md).
        if (!isInterface && (flags & (STATIC | PUBLIC)) != PUBLIC && types.get(0).isInterface) return;
        text.append("|method " + flags + " " + name + " " + descriptor + ((flags & ABSTRACT) != 0 ? "" : " 1 1|" + self + " areturn"));
    }

    /** Adds one method that uses the instruction, and one that loads its handle. */
    void addSite() {
        Use use = pick(Use.getfield, Use.getstatic, Use.invokestatic, Use.invokevirtual, Use.invokevirtual, Use.invokevirtual,
            Use.invokespecial, Use.invokespecial, Use.invokespecial, Use.invokeinterface, Use.invokeinterface);
        Type caller = pickType(it -> true);
        Type named = pickType(it -> switch (use) {
            case invokespecial -> it.isInterface && it != caller ? caller.interfaces.contains(it) && caller.version >= 52 : caller.isBelow(it);
            case invokeinterface -> it.isInterface;
            case invokevirtual, getfield -> !it.isInterface;
            default -> !it.isInterface || caller.version >= 52;
        });
        // `java` reports default methods in conflict only when a handle is called.
        if (named == null || use == Use.invokespecial && types.get(1).isInterface) return;
        // Another receiver would often fail the verifier's check on protected members, and with it the whole class.
        Type receiver = use == Use.invokespecial || caller.isBelow(named) && !oneIn(10) ? caller : named;
        Site site = new Site(sites.size(), caller, use, named, receiver);
        sites.add(site);
        String member = use.kind <= 2 ? "field:" + named.name + ".f:" + STRING
            : (named.isInterface ? "interface:" : "method:") + named.name + "." + name + ":" + descriptor;
        caller.text.append("|method 9 use" + site.number + " (Ljava/lang/Object;)Ljava/lang/Object; 1 1|");
        if (use != Use.getstatic && use != Use.invokestatic) caller.text.append(receiver.isInterface ? "aload_0 " : "aload_0 checkcast #" + receiver.name + " ");
        if (receiver.isInterface && use == Use.invokespecial) caller.text.append("checkcast #" + receiver.name + " ");
        caller.text.append(use + " " + member + (use == Use.invokeinterface ? " 1 0" : "") + " areturn");
        if (caller.version >= 51) {
            caller.text.append("|method 9 handle" + site.number + " ()Ljava/lang/Object; 1 0|ldc_w handle:" + use.kind + ":" + member + " areturn");
        }
    }

    Class<?> load(Type type) throws ClassNotFoundException {
        String name = type.name.replace('/', '.');
        return owners.get(name).loadClass(name);
    }

    /** Calls a static method. Reflection's look-up would resolve nothing more, but its calls cost more to set up. */
    Object call(Type type, String method, Object... arguments) throws Throwable {
        return load(type).getDeclaredMethod(method, arguments.length == 0 ? new Class<?>[0] : new Class<?>[] {Object.class}).invoke(null, arguments);
    }

    interface Action {
        Object on(Object receiver) throws Throwable;
    }

    interface Preparation {
        Action make() throws Throwable;
    }

    static String describe(Throwable thrown) {
        if (thrown instanceof InvocationTargetException) return describe(thrown.getCause());
        // For default methods in conflict, `java` throws this subclass on some paths.
        return (thrown instanceof AbstractMethodError ? IncompatibleClassChangeError.class : thrown.getClass()).getSimpleName();
    }

    static void show(String label, List<Object> receivers, Preparation preparation) {
        StringBuilder line = new StringBuilder(label);
        try {
            Action action = preparation.make();
            for (Object receiver : receivers) {
                try {
                    line.append(" | ").append(((String) action.on(receiver)).replaceAll("@.*", ""));
                } catch (Throwable thrown) {
                    line.append(describe(thrown));
                }
            }
        } catch (Throwable thrown) {
            line.append(" refused: ").append(describe(thrown));
        }
        System.out.println(line);
    }

    static Action through(Object handle) {
        MethodHandle target = (MethodHandle) handle;
        return receiver -> target.type().parameterCount() == 0 ? (Object) target.invoke() : (Object) target.invoke(receiver);
    }

    MethodHandle find(Site site, Lookup lookup) throws ReflectiveOperationException {
        Class<?> named = load(site.named);
        MethodType type = MethodType.fromMethodDescriptorString(descriptor, null);
        return switch (site.use) {
            case getfield -> lookup.findGetter(named, "f", String.class);
            case getstatic -> lookup.findStaticGetter(named, "f", String.class);
            case invokestatic -> lookup.findStatic(named, name, type);
            case invokespecial -> lookup.findSpecial(named, name, type, lookup.lookupClass());
            default -> lookup.findVirtual(named, name, type);
        };
    }

    Method reflect(Site site) throws ReflectiveOperationException {
        Method method = load(site.named).getDeclaredMethod(name);
        method.setAccessible(true);
        return method;
    }

    void run(int seed) {
        Map<Type, Object> instances = new HashMap<>();
        for (Type type : types) {
            try {
                call(type, "lookup");
                if (!type.isInterface) instances.put(type, load(type).getConstructor().newInstance());
            } catch (Throwable thrown) {
                System.out.println(seed + " " + type.name + " " + describe(thrown));
                return;
            }
        }
        for (Site site : sites) {
            List<Object> receivers = types.stream().filter(it -> !it.isInterface && it.isBelow(site.receiver)).map(instances::get).toList();
            String label = seed + " " + site.caller.name + " " + site.use + " " + site.named.name + " ";
            show(label + "instruction", receivers, () -> receiver -> call(site.caller, "use" + site.number, receiver));
            for (int attempt = 0; attempt < 2 && site.caller.version >= 51; attempt++) {
                show(label + "constant", receivers, () -> through(call(site.caller, "handle" + site.number)));
            }
            show(label + "found", receivers, () -> through(find(site, (Lookup) call(site.caller, "lookup"))));
            if (site.use.kind <= 2) continue;
            show(label + "reflected", receivers, () -> reflect(site)::invoke);
            show(label + "unreflected", receivers, () -> {
                Lookup lookup = (Lookup) call(site.caller, "lookup");
                Method method = reflect(site);
                return through(site.use == Use.invokespecial ? lookup.unreflectSpecial(method, lookup.lookupClass()) : lookup.unreflect(method));
            });
        }
    }

    public static void main(String[] args) {
        int from = args.length > 0 ? Integer.parseInt(args[0]) : 0, to = args.length > 0 ? Integer.parseInt(args[1]) : 40;
        for (int seed = from; seed < to; seed++) {
            Hierarchies hierarchy = new Hierarchies(seed);
            if (args.length > 2) hierarchy.types.forEach(type -> System.out.println("loader " + type.loader + "|" + type.text));
            hierarchy.run(seed);
        }
    }
}
