//! Collects a JVM's garbage and counts what is left.

use serde::{Deserialize, Serialize};

use crate::{Attached, Counters, Error, Sample};

/// What survives a full collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survivors {
    pub heap: u64,
    pub metaspace: Option<u64>,
    pub classes: Option<u64>,
    /// Without those that the JDK makes for reflection.
    pub loaders: Option<u64>,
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
        let counters =
            self.jvm.counters().or_else(|| Some(Counters::from_reply(&self.command("PerfCounter.print").ok()?)));
        let sample = counters.map(|counters| Sample::new(&counters, None)).filter(|sample| sample.classes > 0);
        Ok(Survivors {
            heap,
            metaspace: sample.and_then(|sample| sample.metaspace),
            classes: sample.map(|sample| sample.classes),
            loaders: self.command("VM.classloader_stats").ok().map(|statistics| loaders(&statistics)),
            threads: sample.map(|sample| sample.threads),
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
    fn reflection_makes_no_loader_that_counts() {
        let statistics = "ClassLoader Parent CLD* Classes ChunkSz BlockSz Type\n\
            0x01 0x00 0x0a 1 384 208 jdk.internal.reflect.DelegatingClassLoader\n\
            0x02 0x00 0x0b 9 900 800 java.net.URLClassLoader\n   3 100 80  + hidden classes\nTotal = 2\n";
        assert_eq!(loaders(statistics), 1);
    }
}
