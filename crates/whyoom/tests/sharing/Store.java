import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.net.*;
import java.nio.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.ObjectName;

/** Fills a heap and dumps it. {@code waste} also fixes each kind of waste and prints what the JVM says that saved. */
public class Store {
    static final int ROWS = 20_000;
    static final List<Object> kept = new ArrayList<>();
    static long pin;

    static class Row {
        String city = new String("Kingston upon Hull".toCharArray());
        int[] weights = {1, 2, 3, 4, 5, 6};
        byte[] buffer = new byte[200];
        Map<String, String> errors = new HashMap<>();
        ArrayList<String> tags = new ArrayList<>(50);
        Object totals;
        long card;
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("waste")) waste(); else secrets();
    }

    static void waste() throws Exception {
        Row[] rows = new Row[ROWS];
        kept.add(rows);
        for (int i = 0; i < ROWS; i++) {
            rows[i] = new Row();
            rows[i].tags.add("new");
            rows[i].totals = new Long[] {1000L + i, 2000L + i, 3000L + i, 4000L + i};
        }
        dump(true);
        for (int warm = 0; warm < 2; warm++) fix("warm-up", rows, row -> {});
        fix("city", rows, row -> row.city = rows[0].city);
        fix("weights", rows, row -> row.weights = rows[0].weights);
        fix("buffer", rows, row -> row.buffer = null);
        fix("errors", rows, row -> row.errors = Collections.emptyMap());
        fix("tags", rows, row -> row.tags.trimToSize());
        fix("totals", rows, row -> row.totals = new long[((Long[]) row.totals).length]);
    }

    static void fix(String field, Row[] rows, java.util.function.Consumer<Row> change) throws Exception {
        long before = liveBytes();
        for (Row row : rows) change.accept(row);
        long saved = before - liveBytes();
        System.out.println(field + " " + saved);
    }

    /** The last line of the JVM's own class histogram. */
    static long liveBytes() throws Exception {
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String table = ((String) ManagementFactory.getPlatformMBeanServer().invoke(
                commands, "gcClassHistogram", new Object[] {new String[0]}, new String[] {String[].class.getName()})).trim();
        return Long.parseLong(table.substring(table.lastIndexOf(' ') + 1));
    }

    static void secrets() throws Exception {
        String secret = "hunter22";
        kept.add(System.getenv());
        Row row = new Row();
        pin = row.card = ByteBuffer.wrap(secret.getBytes("UTF-8")).getLong();
        kept.addAll(Arrays.asList(row, secret + "\u20ac", secret.toCharArray(), secret.getBytes("UTF-16BE"),
                new StringBuilder(secret), Long.valueOf(pin), new long[] {pin}, ByteBuffer.allocateDirect(1 << 20),
                new URLClassLoader(new URL[] {new URL("file:/hunter22/plugin.jar")})));
        BlockingQueue<Object> backlog = new LinkedBlockingQueue<>();
        for (int i = 0; i < 300; i++) backlog.add(new byte[50_000]);
        kept.add(backlog);
        Thread.currentThread().setName("clerk-\u20ac");
        new String((secret + " as garbage").toCharArray());
        dump(false);
    }

    static void dump(boolean onlyLive) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("a.hprof", onlyLive);
    }
}
