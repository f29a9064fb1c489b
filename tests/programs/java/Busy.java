import java.util.concurrent.CountDownLatch;

/** Busy MILLISECONDS: each method does one known thing, on a thread with a long name. Java 8. */
public class Busy {
    static final Object LOCK = new Object();
    static volatile Object keep;
    static volatile long sink;
    static long millis;

    static void spin(long ms) {
        for (Budget budget = new Budget(ms); budget.lasts();)
            for (int i = 0; i < 1000; i++) sink += i;
    }

    static void before() { spin(millis / 2); }
    static void after() { spin(millis / 2); }
    static void allocate() { for (int i = 0; i < 2000; i++) keep = new long[8192]; }
    static void contend() { synchronized (LOCK) { sink++; } }

    static void doze(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void work() {
        do {
            Thread.currentThread().setName("a-long-name-for-the-first-half");
            before();
            Thread.currentThread().setName("a-long-name-for-the-second-\ud83d\udd25");
            after();
        } while (Boolean.getBoolean("again"));
    }

    public static void main(String[] args) throws Exception {
        millis = Long.parseLong(args[0]);
        Budget.prepare();
        Thread main = Thread.currentThread();
        CountDownLatch held = new CountDownLatch(1);
        new Thread(() -> {
            synchronized (LOCK) {
                held.countDown();
                do doze(millis); while (main.getState() != Thread.State.BLOCKED);
            }
        }, "holder").start();
        held.await();
        new Thread(Busy::work).start();
        contend();
        allocate();
    }
}
