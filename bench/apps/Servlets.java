import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Starts Tomcat on the loopback address, asks a servlet for pages, and stops it. */
public class Servlets extends HttpServlet {
    @Override protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.getWriter().print(request.getParameter("word").repeat(50));
    }

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "echo", new Servlets()).addMapping("/echo");
        tomcat.start();
        long sum = 0;
        for (int i = 0; i < 3000; i++) {
            URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/echo?word=w" + i);
            try (InputStream body = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                sum += new String(body.readAllBytes()).hashCode();
            }
        }
        System.out.println(sum);
        tomcat.stop();
        tomcat.destroy();
    }
}
