import java.io.*;
import java.lang.reflect.Proxy;
import java.net.*;
import java.nio.file.*;
import java.util.*;

/** The JVM that the live tests examine. Its first argument says what each piece of work leaves behind. */
public class Subject {
    static final List<Object> kept = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        if (args[0].equals("die")) while (true) kept.add(new byte[20_000]);
        if (args[0].equals("creep")) creep();
        serve(args[0]);
    }

    /** Works once per connection, and leaves when the file `port` is deleted. */
    static void serve(String keeps) throws Exception {
        ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
        server.setSoTimeout(200);
        System.gc();
        Path port = Paths.get("port");
        Files.move(Files.write(Paths.get("draft"), ("" + server.getLocalPort()).getBytes()), port, StandardCopyOption.ATOMIC_MOVE);
        while (Files.exists(port)) {
            try (Socket client = server.accept()) {
                work(keeps);
                Thread.sleep(150);
                client.getOutputStream().write('\n');
            } catch (SocketTimeoutException idle) {
                continue;
            }
        }
    }

    static void work(String keeps) {
        for (int i = 0; i < 100; i++) {
            byte[] data = new byte[30_000];
            Object plugin = Proxy.newProxyInstance(new URLClassLoader(new URL[0]), new Class<?>[] {Runnable.class}, (a, b, c) -> null);
            if (keeps.equals("heap")) kept.add(data);
            if (keeps.equals("loaders")) kept.add(plugin);
        }
    }

    /** Takes one step towards a full heap for each byte of input. */
    static void creep() throws Exception {
        System.gc();
        Files.createFile(Paths.get("port"));
        while (System.in.read() >= 0) {
            for (int i = 0; i < 100; i++) kept.add(new byte[20_000]);
            System.gc();
        }
        System.exit(0);
    }
}
