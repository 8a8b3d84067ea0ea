// Setting flags and dumping the heap, through the diagnostic bean.
// @options -Xmx64m -XX:MinHeapFreeRatio=10 -XX:MaxHeapFreeRatio=90
// @stress-every 8m
// @skip xcomp deopt stress2 stress5 stress1024: the bean does the same in every mode
package runtime;

import static support.Show.attempt;
import static support.Show.failsWith;
import static support.Show.show;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

public class ManageableFlags {
    static final HotSpotDiagnosticMXBean BEAN = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    static Object nothing;

    static String describe(String name) {
        VMOption option = BEAN.getVMOption(name);
        return List.of(option.getValue(), option.getOrigin(), option.isWriteable()).toString();
    }

    static String set(String name, String value) {
        BEAN.setVMOption(name, value);
        return describe(name);
    }

    static Object dump(String file, boolean live) throws Exception {
        BEAN.dumpHeap(file, live);
        String start = new String(Files.readAllBytes(Path.of(file)), 0, 18);
        return start + " " + PosixFilePermissions.toString(Files.getPosixFilePermissions(Path.of(file)));
    }

    public static void main(String[] args) throws Exception {
        List<String> listed = BEAN.getDiagnosticOptions().stream().map(VMOption::getName).toList();
        for (String name : List.of("HeapDumpOnOutOfMemoryError", "HeapDumpPath", "MinHeapFreeRatio", "MaxHeapSize")) {
            show(name, describe(name) + " " + listed.contains(name));
        }
        show("switch", set("HeapDumpOnOutOfMemoryError", "TRUE"));
        show("text", set("HeapDumpPath", "a folder/é.hprof"));
        show("number", set("MaxHeapFreeRatio", "60"));
        failsWith("above the most", () -> set("MinHeapFreeRatio", "61"));
        failsWith("out of range", () -> set("MaxHeapFreeRatio", "101"));
        failsWith("negative", () -> set("MinHeapFreeRatio", "-1"));
        show("unchanged", describe("MinHeapFreeRatio") + describe("MaxHeapFreeRatio"));
        attempt("not a number", () -> set("MinHeapFreeRatio", "ten"));
        attempt("fixed", () -> set("MaxHeapSize", "1"));
        set("ShowCodeDetailsInExceptionMessages", "false");
        attempt("no details", () -> nothing.toString());

        show("live", dump("live.hprof", true));
        show("all", dump("all.hprof", false));
        Files.writeString(Path.of("kept.hprof"), "kept");
        attempt("existing", () -> dump("kept.hprof", true));
        show("kept", Files.readString(Path.of("kept.hprof")));
        attempt("no folder", () -> dump("missing/a.hprof", true));
    }
}
