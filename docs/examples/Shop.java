import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.zip.GZIPOutputStream;

/**
 * A small web service with a fault: it stalls every two seconds. docs/walkthrough.md finds out why.
 * With the argument "bench" it opens no port, and its workers make pages as fast as they can.
 */
public class Shop {
    record Item(String name, int cents) {}

    static final ReadWriteLock LOCK = new ReentrantReadWriteLock();
    static List<Item> catalog = List.of();

    static List<Item> search(String word) {
        LOCK.readLock().lock();
        try {
            List<Item> found = new ArrayList<>();
            for (Item item : catalog)
                if (item.name().endsWith(word))
                    found.add(item);
            found.sort(Comparator.comparingInt(Item::cents));
            return found;
        } finally {
            LOCK.readLock().unlock();
        }
    }

    static byte[] render(List<Item> items) {
        StringBuilder page = new StringBuilder();
        for (Item item : items)
            page.append(String.format("<li>%s: %d</li>", item.name(), item.cents()));
        return page.toString().getBytes();
    }

    static void handle(HttpExchange exchange) throws IOException {
        byte[] page = render(search("42"));
        exchange.getResponseHeaders().set("Content-Encoding", "gzip");
        exchange.sendResponseHeaders(200, 0);
        try (var body = new GZIPOutputStream(exchange.getResponseBody())) {
            body.write(page);
        }
    }

    static void reload() {
        LOCK.writeLock().lock();
        try {
            Random feed = new Random(1);
            Collection<String> seen = new ArrayList<>();
            catalog = new ArrayList<>();
            for (int i = 0; i < 7000; i++) {
                String name = "part-" + feed.nextInt(1000000);
                if (seen.contains(name))
                    continue;
                seen.add(name);
                catalog.add(new Item(name, feed.nextInt(10000)));
            }
        } finally {
            LOCK.writeLock().unlock();
        }
    }

    static void bench() {
        while (true)
            render(search("42"));
    }

    public static void main(String[] args) throws IOException {
        Executors.newScheduledThreadPool(1, job -> new Thread(job, "reloader"))
                .scheduleAtFixedRate(Shop::reload, 0, 2, TimeUnit.SECONDS);
        Executor workers = Executors.newFixedThreadPool(2, job -> new Thread(job, "worker"));
        if (List.of(args).contains("bench")) {
            workers.execute(Shop::bench);
            workers.execute(Shop::bench);
            return;
        }
        System.setProperty("sun.net.httpserver.nodelay", "true");
        var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(workers);
        server.createContext("/", Shop::handle);
        server.start();
        System.out.println("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    }
}
