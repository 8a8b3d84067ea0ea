// When a library's exit handlers run, Java has stopped, and the JavaVM says that it is gone.
// @cases return exit halt
package jni;

public class Exiting {
    static native void watchExit(boolean isDestroyed);

    static native void tick();

    static native void startWorker();

    static void daemon(Runnable step) {
        Thread thread = new Thread(() -> {
            while (true) step.run();
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) {
        System.loadLibrary("Exiting");
        if (args[0].equals("return")) startWorker();
        daemon(Exiting::tick);
        daemon(() -> {
            System.gc();
            tick();
        });
        watchExit(args[0].equals("return"));
        if (args[0].equals("exit")) System.exit(0);
        if (args[0].equals("halt")) Runtime.getRuntime().halt(0);
    }
}
