import acme.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The program in example.data, with acme.Engine from tests/programs/java. It ran on OpenJDK 17 with
 * the agent's map option, and with Example::audit kept from the compilers.
 */
public class Example {
    static final Pattern ORDER = Pattern.compile("(\\w+) bought (\\d+) of ([a-z-]+)");
    static final Random RANDOM = new Random(1);
    static volatile long sink;

    record Order(String customer, int count, String item) {}

    static List<String> receive() {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 400; i++)
            lines.add(String.format("c%d bought %d of spare-part", RANDOM.nextInt(300), i));
        return lines;
    }

    static Order parse(String line) {
        Matcher match = ORDER.matcher(line);
        match.find();
        return new Order(match.group(1), Integer.parseInt(match.group(2)), match.group(3));
    }

    static Map<String, Integer> total(List<String> lines) {
        return lines.stream().map(Example::parse).collect(Collectors.groupingBy(
                Order::customer, TreeMap::new, Collectors.summingInt(Order::count)));
    }

    static long audit(long sum) {
        for (int i = 0; i < 3000; i++)
            sum = sum * 31 + i;
        return sum;
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end)
            sink += audit(Engine.caller(total(receive()).size()));
    }
}
