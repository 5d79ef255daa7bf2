import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;

/** A request on a pool thread builds more than the heap holds, next to data that is in use. */
public class Spike {
    static final class Report {
        final List<long[]> rows = new ArrayList<>();
    }

    static final List<byte[]> catalog = new ArrayList<>();

    static void render() {
        Report report = new Report();
        while (true) report.rows.add(new long[100]);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 8000; i++) catalog.add(new byte[1000]);
        try {
            Executors.newSingleThreadExecutor().submit(Spike::render).get();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
