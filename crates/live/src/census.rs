//! Collects a JVM's garbage and counts what is left.

use serde::{Deserialize, Serialize};

use crate::{Attached, Error};

/// What survives a full collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survivors {
    pub heap: u64,
    pub metaspace: Option<u64>,
    pub classes: Option<u64>,
    /// Without those that the JDK makes for reflection.
    pub loaders: Option<u64>,
    /// Without those that will end by themselves.
    pub threads: Option<u64>,
    pub resident: Option<u64>,
}

impl Attached<'_> {
    pub fn survivors(&self) -> Result<Survivors, Error> {
        // The histogram collects too, even under -XX:+DisableExplicitGC. Going second, it finds cleaners run.
        self.command("GC.run")?;
        let histogram = self.command("GC.class_histogram")?;
        let heap = live_bytes(&histogram).ok_or_else(|| Error::Refused {
            pid: self.jvm.pid,
            command: "GC.class_histogram".to_owned(),
            reply: "its reply has no total".to_owned(),
        })?;
        let sample = self.jvm.sample().ok();
        let statistics = self.command("VM.classloader_stats").ok();
        Ok(Survivors {
            heap,
            metaspace: sample.and_then(|sample| sample.metaspace),
            classes: sample.map(|sample| sample.classes).or_else(|| classes(statistics.as_ref()?)),
            loaders: statistics.as_deref().map(loaders),
            threads: self.command("Thread.print").ok().map(|stacks| lasting_threads(&stacks)),
            resident: self.jvm.resident(),
        })
    }
}

/// The counters would not do: some collectors leave garbage in the space that they call used.
fn live_bytes(histogram: &str) -> Option<u64> {
    let bytes = |line: &str| line.split_whitespace().nth(2)?.parse::<u64>().ok();
    let total = bytes(histogram.lines().rfind(|line| line.starts_with("Total"))?)?;
    let fillers = histogram.lines().filter(|line| line.contains("jdk.internal.vm.Filler")).filter_map(bytes);
    Some(fillers.fold(total, u64::saturating_sub))
}

fn loaders(statistics: &str) -> u64 {
    statistics.lines().filter(|line| line.starts_with("0x") && !line.ends_with("reflect.DelegatingClassLoader")).count()
        as u64
}

fn classes(statistics: &str) -> Option<u64> {
    statistics.lines().find_map(|line| line.strip_prefix("Total = "))?.split_whitespace().nth(1)?.parse().ok()
}

/// Clean Gradle and Kotlin daemons gain a thread with each build: a pool's that times out, or one of RMI's.
fn lasting_threads(stacks: &str) -> u64 {
    let lasts = |thread: &&str| {
        let frames: Vec<&str> = thread.lines().filter(|line| line.starts_with("\tat ")).collect();
        let times_out = |pair: &[&str]| pair[0].contains(".poll(") && pair[1].contains("ThreadPoolExecutor.getTask(");
        !frames.is_empty() && !thread.starts_with("RMI ") && !frames.windows(2).any(times_out)
    };
    stacks.split("\n\"").filter(lasts).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filler_is_not_live() {
        let histogram =
            "   1:  9  700  [B (java.base@25)\n   2:  1  300  [Ljdk.internal.vm.FillerElement;\nTotal  10  1000\n";
        assert_eq!(live_bytes(histogram), Some(700));
        assert_eq!(live_bytes("   1:  9  700  [B"), None);
    }

    #[test]
    fn only_threads_that_stay_are_counted() {
        let pooled =
            |call| format!("\n\"pool\" #9\n\tat Queue.{call}(Queue.java)\n\tat ThreadPoolExecutor.getTask(T.java)\n");
        let others = "\n\"RMI RenewClean-[a]\" #3\n\tat Object.wait(Native)\n\n\"C1 CompilerThread0\" #4\n";
        assert_eq!(
            [pooled("take"), pooled("poll"), others.to_owned()].map(|stacks| lasting_threads(&stacks)),
            [1, 0, 0]
        );
    }

    #[test]
    fn reflection_makes_no_loader_that_counts() {
        let statistics = "ClassLoader Parent CLD* Classes ChunkSz BlockSz Type\n\
            0x01 0x00 0x0a 1 384 208 jdk.internal.reflect.DelegatingClassLoader\n\
            0x02 0x00 0x0b 9 900 800 java.net.URLClassLoader\n   3 100 80  + hidden classes\nTotal = 2  13  1384  1088\n";
        assert_eq!((loaders(statistics), classes(statistics)), (1, Some(13)));
    }
}
