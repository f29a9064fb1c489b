import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.text.SimpleDateFormat;
import java.util.Comparator;
import java.util.Date;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** Store SECONDS: Tomcat serves a compressed page on loopback, and writes its port to ./port. */
public class Store extends HttpServlet {
    static final Pattern VOWELS = Pattern.compile("[aeiou]+");

    static String row(int price) {
        String name = VOWELS.matcher("article number " + Integer.toString(price, 36)).replaceAll("_");
        return String.format("<tr><td>%s</td><td>%,.2f</td></tr>", name, price / 100.0);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Random random = new Random(request.getParameter("q").hashCode());
        response.setContentType("text/html;charset=UTF-8");
        PrintWriter out = response.getWriter();
        out.println(new SimpleDateFormat("yyyy-MM-dd HH:mm").format(new Date()));
        IntStream.range(0, 40).map(i -> random.nextInt(1000000)).mapToObj(Store::row)
            .sorted(Comparator.naturalOrder()).forEach(out::println);
    }

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(new File("tomcat").getAbsolutePath());
        tomcat.setPort(0);
        tomcat.getServer().setPort(-1);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("compression", "on");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "store", new Store());
        context.addServletMappingDecoded("/", "store");
        tomcat.start();
        Files.write(Paths.get("port.new"), (connector.getLocalPort() + "\n").getBytes());
        Files.move(Paths.get("port.new"), Paths.get("port"));
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        while (System.nanoTime() < end && Files.exists(Paths.get("port"))) Thread.sleep(50);
        System.exit(0);
    }
}
