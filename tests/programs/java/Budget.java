import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Lets a thread run for so much CPU time, so that it gets as many samples on a crowded machine as
 * on an idle one. That clock is slow to read, so it is read only when the time may be up.
 */
public class Budget {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    final long cpuEnd;
    long nextCheck;

    /** Loads what a budget needs, which a worker's samples should not show. */
    static void prepare() {
        new Budget(0).lasts();
    }

    Budget(long millis) {
        cpuEnd = THREADS.getCurrentThreadCpuTime() + millis * 1000000;
        nextCheck = System.nanoTime();
    }

    /** Only for the thread that made the budget. */
    boolean lasts() {
        if (System.nanoTime() - nextCheck < 0) return true;
        long left = cpuEnd - THREADS.getCurrentThreadCpuTime();
        nextCheck = System.nanoTime() + left;
        return left > 0;
    }
}
