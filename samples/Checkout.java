import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The program behind checkout.hprof.gz. It runs out of heap because two collections keep every basket.
 *
 * <pre>
 * javac -d /tmp/shop Checkout.java && cd /tmp/shop
 * env -i /usr/bin/java -Xmx16m -XX:+UseSerialGC -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=checkout.hprof Checkout
 * gzip -9 -n checkout.hprof
 * </pre>
 */
public class Checkout {
    static final class Basket {
        final long[] lines = new long[500];
    }

    static final class Audit {
        final List<Basket> seen = new ArrayList<>();
    }

    static final Map<Integer, Basket> open = new HashMap<>();
    static final Audit audit = new Audit();

    static void serve(int customer) {
        Basket basket = new Basket();
        open.put(customer, basket);
        audit.seen.add(basket);
    }

    public static void main(String[] args) {
        for (int customer = 0; ; customer++) serve(customer);
    }
}
