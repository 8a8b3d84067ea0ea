// System.exit from another thread runs the hooks and no finally block.
// @exit 42
package lang;

public class Exit {
    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread exiting = new Thread(() -> {
            try {
                System.exit(42);
            } finally {
                System.out.println("finally in the thread");
            }
        });
        try {
            exiting.start();
            exiting.join();
        } finally {
            System.out.println("finally in main");
        }
    }
}
