/**
 * One chain of calls through every kind of frame, with so little work in each that samples fall on
 * prologues, epilogues and adapters. Every true stack is a start of this chain:
 *
 * <pre>
 * main deoptimized start Ladder$Top.&lt;clinit&gt; loop first second third inlined Ladder$Step*.next
 * </pre>
 *
 * After that comes a stub that copies arrays. Besides, second calls System.identityHashCode.
 * Usage: java @Ladder.flags Ladder MILLISECONDS
 */
public class Ladder {
    static final Step[] STEPS = { new StepA(), new StepB(), new StepC() };
    static final long[] FROM = new long[64], TO = new long[64];
    static Guard guard = new Guard();
    static long millis;
    static int length = 24;

    abstract static class Step {
        abstract int next(int x);
    }

    static class StepA extends Step {
        int next(int x) {
            return x + 1;
        }
    }

    static class StepB extends Step {
        int next(int x) {
            return x * 3;
        }
    }

    static class StepC extends Step {
        int next(int x) {
            System.arraycopy(FROM, 0, TO, 1, length);
            return x;
        }
    }

    /** Code is compiled on the belief that this class has no subclass. */
    static class Guard {
        int value() {
            return 1;
        }
    }

    static class Surprise extends Guard {
        int value() {
            return 2;
        }

        static Guard make() {
            return new Surprise();
        }
    }

    /** The VM calls this, so native frames lie between it and its caller. */
    static class Top {
        static final int RESULT = loop(new Budget(millis));
    }

    static int inlined(int x, int i) {
        return STEPS[i % 3].next(x) + 1;
    }

    static int third(int x, int i) {
        return inlined(x, i) + 1;
    }

    static int second(int x, int i) {
        int local = System.identityHashCode(FROM);
        return third(x, i) + local;
    }

    static int first(int x, int i) {
        return second(x, i) + 1;
    }

    static int loop(Budget budget) {
        int x = 0;
        for (int i = 0; (i & 0xffff) != 0 || budget.lasts(); i = i + 1 & 0xffffff)
            x = first(x, i);
        return x;
    }

    static int start(boolean isReal) {
        if (!isReal) return 0;
        guard = Surprise.make();
        return Top.RESULT;
    }

    static int deoptimized(boolean isReal) {
        return guard.value() + start(isReal);
    }

    public static void main(String[] args) {
        millis = Long.parseLong(args[0]);
        Budget.prepare();
        for (int i = 0; i < 50000; i++) deoptimized(false);
        deoptimized(true);
    }
}
