use finding::Area::{CodeCache, Direct, Heap, Killed, Metaspace, Native, SizeLimit, Threads};
use finding::Category::{Leak, OsMemory, Spike, Undersized, Undetermined};

use crate::samples::WRAPPED_ERROR;
use crate::{assert_says, diagnose, verdict};

#[test]
fn each_wording_of_the_error_has_its_area() {
    let wordings = [
        ("Java heap space: failed reallocation of scalar replaced objects", Undetermined, Heap),
        ("GC overhead limit exceeded", Undetermined, Heap),
        ("PermGen space", Undetermined, Metaspace),
        ("Compressed class space", Undetermined, Metaspace),
        ("Direct buffer memory", Undetermined, Direct),
        ("Cannot reserve 8 bytes of direct buffer memory (allocated: 64, limit: 64)", Undetermined, Direct),
        ("unable to create new native thread", OsMemory, Threads),
        ("Failed to create a thread: retVal -1073741830, errno 11", OsMemory, Threads),
        ("requested 32756 bytes for ChunkPool::allocate. Out of swap space?", OsMemory, Native),
        ("Map failed", OsMemory, Native),
        ("C heap space", OsMemory, Native),
        ("Requested array size exceeds VM limit", Spike, SizeLimit),
        ("Required array length 2147483639 + 9 is too large", Spike, SizeLimit),
        ("UTF16 String size is 1200000000, should be less than 1073741823", Spike, SizeLimit),
        ("Overflow: String length out of range", Spike, SizeLimit),
        ("Out of space in CodeCache for adapters", Undersized, CodeCache),
        ("Container killed due to memory usage", OsMemory, Killed),
    ];
    for (message, category, area) in wordings {
        let log = format!("java.lang.RuntimeException: x\nCaused by: java.lang.OutOfMemoryError: {message}\n");
        assert_eq!(verdict(&[log]), (category, Some(area)), "{message}");
    }
}

#[test]
fn an_error_without_a_message_is_known_by_its_top_frame() {
    let log = |frame| [format!("java.lang.OutOfMemoryError\n\tat {frame}(Unknown Source)\n")];
    assert_eq!(verdict(&log("java.io.ByteArrayOutputStream.hugeCapacity")), (Spike, Some(SizeLimit)));
    assert_eq!(verdict(&log("sun.misc.Unsafe.allocateMemory")), (OsMemory, Some(Native)));
    assert_says(&diagnose(&log("app.Main.main")), &["does not say of which kind"]);
}

#[test]
fn the_error_is_cited_and_its_cap_doubled() {
    let padded = "INFO all is well\n".repeat(200_000) + WRAPPED_ERROR;
    let diagnosis = diagnose(&[padded]);
    assert_eq!(diagnosis.findings[0].citations[0].line, 200_004);
    assert_says(
        &diagnosis,
        &["MaxMetaspaceSize=512m", "hides a leak", "need not be the culprit", "PluginLoader.findClass"],
    );
}

#[test]
fn the_word_alone_is_no_error() {
    let log = "flags: +HeapDumpOnOutOfMemoryError +ExitOnOutOfMemoryError\n\
               [0.1s][info][class,load] java.lang.OutOfMemoryError source: shared objects file\n\
               [Loaded java.lang.OutOfMemoryError from rt.jar]\n\
               pool: Metaspace\n\"OOMKilled\": false,\nreturned 137 rows\n";
    let diagnosis = diagnose(&[log]);
    assert_eq!(diagnosis.findings, []);
    assert_says(&diagnosis, &["nothing in this evidence"]);
}

#[test]
fn build_tools_get_the_flag_where_they_read_it() {
    let logs = [
        ("* What went wrong:\nExecution failed for task ':a'.\n> Java heap space\n", Some(Heap), "org.gradle.jvmargs"),
        ("* What went wrong:\nMetaspace\n", Some(Metaspace), "org.gradle.jvmargs"),
        ("Expiring Daemon because JVM heap space is exhausted\n", Some(Heap), "org.gradle.jvmargs"),
        ("[ERROR] PermGen space -> [Help 1]\n", Some(Metaspace), "MAVEN_OPTS"),
        (
            "> Not enough memory to run compilation.\n  kotlin.daemon.jvmargs=-Xmx<size>\n",
            None,
            "kotlin.daemon.jvmargs",
        ),
        (
            "FATAL: bazel ran out of memory and crashed.\njava.lang.OutOfMemoryError: Java heap space\n",
            Some(Heap),
            "--heap_dump_on_oom",
        ),
        (
            "[ERROR] The forked VM terminated without properly saying goodbye.\n[ERROR] Process Exit Code: 137\n",
            None,
            "forked test JVM was killed",
        ),
    ];
    for (log, area, words) in logs {
        let diagnosis = diagnose(&[log]);
        assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (Undetermined, area), "{log}");
        assert_says(&diagnosis, &[words]);
    }
}

#[test]
fn exit_codes_are_explained_but_prove_nothing() {
    let logs = [
        ("##[error]Process completed with exit code 137.", "dmesg"),
        ("run.sh: line 4:  8120 Killed                  java -jar app.jar", "pid 8120"),
        ("Process 'Gradle Test Executor 3' finished with non-zero exit value 143", "SIGTERM"),
    ];
    for (log, words) in logs {
        assert_eq!(verdict(&[log]), (Undetermined, None));
        assert_says(&diagnose(&[log]), &[words]);
    }
}

#[test]
fn tomcat_names_what_was_left_behind() {
    let log = "SEVERE: The web application [shop] created a ThreadLocal with key of type [java.lang.ThreadLocal] (value [x]) \
               and a value of type [shop.Context] (value [y]) but failed to remove it when the web application was stopped.";
    assert_eq!(verdict(&[log]), (Leak, Some(Metaspace)));
    assert_says(&diagnose(&[log]), &["ThreadLocal that holds shop.Context"]);
}
