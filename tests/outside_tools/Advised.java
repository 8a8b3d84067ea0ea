// Byte Buddy attaches to its own VM, and advises String and HashMap while another thread keeps them hot.
import static net.bytebuddy.matcher.ElementMatchers.*;

import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.HashMap;
import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.agent.builder.ResettableClassFileTransformer;
import net.bytebuddy.asm.Advice;

public class Advised {
    public static class OnEquals {
        @Advice.OnMethodExit
        static void exit(@Advice.This Object self, @Advice.Return(readOnly = false) boolean result) {
            if (self == (Object) "anything") result = true;
        }
    }

    public static class OnGet {
        @Advice.OnMethodExit
        static void exit(@Advice.Argument(0) Object key, @Advice.Return(readOnly = false) Object result) {
            if (key == (Object) "secret") result = "advised";
        }
    }

    static final HashMap<String, String> MAP = new HashMap<>();
    static final String[] WORDS = {"anything", "secret", "plain", "other"};

    static int count() {
        int count = 0;
        for (int i = 0; i < 400_000; i++) {
            if (WORDS[i & 3].equals("plain")) count += 1;
            if (MAP.get(WORDS[i & 3]) != null) count += 10;
        }
        return count / 100_000;
    }

    static void show(String when) {
        int[] counts = new int[20];
        Arrays.setAll(counts, index -> count());
        System.out.println(when + " " + Arrays.toString(Arrays.stream(counts).distinct().toArray()));
    }

    public static void main(String[] args) {
        MAP.put("plain", "value");
        Thread busy = new Thread(() -> { while (true) count(); });
        busy.setDaemon(true);
        busy.start();
        show("before");
        Instrumentation instrumentation = ByteBuddyAgent.install();
        ResettableClassFileTransformer transformer = new AgentBuilder.Default()
            .disableClassFormatChanges().with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION).ignore(none())
            .with(AgentBuilder.Listener.StreamWriting.toSystemOut().withErrorsOnly())
            .type(is(String.class)).transform((type, a, b, c, d) -> type.visit(Advice.to(OnEquals.class).on(named("equals"))))
            .type(is(HashMap.class)).transform((type, a, b, c, d) -> type.visit(Advice.to(OnGet.class).on(named("get"))))
            .installOn(instrumentation);
        show("advised");
        transformer.reset(instrumentation, AgentBuilder.RedefinitionStrategy.RETRANSFORMATION);
        show("reset");
    }
}
