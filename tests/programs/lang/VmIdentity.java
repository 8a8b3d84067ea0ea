// Libraries parse the VM's version as Java's, and no option renames the VM.
// @options -Djava.vm.name=other -Djava.vm.version=1 -Djava.vm.vendor=other -Djava.vm.specification.version=1
// @options -Djdk.debug=other
package lang;

import static support.Show.show;

public class VmIdentity {
    public static void main(String[] args) {
        show("version", Runtime.Version.parse(System.getProperty("java.vm.version")).version());
        show("specification", System.getProperty("java.vm.specification.version"));
        for (String name : new String[] {"java.vm.name", "java.vm.vendor", "jdk.debug"}) {
            show(name + " is renamed", System.getProperty(name).equals("other"));
        }
    }
}
