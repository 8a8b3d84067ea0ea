// Object streams, which make objects without their constructors and set final fields.
package library;

import static support.Show.attempt;
import static support.Show.show;

import java.io.*;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

public class Serialization {
    static class Base {
        int constructed = 7;
    }

    static class Node extends Base implements Serializable {
        static final Object INITIALIZED = new Object();
        final long id;
        final char[] name = {'a', 'é'};
        transient double cached = 1.5;
        Node next = this;

        Node(long id) {
            this.id = id;
            constructed = 8;
        }
    }

    static class Custom implements Externalizable {
        String text;

        public Custom() {}

        @Override public void writeExternal(ObjectOutput out) throws IOException { out.writeUTF("written"); }
        @Override public void readExternal(ObjectInput in) throws IOException { text = in.readUTF(); }
        Object readResolve() { return "resolved " + text; }
    }

    static class NoDefault {
        NoDefault(int unused) {}
    }

    static class Unmakeable extends NoDefault implements Serializable {
        Unmakeable() { super(0); }
    }

    record Range(int low, float high, List<String> notes) implements Serializable {}

    static byte[] write(Object value) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return bytes.toByteArray();
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) throws IOException, ClassNotFoundException {
        return (T) new ObjectInputStream(new ByteArrayInputStream(write(value))).readObject();
    }

    public static void main(String[] args) throws Exception {
        Node node = copy(new Node(1L << 40));
        show("node", List.of(node.id, new String(node.name), node.cached, node.next == node, node.constructed));
        for (Class<?> type : List.of(Node.class, Custom.class, Range.class, int[][].class)) {
            show("version of " + type.getSimpleName(), ObjectStreamClass.lookup(type).getSerialVersionUID());
        }
        List<Object> values = new ArrayList<>(List.of(new Range(1, 2, List.of("x")), TimeUnit.DAYS, int.class,
                new TreeMap<>(Map.of(1, 2.0)), new Custom()));
        show("values", copy(values) + " " + Arrays.hashCode(write(values)));
        show("arrays", copy(new Object[] {new double[] {-0.0, Double.NaN}, new float[] {1e-40f}, new boolean[1][2]}));
        String captured = "captured";
        show("lambda", copy((Supplier<String> & Serializable) () -> captured + args.length).get());
        InvocationHandler handler = (InvocationHandler & Serializable) (proxy, method, arguments) -> method.getName();
        show("proxy", copy(Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, handler)).toString());
        show("exception", copy(new IOException("outer", new Error())).getCause().getStackTrace());
        attempt("not serializable", () -> write(new Base()));
        attempt("no constructor", () -> copy(new Unmakeable()));
    }
}
