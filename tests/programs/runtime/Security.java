// Access control looks at the protection domain of every frame, as far as doPrivileged. JDK 24 removed it.
// @max-jdk 21
package runtime;

import static support.Show.attempt;
import static support.Show.hot;

import java.security.*;
import java.util.PropertyPermission;
import support.Await;

@SuppressWarnings("removal")
public class Security {
    static final Permission READ_HOME = new PropertyPermission("user.home", "read");

    static Object check() {
        AccessController.checkPermission(READ_HOME);
        return "allowed";
    }

    public static void main(String[] args) throws Exception {
        attempt("this class's own", Security::check);
        ProtectionDomain own = Security.class.getProtectionDomain();
        Policy.setPolicy(new Policy() {
            @Override public boolean implies(ProtectionDomain domain, Permission permission) { return domain == own; }
        });
        hot("granted", 3000, Security::check);
        AccessControlContext none = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        PrivilegedAction<Object> checking = Security::check;
        hot("narrowed", 3000, () -> AccessController.doPrivileged(checking, none));
        PrivilegedAction<Object> widening = () -> AccessController.doPrivileged(checking);
        hot("widened again", 3000, () -> AccessController.doPrivileged(widening, none));
        PrivilegedAction<Thread> starting = () -> Await.start("inherits the context", Security::check);
        AccessController.doPrivileged(starting, none).join();
    }
}
