import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Fills a heap with about so many million objects, and dumps it to each file. A name that ends in .gz is compressed
 * by the JVM.
 *
 * <pre>java Shapes.java accounts|modules|queue|pages MILLIONS FILE...</pre>
 */
public class Shapes {
    record Branch(String name) { }

    record Posting(Branch branch, long cents) { }

    record Account(String holder, Map<String, String> notes, List<Posting> postings) { }

    record Module(String path, List<Module> imports, List<Module> importers) { }

    static final SplittableRandom DICE = new SplittableRandom(1);
    static Object kept;

    /** Many small trees with a few shared leaves, as in a server. */
    static Object accounts(int objects) {
        List<Branch> branches = new ArrayList<>();
        while (branches.size() < objects / 200) branches.add(new Branch("branch " + branches.size()));
        Map<Long, Account> accounts = new HashMap<>();
        while (accounts.size() < objects / 17) {
            Account account = new Account("holder " + DICE.nextInt(50_000), new HashMap<>(), new ArrayList<>());
            account.notes().put("opened", "year " + DICE.nextInt(30));
            for (int left = DICE.nextInt(1, 10); left > 0; left--) {
                account.postings().add(new Posting(branches.get(DICE.nextInt(branches.size())), left));
            }
            accounts.put(DICE.nextLong(), account);
        }
        return accounts;
    }

    /** Random edges in both directions, as in a build graph: the worst case for dominators. */
    static Object modules(int objects) {
        List<Module> modules = new ArrayList<>();
        while (modules.size() < objects / 7) {
            Module module = new Module("src/m" + modules.size(), new ArrayList<>(4), new ArrayList<>(2));
            for (int left = Math.min(modules.size(), DICE.nextInt(2, 6)); left > 0; left--) {
                Module imported = modules.get(DICE.nextInt(modules.size()));
                module.imports().add(imported);
                imported.importers().add(module);
            }
            modules.add(module);
        }
        return modules;
    }

    /** One list as deep as it is long. */
    static Object queue(int objects) {
        List<Double> samples = new LinkedList<>();
        while (samples.size() < objects / 2) samples.add(DICE.nextDouble());
        return samples;
    }

    /** Few objects and many bytes. */
    static Object pages(int objects) {
        long[][] pages = new long[objects][];
        for (int i = 0; i < objects; i++) pages[i] = DICE.longs(128).toArray();
        return pages;
    }

    public static void main(String[] args) throws Exception {
        int objects = Integer.parseInt(args[1]) * 1_000_000;
        kept = switch (args[0]) {
            case "accounts" -> accounts(objects);
            case "modules" -> modules(objects);
            case "queue" -> queue(objects);
            case "pages" -> pages(objects);
            default -> throw new IllegalArgumentException("no such shape: " + args[0]);
        };
        for (String file : List.of(args).subList(2, args.length)) dump(file);
    }

    /** Only jcmd can ask for compression. */
    static void dump(String file) throws Exception {
        List<String> command = new ArrayList<>(List.of(
            System.getProperty("java.home") + "/bin/jcmd", String.valueOf(ProcessHandle.current().pid()), "GC.heap_dump"));
        if (file.endsWith(".gz")) command.add("-gz=1");
        command.add(file);
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) throw new IllegalStateException("jcmd failed");
    }
}
