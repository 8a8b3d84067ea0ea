package generator.runtime;

/** The line that a program prints. Only its main thread writes to it. */
public final class Journal {
    private static final StringBuilder LINE = new StringBuilder();

    private Journal() {}

    public static void note(Object event) {
        Threads.mayYield();
        LINE.append(' ').append(event instanceof Throwable thrown ? classes(thrown) : event);
    }

    /** The class of an exception, and that of its cause. */
    static String classes(Throwable thrown) {
        String name = thrown.getClass().getSimpleName();
        return thrown.getCause() == null ? name : name + "/" + thrown.getCause().getClass().getSimpleName();
    }

    public static void print(String program) {
        System.out.println(program + LINE);
        LINE.setLength(0);
    }
}
