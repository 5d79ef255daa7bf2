import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.Cleaner;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.security.Provider;
import java.security.Security;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Leaks by many mechanisms, each with a healthy twin.
 *
 * <pre>java Leaks SCENARIO leak|healthy EARLY.hprof LATE.hprof</pre>
 */
public class Leaks {
    static final int ROUNDS = 30;
    static final int PER_ROUND = 100;
    static boolean leaks;

    static final class Item {
        final byte[] payload = new byte[2000];
    }

    static final class Journal {
        static final class Record {
            final Item item = new Item();
            Record next;
        }

        Record head = new Record();
        Record tail = head;
    }

    static final class User {
        final List<Item> history = new ArrayList<>();
    }

    static final class Server {
        final Map<Integer, Item> sessions = new TreeMap<>();
    }

    static final class Finalizable {
        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() { finalized.incrementAndGet(); }
    }

    static final class TinyCache {
        final Map<Object, Object> entries = new HashMap<>();
    }

    /** Each round loads its own copy of the classes whose names start with {@code Leaks$Plugin}. */
    public static class Plugin extends Provider implements Thread.UncaughtExceptionHandler, Callable<Throwable> {
        final Thread.UncaughtExceptionHandler previous = Thread.getDefaultUncaughtExceptionHandler();

        public Plugin() { super("plugin-" + System.nanoTime(), "1", ""); }

        @Override public void uncaughtException(Thread thread, Throwable error) { }

        @Override public Throwable call() { return new IllegalStateException(); }
    }

    public static class PluginClock extends TimerTask {
        static final Timer timer = new Timer("plugin-clock-" + System.nanoTime(), true);

        @Override public void run() { timer.schedule(this, 1_000_000); }

        @Override public boolean cancel() {
            timer.cancel();
            return true;
        }
    }

    static final class PluginLoader extends ClassLoader {
        PluginLoader() { super(Leaks.class.getClassLoader()); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Leaks$Plugin")) return super.loadClass(name, resolve);
            try (InputStream in = getParent().getResourceAsStream(name + ".class")) {
                byte[] code = in.readAllBytes();
                return defineClass(name, code, 0, code.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static final List<Item> catalog = new ArrayList<>();
    static final ScheduledThreadPoolExecutor timeouts = new ScheduledThreadPoolExecutor(1);
    static final Journal journal = new Journal();
    static final List<User> users = new ArrayList<>();
    static final CompletableFuture<Void> shutdown = new CompletableFuture<>();
    static final StringBuilder transcript = new StringBuilder();
    static final TinyCache prices = new TinyCache();
    static final TinyCache rates = new TinyCache();
    static final List<Throwable> failures = new ArrayList<>();
    static final List<Object> listeners = new ArrayList<>();
    static final Map<Object, Object> steps = new IdentityHashMap<>();
    static final Set<Class<?>> scripts = new HashSet<>();
    static final List<SoftReference<Object>> recent = new ArrayList<>();
    static final List<ClassLoader> children = new ArrayList<>();
    static final List<ByteBuffer> headers = new ArrayList<>();
    static final Cleaner cleaner = Cleaner.create();
    /** Innocent, but it reaches every other Timer's tasks through the list of the JDK's cleaner. */
    static final Timer clock = new Timer("clock", true);
    static final AtomicInteger actionsBegun = new AtomicInteger();
    static final AtomicInteger finalized = new AtomicInteger();
    static final Map<Object, Object> weakly = new WeakHashMap<>();
    static final Map<Object, Item> byWeakKey = new ConcurrentHashMap<>();
    static final ReferenceQueue<Object> staleKeys = new ReferenceQueue<>();
    static final Map<String, Object> softly = new HashMap<>();
    static int actions;
    static int finalizables;
    static ObjectOutputStream wire;

    public static void main(String[] args) throws Exception {
        leaks = args[1].equals("leak");
        for (int i = 0; i < 3000; i++) catalog.add(new Item());
        for (int i = 0; i < PER_ROUND; i++) users.add(new User());
        rates.entries.put("EUR", 1);
        timeouts.setRemoveOnCancelPolicy(true);
        Server server = new Server();
        for (int round = 0; round < ROUNDS; round++) {
            if (round == ROUNDS / 3) {
                settle();
                dump(args[2]);
            }
            once(args[0]);
            for (int i = 0; i < PER_ROUND; i++) often(args[0], server, round * PER_ROUND + i);
        }
        // Only the dump's own collection then finds what died since, and nothing has queued it yet.
        if (!args[0].endsWith("-just-due")) settle();
        dump(args[3]);
        Runtime.getRuntime().halt(server.sessions.size() < 0 ? 1 : 0);
    }

    static void often(String scenario, Server server, int n) throws IOException {
        int key = leaks ? n : n % PER_ROUND;
        Item item = new Item();
        switch (scenario) {
            case "forgotten-timeouts" -> {
                Future<?> timeout = timeouts.schedule(item::hashCode, 1, TimeUnit.DAYS);
                if (!leaks) timeout.cancel(false);
            }
            case "own-list" -> {
                journal.tail = journal.tail.next = new Journal.Record();
                if (!leaks && n > PER_ROUND) journal.head = journal.head.next;
            }
            case "history-per-user" -> {
                List<Item> history = users.get(n % PER_ROUND).history;
                if (!leaks) history.clear();
                history.add(item);
            }
            case "future-callbacks" -> (leaks ? shutdown : new CompletableFuture<>()).thenRun(item::hashCode);
            case "string-builder" -> transcript.delete(0, leaks ? 0 : transcript.length()).append("x".repeat(2000));
            case "delete-on-exit" -> new File("x".repeat(2000) + key).deleteOnExit();
            case "object-stream" -> {
                if (wire == null) wire = new ObjectOutputStream(OutputStream.nullOutputStream());
                wire.writeObject(item.payload);
                if (!leaks) wire.reset();
            }
            case "local-server" -> server.sessions.put(key, item);
            case "shared-cache-class" -> prices.entries.put(key, item);
            case "cleaner", "cleaner-just-due" -> {
                actions++;
                cleaner.register(new Object(), () -> {
                    actionsBegun.incrementAndGet();
                    while (leaks && item.payload.length > 0) LockSupport.park();
                });
            }
            case "weak-map-just-due" -> {
                Object owner = new Object();
                weakly.put(owner, leaks ? List.of(owner, item) : item);
            }
            case "weak-keys-just-due" -> {
                for (Object stale; !leaks && (stale = staleKeys.poll()) != null; ) byWeakKey.remove(stale);
                byWeakKey.put(new WeakReference<>(new Object(), staleKeys), item);
            }
            case "soft-cache" -> {
                for (int i = 0; i < 10; i++) softly.put(n + "/" + i, new SoftReference<>(new int[10]));
                if (leaks) byWeakKey.put(new SoftReference<>(new Object()), item);
            }
            case "finalizable-just-due" -> {
                for (int i = 0; i < 20; i++, finalizables++) new Finalizable();
                if (leaks) byWeakKey.put(new WeakReference<>(new Object()), item);
            }
            default -> { }
        }
    }

    static void once(String scenario) throws Exception {
        switch (scenario) {
            case "security-provider" -> {
                Provider provider = (Provider) plugin();
                Security.addProvider(provider);
                if (!leaks) Security.removeProvider(provider.getName());
            }
            case "handler-chain" -> {
                if (!leaks) Thread.setDefaultUncaughtExceptionHandler(null);
                Thread.setDefaultUncaughtExceptionHandler((Thread.UncaughtExceptionHandler) plugin());
            }
            case "backtrace" -> {
                Throwable failure = (Throwable) ((Callable<?>) plugin()).call();
                failures.add(leaks ? failure : new Exception(failure.toString()));
            }
            case "three-holders" -> {
                Object script = plugin();
                recent.add(new SoftReference<>(script));
                if (!leaks) return;
                listeners.add(script);
                steps.put(new Object(), script);
                scripts.add(script.getClass());
            }
            case "plugin-timer" -> {
                TimerTask clock = (TimerTask) plugin("Leaks$PluginClock");
                clock.run();
                if (!leaks) clock.cancel();
            }
            case "child-loader" -> {
                ClassLoader parent = plugin().getClass().getClassLoader();
                children.add(new ClassLoader(leaks ? parent : null) { });
            }
            case "executors" -> {
                for (int i = 0; i < 5; i++) {
                    ExecutorService pool = Executors.newFixedThreadPool(1);
                    pool.submit(() -> { }).get();
                    if (leaks) continue;
                    pool.shutdown();
                    pool.awaitTermination(1, TimeUnit.MINUTES);
                }
            }
            case "slices" -> {
                ByteBuffer frame = ByteBuffer.allocateDirect(1 << 20).limit(16);
                headers.add(leaks ? frame.slice() : ByteBuffer.allocate(16).put(frame));
                if (leaks) headers.add(frame.slice());
            }
            default -> { }
        }
    }

    static Object plugin() throws Exception {
        return plugin("Leaks$Plugin");
    }

    static Object plugin(String name) throws Exception {
        return new PluginLoader().loadClass(name).getConstructor().newInstance();
    }

    static void settle() throws InterruptedException {
        // The second canary is queued only after all that the first collection found.
        for (int i = 0; i < 2; i++) {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            WeakReference<Object> canary = new WeakReference<>(new Object(), queue);
            System.gc();
            if (queue.remove() != canary) throw new AssertionError();
        }
        while (actionsBegun.get() < (leaks ? Math.min(actions, 1) : actions)) Thread.sleep(10);
        while (finalized.get() < finalizables) Thread.sleep(10);
        Thread.sleep(200);
    }

    static void dump(String path) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(path, true);
    }
}
