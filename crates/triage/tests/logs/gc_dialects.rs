use finding::Area::{Heap, Metaspace};
use finding::Category::{Healthy, Leak, Undetermined};

use crate::samples::{gc_log, rising, unified_line};
use crate::{assert_says, diagnose, verdict};

type Dialect = fn(u64, u64) -> String;

pub const DIALECTS: &[(&str, Dialect)] = &[
    ("unified", unified_line),
    ("no decorators", |at, floor| format!("GC({at}) Pause Full (System.gc()) 990M->{floor}M(1000M) 2,5ms")),
    ("uptimemillis", |at, floor| {
        format!("[{at}500ms][77][78] GC({at}) Pause Full (System.gc()) 990M->{floor}M(1000M) 2.5ms")
    }),
    ("ZGC, wall clock", |at, floor| {
        format!(
            "[2025-03-04T11:20:{at:02}.000+0100] GC({at}) Major Collection (Proactive) 900M(90%)->{floor}M({}%) 0.2s",
            floor / 10
        )
    }),
    ("Shenandoah", |at, floor| {
        format!(
            "[{at}.1s] GC({at}) Concurrent cleanup 900M->890M(1000M) 0.2ms\n[{at}.2s] GC({at}) Concurrent cleanup 900M->{floor}M(1000M) 0.2ms"
        )
    }),
    ("JDK 8 Parallel", |at, floor| {
        format!(
            "{at},500: [Full GC (System.gc()) [PSYoungGen: 9K->0K(99K)] [ParOldGen: 9K->9K(99K)] 900000K->{}K(1024000K), \
             [Metaspace: 9K->9K(99K)], 0,0200 secs]",
            floor << 10
        )
    }),
    ("JDK 8 CMS", |at, floor| {
        format!(
            "{at}.100: [CMS-concurrent-sweep: 0.1/0.1 secs]\n{at}.500: [GC (Allocation Failure) {at}.500: [ParNew\n\
             Desired survivor size 8 bytes\n: 9K->1K(9K), 0.01 secs] 900000K->{}K(1024000K), 0.01 secs]",
            floor << 10
        )
    }),
    ("JDK 8 G1", |at, floor| {
        format!(
            "{at}.100: [GC cleanup 900M->890M(1000M), 0.01 secs]\n{at}.500: [GC pause (G1 Evacuation Pause) (mixed), 0.01 secs]\n   \
             [Eden: 9.0M(9.0M)->0.0B(9.0M) Survivors: 1.0M->1.0M Heap: 900.0M(1000.0M)->{floor}.0M(1000.0M)]"
        )
    }),
    ("OpenJ9", |at, floor| {
        format!(
            "<gc-end id=\"8\" type=\"global\" durationms=\"2.5\" timestamp=\"2025-03-04T11:20:{at:02}.000\">\n  \
             <mem-info id=\"9\" free=\"{}\" total=\"1048576000\" percent=\"1\">",
            (1000 - floor) << 20
        )
    }),
];

#[test]
fn every_dialect_gives_the_same_floor() {
    for (name, line) in DIALECTS {
        let leak = diagnose(&[gc_log(rising, line)]);
        assert_eq!((leak.verdict.category, leak.verdict.area), (Leak, Some(Heap)), "{name}");
        let slope = leak.series[0].trend.unwrap().slope / f64::from(1 << 20);
        assert!((slope - 15.0).abs() < 0.01, "{name}: {slope}");
        assert_eq!(verdict(&[gc_log(|at| 200 + at % 3, line)]).0, Healthy, "{name}");
    }
}

#[test]
fn young_collections_that_climb_are_no_leak() {
    let young = |at, used| format!("[{at}.0s] GC({at}) Pause Young (Normal) 990M->{used}M(1000M) 1.5ms");
    assert_eq!(verdict(&[gc_log(rising, young)]), (Undetermined, None));
}

#[test]
fn a_rotated_set_is_one_run_in_any_order() {
    let whole = gc_log(rising, unified_line);
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    let [first, second, third] = [&lines[..20], &lines[20..50], &lines[50..]].map(|part| part.concat());
    let expected = diagnose(&[&whole]).verdict;
    assert_eq!(diagnose(&[&third, &first, &second]).verdict, expected);
    assert_eq!(diagnose(&[second + &third + &first]).verdict, expected);
}

#[test]
fn runs_in_one_file_are_judged_apart() {
    let steady = |level| gc_log(|_| level, unified_line);
    assert_eq!(verdict(&[steady(100) + &steady(250) + &steady(400)]).0, Healthy);
    let diagnosis = diagnose(&[gc_log(rising, unified_line) + &steady(100)]);
    assert_eq!(diagnosis.verdict.category, Leak);
    assert_says(&diagnosis, &["2 JVM runs (1 leak, 1 healthy)"]);
}

#[test]
fn metaspace_that_old_collections_do_not_free_is_a_leak() {
    let line = |at, kib| {
        format!(
            "[{at}.0s] GC({at}) Metaspace: 9K(9K)->9K({kib}K)\n[{at}.0s] GC({at}) Pause Full (System.gc()) 99M->50M(1000M) 1ms"
        )
    };
    assert_eq!(verdict(&[gc_log(|at| 20_000 + 2000 * at, line)]), (Leak, Some(Metaspace)));
    assert_eq!(verdict(&[gc_log(|at| 20_000 + 9000 * at.min(8), line)]), (Healthy, None));
}

#[test]
fn a_gc_log_settles_a_heap_error_or_is_shown_to_disagree() {
    let error = "java.lang.OutOfMemoryError: Java heap space";
    assert_eq!(verdict(&[error, &gc_log(rising, unified_line)]), (Leak, Some(Heap)));
    let conflict = diagnose(&[error, &gc_log(|_| 100, unified_line)]);
    assert_eq!(conflict.verdict.category, Undetermined);
    assert!(conflict.warnings[0].contains("disagrees (healthy)"));
}
