import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Connects to its own management agent, as a monitoring tool would. */
public class Managed {
    public static void main(String[] args) throws IOException {
        String port = System.getProperty("com.sun.management.jmxremote.port");
        var address = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi");
        try (JMXConnector connector = JMXConnectorFactory.connect(address)) {
            var runtime = ManagementFactory.getPlatformMXBean(connector.getMBeanServerConnection(), RuntimeMXBean.class);
            System.out.println(runtime.getVmName() + " " + (runtime.getPid() == ProcessHandle.current().pid()));
        }
    }
}
