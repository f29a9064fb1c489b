/** The program in the Java folders. */
public class Steps {
    static volatile long sink;

    static long compute(long x) {
        for (int i = 0; i < 10000; i++)
            x = x * 31 + i;
        return x;
    }

    static void step() {
        sink += compute(sink);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 60000; i++)
            step();
    }
}
