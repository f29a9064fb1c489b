import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.Recording;

/** Computes, allocates and waits for locks, while Flight Recorder is made to start new chunks. */
public class Recorded {
	static volatile Object kept;
	static final ReentrantLock lock = new ReentrantLock();

	static long descend(int depth) {
		if (depth > 0)
			return descend(depth - 1) + 1;
		long sum = 0;
		for (int i = 0; i < 200_000; i++)
			sum += i % 7;
		kept = new byte[100_000];
		return sum;
	}

	static void work(int depth, long millis) {
		for (Budget budget = new Budget(millis); budget.lasts();)
			descend(depth);
	}

	static void contend() throws InterruptedException {
		Thread waiter = new Thread(() -> {
			lock.lock();
			lock.unlock();
			work(1, 100);
		}, "w\u00e4iter \ud83d\ude00");
		lock.lock();
		waiter.start();
		while (waiter.getState() != Thread.State.WAITING)
			Thread.sleep(1);
		work(1, 100);
		lock.unlock();
		waiter.join();
	}

	public static void main(String[] args) throws InterruptedException {
		for (int round = 0; round < 3; round++) {
			work(round == 1 ? 100 : 3, 200);
			try (Recording rotation = new Recording()) {
				rotation.start();
			}
		}
		contend();
		new CountDownLatch(1).await(50, java.util.concurrent.TimeUnit.MILLISECONDS);
	}
}
