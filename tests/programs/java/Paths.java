import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/**
 * Spends its time on the unusual ways between frames, each in a thread of its own name.
 * Usage: Paths MILLISECONDS
 */
public class Paths {
    static volatile long sink;
    static Budget budget;

    static boolean goesOn() {
        return budget.lasts();
    }

    static long spin(long x) {
        for (int i = 0; i < 20000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    /** The VM calls a class's initializer, so native frames lie between two Java frames. */
    static class Initialized {
        static {
            while (goesOn()) sink += spin(sink);
        }

        static void touch() {}
    }

    static void fail(int depth) {
        if (depth == 0) throw new IllegalStateException();
        fail(depth - 1);
    }

    static void throwing() {
        while (goesOn()) {
            try {
                fail(10);
            } catch (IllegalStateException e) {
                sink++;
            }
        }
    }

    static void copying() {
        byte[] from = new byte[65536], to = new byte[65536];
        while (goesOn()) System.arraycopy(from, 0, to, 0, from.length - (int) (sink & 1));
    }

    /** The interpreter runs Math.sin without a frame. */
    static void sines() {
        while (goesOn()) {
            for (int i = 0; i < 100; i++) sink += (long) Math.sin(1e30 * i);
        }
    }

    static void handles() {
        try {
            MethodHandle handle = MethodHandles.lookup()
                    .findStatic(Paths.class, "spin", MethodType.methodType(long.class, long.class));
            while (goesOn()) sink += (long) handle.invokeExact(sink);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        else while (goesOn()) sink += spin(sink);
    }

    /** After a yield, the JVM brings back only a virtual thread's newest frames. */
    static void yielding(int depth, long rounds) {
        if (depth > 0) {
            yielding(depth - 1, rounds);
            return;
        }
        for (long i = 0; i < rounds; i++) {
            Thread.yield();
            sink += spin(sink);
        }
    }

    static void run(String name, long millis, Runnable work) throws Exception {
        Thread thread = new Thread(() -> {
            budget = new Budget(millis);
            work.run();
        }, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        long millis = Long.parseLong(args[0]);
        Budget.prepare();
        run("initializer", millis, () -> Initialized.touch());
        run("throwing", millis, Paths::throwing);
        run("copying", millis, Paths::copying);
        run("sines", millis, Paths::sines);
        run("handles", millis, Paths::handles);
        run("deep", millis, () -> descend(3000));
        if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
            Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
            // A virtual thread has no CPU clock.
            ((Thread) start.invoke(null, (Runnable) () -> yielding(30, 40 * millis))).join();
        }
    }
}
