import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Makes the JVM reuse the addresses of code and of methods. Each round runs a class of the same
 * shape as the last under a new name, in a thread that starts with that name, so that every
 * sample tells which name is right.
 * Usage: Churn unload|redefine ROUNDS MILLISECONDS
 */
public class Churn {
    static Instrumentation instrumentation;
    static volatile long sink;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** Defines Churn$Work00 under the name of a round. */
    static class Loader extends ClassLoader {
        Class<?> define(String name) throws Exception {
            byte[] bytes = renamed(name);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static class Work00 implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 2000; i++) x = x * 31 + (x >>> 7);
            return x;
        }
    }

    static byte[] renamed(String name) throws Exception {
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Work00.class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return new String(bytes, StandardCharsets.ISO_8859_1)
                    .replace("Work00", name).getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    static void run(Class<?> type, String name, long millis) throws Exception {
        LongUnaryOperator work = (LongUnaryOperator) type.getConstructor().newInstance();
        Thread thread = new Thread(() -> {
            for (Budget budget = new Budget(millis); budget.lasts();) sink += work.applyAsLong(sink);
        }, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[1]);
        long millis = Long.parseLong(args[2]);
        Budget.prepare();
        Loader shared = new Loader();
        Class<?>[] pair = { shared.define("Work98"), shared.define("Work99") };
        for (int round = 1; round <= rounds; round++) {
            if (args[0].equals("unload")) {
                String name = String.format("Work%02d", round);
                run(new Loader().define(name), name, millis);
            } else {
                // The versions of two classes in one loader take each other's memory. The first
                // two rounds redefine a class that the JVM has not prepared yet.
                Class<?> type = pair[round % 2];
                String name = "Work" + (98 + round % 2);
                instrumentation.redefineClasses(new ClassDefinition(type, renamed(name)));
                run(type, name + "-" + round, millis);
            }
            System.gc();
        }
    }
}
