// What Class says of every kind of class: names, nesting, members, generics, annotations and parameters.
package reflect;

import static support.Show.attempt;
import static support.Show.show;

import java.io.IOException;
import java.io.Serializable;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.Function;

public class Classes {
    @Retention(RetentionPolicy.RUNTIME) @Inherited
    @interface Note {
        String text() default "none é";
        long[] numbers() default {1, 1L << 40};
        Class<?> type() default int[].class;
        ElementType kind() default ElementType.FIELD;
        Retention nested() default @Retention(RetentionPolicy.CLASS);
        double real() default 0.5;
        float small() default 1.5f;
        char letter() default 'x';
    }

    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER})
    @interface Tag { int value(); }

    sealed interface Shape permits Circle, Kind {}
    record Circle(@Tag(1) double radius, @Tag(2) List<@Tag(3) String> names) implements Shape {}
    enum Kind implements Shape { PLAIN, SPECIAL { } }

    @Note(text = "base")
    protected abstract static class Base<@Tag(4) T extends Comparable<T>> implements @Tag(5) Serializable, Comparable<T> {
        @Deprecated protected transient volatile Map<? super T, @Tag(6) int[]> table;

        private Base(@Tag(7) T first, int... rest) {}

        abstract <E extends IOException> @Tag(8) T[] pick(final @Note long index, List<? extends T> from) throws E, Error;
    }

    private abstract class Derived extends Base<String> {
        Derived(@Note(letter = 'y') String name) { super(name); }

        @Override public final synchronized int compareTo(String other) { return 0; }
    }

    static final Object FROM_INITIALIZER = new Object() {};

    static <T> List<String> sorted(T[] members, Function<T, Object> describe) {
        return Arrays.stream(members).map(describe).map(String::valueOf).sorted().toList();
    }

    static void describe(Class<?> type) {
        show(type.toGenericString(), new Object[] {type.getName(), type.getSimpleName(), type.getCanonicalName(),
            type.descriptorString(), type.getModifiers(), type.getSuperclass(), type.getInterfaces(),
            type.getComponentType(), type.getDeclaringClass(), type.getEnclosingClass(), type.getEnclosingMethod(),
            type.getNestHost(), type.getPermittedSubclasses(), type.getRecordComponents(), type.getEnumConstants(),
            type.getModule().getName(), type.getPackageName(), type.getSigners(), type.isInterface(), type.isRecord(),
            type.isAnonymousClass(), type.isLocalClass(), type.isMemberClass(), type.isHidden(), type.isSynthetic()});
    }

    static Object describe(Executable code) {
        return Arrays.deepToString(new Object[] {code.toGenericString(), code.getModifiers(), code.getParameters(),
            code.getExceptionTypes(), code.getAnnotatedReturnType(), code.getAnnotatedParameterTypes(),
            Arrays.stream(code.getParameterAnnotations()).map(notes -> notes.length).toList()});
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        List.of(Classes.class, Note.class, Shape.class, Circle.class, Kind.class, Kind.SPECIAL.getClass(), Base.class,
                Derived.class, Local.class, FROM_INITIALIZER.getClass(), new Local() {}.getClass(), void.class, int.class,
                long[][].class, Derived[].class, Shape[].class, Object.class, Map.Entry.class).forEach(Classes::describe);
        show("members", sorted(Classes.class.getDeclaredClasses(), Class::getSimpleName));
        show("nest", sorted(Local.class.getNestMembers(), Class::getName));
        for (Class<?> type : List.of(Base.class, Derived.class, Circle.class, int[].class)) {
            show("fields", Arrays.stream(type.getDeclaredFields())
                    .map(field -> field.toGenericString() + field.getAnnotatedType() + List.of(field.getAnnotations())).toList());
            show("constructors", sorted(type.getDeclaredConstructors(), Classes::describe));
            show("methods", sorted(type.getDeclaredMethods(), Classes::describe));
            show("supertypes", type.getGenericSuperclass() + " " + List.of(type.getAnnotatedInterfaces()));
        }
        show("Object's", sorted(Object.class.getDeclaredMethods(), Method::toString));
        show("component", Circle.class.getRecordComponents()[1].getAnnotatedType());
        Note note = Derived.class.getAnnotation(Note.class);
        show("inherited", new Object[] {note.text(), note.numbers(), note.type(), note.kind(), note.nested(), note.real(),
            note.small(), note.letter(), Note.class.getMethod("text").getDefaultValue()});
        show("assignable", List.of(Serializable[].class.isAssignableFrom(int[][].class), long.class.isAssignableFrom(int.class),
                Object.class.isAssignableFrom(Shape.class), Cloneable.class.isInstance(args), Shape.class.isInstance(null)));
        for (String name : List.of("[[I", "[Ljava.lang.String;", "int", "java/lang/String", "", "[V", "[L;", "[Lnone;",
                "Ljava.lang.String;", "java.lang.String;", "[".repeat(256) + "I")) {
            attempt("forName", () -> Class.forName(name));
        }
        Runnable lambda = () -> {};
        show("lambda", List.of(lambda.getClass().isHidden(), lambda.getClass().isSynthetic(), lambda.getClass().getNestHost()));
        show("filtered fields", Module.class.getDeclaredFields().length + Field.class.getDeclaredFields().length);
        show("fields that the VM adds", sorted(String.class.getDeclaredFields(), Field::getName));
    }
}
