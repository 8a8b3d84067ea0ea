// Child processes, signals and the process's own environment. SIGTERM runs the shutdown hooks.
// @exit 143
package library;

import static support.Show.failsWith;
import static support.Show.show;

import java.util.List;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;

public class Processes {
    public static void main(String[] args) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "read line; echo $line $WORD; echo oh >&2; exit 3");
        builder.environment().put("WORD", "wörd");
        Process shell = builder.redirectErrorStream(true).start();
        shell.getOutputStream().write("typed\n".getBytes());
        shell.getOutputStream().close();
        show("shell", shell.inputReader().lines().toList() + " " + shell.waitFor());

        List<Process> pipeline = ProcessBuilder.startPipeline(
                List.of(new ProcessBuilder("echo", "piped"), new ProcessBuilder("tr", "a-z", "A-Z")));
        show("pipeline", pipeline.get(1).inputReader().readLine());
        Process sleeper = new ProcessBuilder("sleep", "100").start();
        show("its parent", sleeper.toHandle().parent().orElseThrow().equals(ProcessHandle.current()));
        sleeper.destroy();
        show("destroyed", sleeper.onExit().get().exitValue());
        failsWith("no such program", () -> new ProcessBuilder("./absent").start());
        show("environment", System.getenv("LC_ALL"));

        Semaphore handled = new Semaphore(0);
        Signal.handle(new Signal("USR1"), signal -> handled.release(signal.getNumber()));
        Signal.raise(new Signal("USR1"));
        handled.acquire(10);
        failsWith("a signal of the VM's", () -> Signal.handle(new Signal("QUIT"), signal -> {}));

        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook", "ran")));
        new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
        Thread.sleep(100_000);
    }
}
