//! What JVMs, build tools and supervisors say when memory runs out.

use finding::Area;

use super::{SignKind, Tool};

/// Parts of the message of an OutOfMemoryError, in lower case. The first that fits decides.
const MESSAGES: &[(&str, Area)] = &[
    ("container killed", Area::Killed),
    ("code cache", Area::CodeCache),
    ("codecache", Area::CodeCache),
    ("c heap space", Area::Native),
    ("heap space", Area::Heap),
    ("gc overhead limit", Area::Heap),
    ("gcthrashingdetector", Area::Heap),
    ("retainedheaplimiter", Area::Heap),
    ("metaspace", Area::Metaspace),
    ("metadata space", Area::Metaspace),
    ("permgen", Area::Metaspace),
    ("class space", Area::Metaspace),
    ("class pointer space", Area::Metaspace),
    ("direct buffer", Area::Direct),
    ("direct memory", Area::Direct),
    ("native thread", Area::Threads),
    ("failed to create a thread", Area::Threads),
    ("pthread_create", Area::Threads),
    ("vm limit", Area::SizeLimit),
    ("implementation limit", Area::SizeLimit),
    ("too large", Area::SizeLimit),
    ("too big", Area::SizeLimit),
    ("too long", Area::SizeLimit),
    ("utf16 string size", Area::SizeLimit),
    ("overflow", Area::SizeLimit),
    ("exceeding maximum size", Area::SizeLimit),
    ("required length", Area::SizeLimit),
    ("until oom", Area::Heap),
    ("swap space", Area::Native),
    ("map failed", Area::Native),
    ("unable to allocate", Area::Native),
    ("native memory", Area::Native),
    ("native method", Area::Native),
    ("malloc", Area::Native),
];

/// Top frames that tell what an error without a message ran out of.
const FRAMES: &[(&str, Area)] = &[
    ("hugeCapacity", Area::SizeLimit),
    ("hugeLength", Area::SizeLimit),
    ("Unsafe.allocateMemory", Area::Native),
    ("Unsafe.reallocateMemory", Area::Native),
    ("Bits.reserveMemory", Area::Direct),
    ("Thread.start0", Area::Threads),
    ("java.util.zip.", Area::Native),
];

pub(crate) fn area_of_message(message: &str) -> Option<Area> {
    let message = message.to_ascii_lowercase();
    MESSAGES.iter().find(|(words, _)| message.contains(words)).map(|(_, area)| *area)
}

pub(super) fn area_of_frame(frame: &str) -> Option<Area> {
    FRAMES.iter().find(|(words, _)| frame.contains(words)).map(|(_, area)| *area)
}

/// Phrases that are a sign wherever they stand. The first that fits decides.
pub(super) const PHRASES: &[(&str, SignKind, Option<Area>)] = &[
    ("is full. Compiler has been disabled", SignKind::CodeCacheFull, Some(Area::CodeCache)),
    ("Out of space in CodeCache", SignKind::CodeCacheFull, Some(Area::CodeCache)),
    ("Could not reserve enough space", SignKind::Refused, Some(Area::Native)),
    ("Could not allocate metaspace", SignKind::Refused, Some(Area::Native)),
    ("Could not allocate compressed class space", SignKind::Refused, Some(Area::Native)),
    ("Failed to instantiate heap", SignKind::Refused, Some(Area::Native)),
    ("os::commit_memory(", SignKind::Refused, Some(Area::Native)),
    ("pthread_create failed", SignKind::Refused, Some(Area::Threads)),
    ("running out of JVM Metaspace", SignKind::DaemonExpired, Some(Area::Metaspace)),
    ("JVM Metaspace space is exhausted", SignKind::DaemonExpired, Some(Area::Metaspace)),
    ("running out of JVM heap", SignKind::DaemonExpired, Some(Area::Heap)),
    ("JVM heap space is exhausted", SignKind::DaemonExpired, Some(Area::Heap)),
    ("JVM Tenured space is exhausted", SignKind::DaemonExpired, Some(Area::Heap)),
    ("garbage collector is thrashing", SignKind::DaemonExpired, Some(Area::Heap)),
    ("garbage collector thrashing", SignKind::DaemonExpired, Some(Area::Heap)),
    ("running out of JVM memory", SignKind::DaemonExpired, None),
    ("Not enough memory to run compilation", SignKind::OutOfMemory, None),
    ("ran out of memory and crashed", SignKind::OutOfMemory, None),
    ("daemon disappeared", SignKind::Vanished, None),
    ("daemon has disappeared", SignKind::Vanished, None),
    ("daemon has terminated unexpectedly", SignKind::Vanished, None),
    ("Connection to the Kotlin daemon has been unexpectedly lost", SignKind::Vanished, None),
    ("connect to Kotlin compile daemon", SignKind::Vanished, None),
    ("forked VM terminated without", SignKind::Vanished, None),
    ("Server terminated abruptly", SignKind::Vanished, None),
    ("but has failed to stop it", SignKind::WebappLeak, Some(Area::Metaspace)),
    ("but failed to remove it when", SignKind::WebappLeak, Some(Area::Metaspace)),
    ("classes from previous runs are still loaded", SignKind::WebappLeak, Some(Area::Metaspace)),
    ("is still processing a request that has yet to finish", SignKind::WebappLeak, Some(Area::Metaspace)),
    ("but failed to unregister it when", SignKind::WebappCleaned, None),
    ("killed by the OOM killer", SignKind::OomKilled, Some(Area::Killed)),
    ("with result 'oom-kill'", SignKind::OomKilled, Some(Area::Killed)),
    ("due to memory pressure for", SignKind::OomKilled, Some(Area::Killed)),
    ("low on resource: memory", SignKind::OomKilled, Some(Area::Killed)),
    ("YARN for exceeding", SignKind::OomKilled, Some(Area::Killed)),
    ("beyond physical memory limits", SignKind::OomKilled, Some(Area::Killed)),
    ("failed liveness probe", SignKind::ProbeFailed, None),
    ("failed startup probe", SignKind::ProbeFailed, None),
    ("Liveness probe failed", SignKind::ProbeFailed, None),
    ("Dumping heap to ", SignKind::DumpWritten, None),
];

/// Phrases that give away the tool that wrote a log. Later ones are more specific and win.
pub(super) const TOOLS: &[(&str, Tool)] = &[
    ("-> [Help 1]", Tool::Maven),
    ("forked VM terminated without", Tool::Surefire),
    ("error in the forked process", Tool::Surefire),
    ("* What went wrong", Tool::Gradle),
    ("org.gradle.jvmargs", Tool::Gradle),
    ("Gradle build daemon", Tool::Gradle),
    ("Expiring Daemon", Tool::Gradle),
    ("Daemon will ", Tool::Gradle),
    ("Daemon pid: ", Tool::Gradle),
    ("Process 'Gradle Test Executor", Tool::GradleTest),
    ("kotlin.daemon.jvmargs", Tool::KotlinDaemon),
    ("Kotlin compile daemon", Tool::KotlinDaemon),
    ("the Kotlin daemon has", Tool::KotlinDaemon),
    ("ran out of memory and crashed", Tool::Bazel),
    ("bazel crashed due to an internal error", Tool::Bazel),
    ("Server terminated abruptly", Tool::Bazel),
];
