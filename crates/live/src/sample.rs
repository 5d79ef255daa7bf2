//! What the counters mean, whichever collector wrote them.

use serde::{Deserialize, Serialize};

use crate::{Counters, flags};

/// A JVM's memory at one moment. Recordings store this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    pub heap: u64,
    /// The old generation, or the whole heap where there are no generations.
    pub old: u64,
    /// It moves only at a collection, and is unknown before the first.
    pub metaspace: Option<u64>,
    pub classes: u64,
    pub threads: u64,
    pub resident: Option<u64>,
    pub young_collections: u64,
    pub full_collections: u64,
    /// Pauses of concurrent cycles, for collectors that count them.
    pub concurrent_collections: Option<u64>,
    /// The time spent in all pauses so far.
    pub paused_ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub heap: Option<u64>,
    /// How much long-lived data fits.
    pub old: Option<u64>,
    pub metaspace: Option<u64>,
    /// Whether garbage is cleared from the old generation well before it is full, as G1 does.
    pub old_is_kept_low: bool,
}

impl Sample {
    pub(crate) fn new(counters: &Counters, resident: Option<u64>) -> Self {
        let count = |name: &str| counters.number(name).unwrap_or(0);
        let used = |generation| {
            total((0..3).map(|space| count(&format!("sun.gc.generation.{generation}.space.{space}.used"))))
        };
        let loaded = count("java.cls.loadedClasses").saturating_add(count("java.cls.sharedLoadedClasses"));
        let unloaded = count("java.cls.unloadedClasses").saturating_add(count("java.cls.sharedUnloadedClasses"));
        let collections = |collector: u8| {
            let of = |name| counters.number(&format!("sun.gc.collector.{collector}.{name}"));
            let is_under_way = of("lastEntryTime") > of("lastExitTime");
            Some(of("invocations")?.saturating_sub(is_under_way.into()))
        };
        let has_collected = (0..3).filter_map(collections).any(|count| count > 0);
        let paused_ticks = total((0..3).map(|collector| count(&format!("sun.gc.collector.{collector}.time"))));
        Self {
            heap: used(0).saturating_add(used(1)),
            old: used(1),
            metaspace: counters.number("sun.gc.metaspace.used").filter(|used| *used > 0 && has_collected),
            classes: loaded.saturating_sub(unloaded),
            threads: count("java.threads.live"),
            resident,
            young_collections: collections(0).unwrap_or(0),
            full_collections: collections(1).unwrap_or(0),
            concurrent_collections: collections(2),
            paused_ms: paused_ticks.checked_div(count("sun.os.hrt.frequency") / 1000).unwrap_or(0),
        }
    }
}

impl Limits {
    pub(crate) fn new(counters: &Counters, flags: &[String]) -> Self {
        let padded = |generation: u8| counters.number(&format!("sun.gc.generation.{generation}.maxCapacity"));
        // G1 adds a few bytes, so that jstat never divides by zero.
        let capacity = |generation| padded(generation).map(|bytes| bytes / 1024 * 1024);
        let collector = counters.text("sun.gc.collector.0.name").unwrap_or_default();
        // Collectors with regions give the whole heap as the limit of each generation.
        let has_regions =
            collector.is_empty() || ["G1", "Z", "Shenandoah"].iter().any(|name| collector.starts_with(name));
        let young = if has_regions { 0 } else { capacity(0).unwrap_or(0) };
        let heap = capacity(1).map(|old| old.saturating_add(young));
        Self {
            heap: heap.or_else(|| flags::size(flags, &["-Xmx", "-XX:MaxHeapSize="])),
            old: capacity(1),
            // The counter named maxCapacity is the reserved address space, not the limit.
            metaspace: flags::size(flags, &["-XX:MaxMetaspaceSize="]),
            old_is_kept_low: collector.starts_with("G1"),
        }
    }
}

fn total(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generations_add_up_only_where_they_divide_the_heap() {
        let heap = |collector: &str| {
            let generations = "sun.gc.generation.0.maxCapacity=1048\nsun.gc.generation.1.maxCapacity=1032";
            Limits::new(&Counters::from_text(&format!("{generations}\nsun.gc.collector.0.name=\"{collector}\"")), &[])
                .heap
        };
        assert_eq!([heap("PSScavenge"), heap("G1 young collection pauses")], [Some(2048), Some(1024)]);
    }

    #[test]
    fn metaspace_is_unknown_before_the_first_collection() {
        let after = |collections: u8| {
            let reply = format!("sun.gc.metaspace.used=800\nsun.gc.collector.0.invocations={collections}");
            Sample::new(&Counters::from_text(&reply), None).metaspace
        };
        assert_eq!([after(0), after(1)], [None, Some(800)]);
    }

    #[test]
    fn classes_include_shared_ones_and_leave_out_unloaded_ones() {
        let reply = "java.cls.loadedClasses=50\njava.cls.sharedLoadedClasses=400\njava.cls.unloadedClasses=20";
        assert_eq!(Sample::new(&Counters::from_text(reply), None).classes, 430);
    }
}
