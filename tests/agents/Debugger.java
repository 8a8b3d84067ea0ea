// Debugs `Debuggee` through JDI, and prints what it sees. The arguments are the command that starts a VM.
import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class Debugger {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType debuggee;
    static ThreadReference main;

    public static void main(String[] command) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
            .filter(it -> it.transport().name().equals("dt_socket")).findFirst().get();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        String port = connector.startListening(arguments).replaceAll(".*:", "");
        List<String> line = new ArrayList<>(List.of(command));
        line.addAll(List.of("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port, "Debuggee"));
        Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
        try {
            vm = connector.accept(arguments);
            debug();
        } catch (Throwable thrown) {
            thrown.printStackTrace();
            process.toHandle().destroyForcibly();
        }
        System.out.print(new String(process.getInputStream().readAllBytes()));
        System.exit(process.waitFor());
    }

    static void debug() throws Exception {
        requests = vm.eventRequestManager();
        main = ((VMStartEvent) vm.eventQueue().remove().iterator().next()).thread();
        ClassPrepareRequest prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter("Debuggee");
        prepare.enable();
        debuggee = (ClassType) ((ClassPrepareEvent) next()).referenceType();
        say("source", debuggee.sourceName(), "fields", debuggee.fields());
        breakAt("ready", 0);
        stepping();
        conditional();
        removedObjects();
        watching();
        exceptions();
        calls();
        popping();
        returning();
        invoking();
        threads();
        linking();
        loops();
        if (Runtime.version().feature() >= 21) virtual();
        scene();
        breakAt("leaf", 0);
        say(where(next()));
        vm.dispose();
    }

    static void say(Object... parts) {
        System.out.println(Arrays.toString(parts).replaceAll("\\(id=\\d+\\)|, id=\\d+", ""));
    }

    /** Lets the program run to its next event. */
    static Event next() throws Exception {
        vm.resume();
        return Objects.requireNonNull(vm.eventQueue().remove(60_000), "no event came").iterator().next();
    }

    static void scene() throws Exception {
        Event event = next();
        say("==", where(event), main.frame(0).getArgumentValues());
    }

    static String where(Location location) {
        return location == null ? "nowhere" : location.method().name() + ":" + location.lineNumber() + "@" + location.codeIndex();
    }

    static String where(Event event) {
        return event.getClass().getSimpleName() + " " + where(((Locatable) event).location());
    }

    static Method method(String name) {
        return debuggee.methodsByName(name).get(0);
    }

    static BreakpointRequest breakAt(String method, int line) throws Exception {
        BreakpointRequest request = requests.createBreakpointRequest(method(method).allLineLocations().get(line));
        request.enable();
        return request;
    }

    /** Runs to that line of the method. */
    static void runTo(String method, int line) throws Exception {
        BreakpointRequest request = breakAt(method, line);
        say(where(next()));
        requests.deleteEventRequest(request);
    }

    static void showLocals(int depth) throws Exception {
        StackFrame frame = main.frame(depth);
        for (LocalVariable variable : frame.visibleVariables()) {
            say("  " + variable.name(), variable.typeName(), variable.genericSignature(), frame.getValue(variable));
        }
    }

    static Value local(int depth, String name) throws Exception {
        return main.frame(depth).getValue(main.frame(depth).visibleVariableByName(name));
    }

    static void setLocal(int depth, String name, Value value) throws Exception {
        main.frame(depth).setValue(main.frame(depth).visibleVariableByName(name), value);
    }

    static void step(int size, int depth) throws Exception {
        StepRequest request = requests.createStepRequest(main, size, depth);
        List.of("java.*", "jdk.*", "sun.*").forEach(request::addClassExclusionFilter);
        request.addCountFilter(1);
        request.enable();
        say(where(next()));
        requests.deleteEventRequest(request);
    }

    static void stepping() throws Exception {
        scene();
        runTo("middle", 0);
        step(StepRequest.STEP_LINE, StepRequest.STEP_INTO);
        say(main.frame(0).thisObject());
        step(StepRequest.STEP_LINE, StepRequest.STEP_OUT);
        for (int i = 0; i < 4; i++) step(StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        step(StepRequest.STEP_LINE, StepRequest.STEP_INTO);
        for (int i = 0; i < 4; i++) step(StepRequest.STEP_MIN, StepRequest.STEP_INTO);
        setLocal(0, "doubled", vm.mirrorOf(500));
        showLocals(1);
        setLocal(1, "wide", vm.mirrorOf(20_000L));
        step(StepRequest.STEP_LINE, StepRequest.STEP_OUT);
        step(StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        showLocals(0);
    }

    /** An IDE tests a condition at each hit, and goes on if it fails. */
    static void conditional() throws Exception {
        scene();
        BreakpointRequest request = breakAt("leaf", 1);
        do next(); while (((IntegerValue) local(0, "n")).value() != 3);
        showLocals(0);
        requests.deleteEventRequest(request);
    }

    static void removedObjects() throws Exception {
        scene();
        scene();
        int depth = 0;
        while (!main.frame(depth).location().method().name().equals("outer")) depth++;
        showLocals(depth);
        ObjectReference point = (ObjectReference) local(depth, "point");
        Field x = point.referenceType().fieldByName("x");
        say(point.getValue(x), point.equals(local(depth, "alias")));
        point.setValue(x, vm.mirrorOf(40_000));
        point.setValue(point.referenceType().fieldByName("y"), vm.mirrorOf(300));
        setLocal(depth, "wide", vm.mirrorOf(20L << 40));
        setLocal(depth, "unused", vm.mirrorOf("changed"));
        debuggee.invokeMethod(main, method("leaf"), List.of(vm.mirrorOf(1)), ClassType.INVOKE_SINGLE_THREADED);
        showLocals(depth);
    }

    static void watching() throws Exception {
        scene();
        List<EventRequest> all = new ArrayList<>();
        for (Field field : List.of(debuggee.fieldByName("amount"), debuggee.fieldByName("shared"))) {
            all.addAll(List.of(requests.createAccessWatchpointRequest(field), requests.createModificationWatchpointRequest(field)));
        }
        all.forEach(EventRequest::enable);
        for (int i = 0; i < 4; i++) {
            WatchpointEvent event = (WatchpointEvent) next();
            say(where(event), event.field(), event.object(), event.valueCurrent(),
                event instanceof ModificationWatchpointEvent change ? change.valueToBe() : "");
        }
        requests.deleteEventRequests(all);
    }

    static void exceptions() throws Exception {
        scene();
        ExceptionRequest request = requests.createExceptionRequest(null, true, true);
        request.addClassFilter("Debuggee");
        request.enable();
        for (int i = 0; i < 2; i++) {
            ExceptionEvent event = (ExceptionEvent) next();
            say(where(event), event.exception(), where(event.catchLocation()));
        }
        requests.deleteEventRequest(request);
        step(StepRequest.STEP_LINE, StepRequest.STEP_OVER);
    }

    static void calls() throws Exception {
        scene();
        runTo("middle", 0);
        MethodEntryRequest entries = requests.createMethodEntryRequest();
        MethodExitRequest exits = requests.createMethodExitRequest();
        entries.addThreadFilter(main);
        exits.addThreadFilter(main);
        entries.enable();
        exits.enable();
        for (int i = 0; i < 7; i++) {
            Event event = next();
            say(where(event), event instanceof MethodExitEvent exit ? exit.returnValue() : main.frame(0).getArgumentValues());
        }
        requests.deleteEventRequests(List.of(entries, exits));
    }

    static void popping() throws Exception {
        scene();
        runTo("counted", 1);
        say(main.ownedMonitors());
        main.popFrames(main.frame(0));
        say(where(main.frame(0).location()), main.ownedMonitors());
        runTo("counted", 1);
        showLocals(0);
    }

    static void returning() throws Exception {
        scene();
        runTo("counted", 0);
        main.forceEarlyReturn(vm.mirrorOf(77));
        runTo("greet", 0);
        main.forceEarlyReturn(vm.mirrorOf("forced "));
    }

    static void invoking() throws Exception {
        scene();
        ObjectReference text = (ObjectReference) debuggee.invokeMethod(main, method("greet"), List.of(vm.mirrorOf("ab"), vm.mirrorOf(2)), 0);
        say(text, text.invokeMethod(main, text.referenceType().methodsByName("length").get(0), List.of(), 0));
        try {
            debuggee.invokeMethod(main, method("divide"), List.of(vm.mirrorOf(3)), 0);
        } catch (InvocationException thrown) {
            say(thrown.exception());
        }
        List<ObjectReference> points = vm.classesByName("Debuggee$Point").get(0).instances(0);
        say(points, points.get(0).referringObjects(0));
        ReferenceType swapped = vm.classesByName("Debuggee$Swapped0").get(0);
        vm.redefineClasses(Map.of(swapped, Agent.replace(Agent.fileOf(Debuggee.Swapped0.class), "old", "new")));
        BreakpointRequest request = requests.createBreakpointRequest(swapped.methodsByName("text").get(0).location());
        request.enable();
        say(where(next()));
        vm.redefineClasses(Map.of(swapped, Agent.replace(Agent.fileOf(Debuggee.Swapped0.class), "old", "3rd")));
        say("obsolete", main.frame(0).location().method().isObsolete());
        main.popFrames(main.frame(0));
    }

    static void linking() throws Exception {
        scene();
        runTo("linked", 0);
        for (int i = 0; i < 10; i++) step(StepRequest.STEP_LINE, StepRequest.STEP_INTO);
        scene();
        runTo("linked", 3);
        Method intrinsic = vm.classesByName("java.lang.Math").get(0).methodsByName("max", "(II)I").get(0);
        BreakpointRequest request = requests.createBreakpointRequest(intrinsic.location());
        request.addThreadFilter(main);
        request.enable();
        say(where(next()), main.frame(0).getArgumentValues());
        requests.deleteEventRequest(request);
    }

    /** The only ways out of the loop. */
    static void loops() throws Exception {
        scene();
        StackFrame frame = thread("changed").frame(0);
        ObjectReference point = (ObjectReference) frame.getValue(frame.visibleVariableByName("point"));
        frame.setValue(frame.visibleVariableByName("limit"), vm.mirrorOf(50));
        point.setValue(point.referenceType().fieldByName("x"), vm.mirrorOf(7));
        scene();
        thread("returned").forceEarlyReturn(vm.mirrorOf(42));
        scene();
        ClassType error = (ClassType) vm.classesByName("java.lang.Error").get(0);
        Method constructor = error.concreteMethodByName("<init>", "()V");
        thread("stopped").stop(error.newInstance(main, constructor, List.of(), ClassType.INVOKE_SINGLE_THREADED));
    }

    static void virtual() throws Exception {
        scene();
        ThreadReference platform = main;
        BreakpointRequest request = breakAt("leaf", 0);
        main = ((BreakpointEvent) next()).thread();
        requests.deleteEventRequest(request);
        say(main.status(), main.threadGroup().name());
        step(StepRequest.STEP_LINE, StepRequest.STEP_OUT);
        for (int i = 0; i < 2; i++) step(StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        setLocal(0, "result", vm.mirrorOf(-9));
        main = platform;
    }

    static ThreadReference thread(String name) {
        return vm.allThreads().stream().filter(it -> it.name().equals(name)).findFirst().get();
    }

    static void threads() throws Exception {
        scene();
        ObjectReference lock = (ObjectReference) debuggee.getValue(debuggee.fieldByName("LOCK"));
        scene();
        ThreadReference spinner = thread("spinner"), blocked = thread("blocked"), sleeper = thread("sleeper");
        for (ThreadReference thread : List.of(main, spinner, blocked, sleeper)) {
            say(thread.name(), thread.status(), thread.threadGroup().name(), thread.currentContendedMonitor(), thread.ownedMonitors());
        }
        say(lock.owningThread(), lock.entryCount(), main.ownedMonitorsAndFrames().get(0).stackDepth());
        StackFrame spinning = spinner.frame(0);
        say(spinning.location().method(), ((IntegerValue) spinning.getValue(spinning.visibleVariableByName("laps"))).value() > 1_000_000);
        spinner.suspend();
        Value turns = debuggee.getValue(debuggee.fieldByName("turns"));
        MonitorWaitRequest waiting = requests.createMonitorWaitRequest();
        MonitorContendedEnteredRequest entered = requests.createMonitorContendedEnteredRequest();
        waiting.addThreadFilter(main);
        entered.addThreadFilter(blocked);
        for (EventRequest request : List.of(waiting, entered)) {
            request.addCountFilter(1);
            request.enable();
        }
        say(((MonitorWaitEvent) next()).monitor().equals(lock));
        say(((MonitorContendedEnteredEvent) next()).monitor().equals(lock));
        say("still suspended", turns.equals(debuggee.getValue(debuggee.fieldByName("turns"))));
        debuggee.setValue(debuggee.fieldByName("spins"), vm.mirrorOf(false));
        spinner.resume();
        sleeper.interrupt();
    }
}
