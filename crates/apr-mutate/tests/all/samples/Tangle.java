import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Much of Java's syntax in few lines. */
@SuppressWarnings("serial")
class Tangle {
    private static final int LIMIT;
    private final int seed;
    private int state;

    static {
        LIMIT = 50 + 10;
    }

    Tangle(int a, int b) {
        this(a * 3 + b);
        state += 1;
    }

    private Tangle(int seed) {
        this.seed = seed + 1;
        state = 2;
    }

    private int risky(int value) throws IOException {
        if (value % 5 == 4) throw new IOException("value " + value);
        state ^= value;
        return value + seed;
    }

    private static int settle(int value) {
        while (true) {
            if (value < LIMIT) {
                return value;
            }
            value >>= 1;
        }
    }

    static int tangle(int a, int b) {
        Tangle own = new Tangle(a, b);
        final int four = 2 + 2;
        byte small = 1 + 2;
        int total = a + small, step;
        if (a < b)
            step = 1;
        else if (a == b && b <= 3) {
            total += 5; // equal
            step = 2;
        } else {
            step = 3;
        }
        List<Integer> values = new ArrayList<>();
        rows:
        for (int row = 0; row <= a; row += 1) {
            int column = 0;
            do {
                column += step;
                final int kind;
                switch ((row + column) % 5) {
                    case 0:
                        continue;
                    case four:
                        if (row > 2) break rows;
                        kind = 1;
                        break;
                    default:
                        kind = 2;
                }
                values.add(row * column + kind);
            } while (column < b);
        }
        final int offset = b + 1;
        IntUnaryOperator weigh = value -> {
            int half = value / 2;
            return half + offset;
        };
        for (final int value : values) total += weigh.applyAsInt(value);
        int risk;
        try {
            risk = own.risky(total);
        } catch (IOException failure) {
            total += failure.getMessage().length();
            risk = 0;
        } finally {
            total ^= 1;
        }
        Runnable bump = new Runnable() {
            @Override
            public void run() {
                own.state += offset;
            }
        };
        bump.run();
        return settle(total + risk) * 100 + own.state;
    }
}
