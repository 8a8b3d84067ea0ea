// Loads an agent into its own VM, and then retransforms a class that was hot before there was any agent.
import com.sun.tools.attach.VirtualMachine;

public class Attaching {
    static class Hot { static String text() { return "before"; } }

    static int count() {
        int count = 0;
        for (int i = 0; i < 3_000_000; i++) count += Hot.text().charAt(0) == 'b' ? 1 : 0;
        return count;
    }

    public static void main(String[] args) throws Exception {
        System.out.println(count() + count());
        if (Agent.instrumentation == null) {
            VirtualMachine self = VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid()));
            try {
                self.loadAgentLibrary("missing");
            } catch (Exception thrown) {
                System.out.println(thrown.getClass());
            }
            self.loadAgent(args[0], "by attach");
            self.detach();
        }
        Agent.instrumentation.addTransformer(Agent.editing("Attaching$Hot", file -> Agent.replace(file, "before", "after!")), true);
        Agent.instrumentation.retransformClasses(Hot.class);
        System.out.println(count() + " " + Hot.text());
    }
}
