//! Days of G1 collections, simulated from a curve of live data.

use std::f64::consts::TAU;
use std::fmt::Write;

use finding::Category::{self, Healthy, Leak, Spike, Undersized};

use crate::{assert_says, diagnose};

const HOUR: f64 = 3600.0;
const LIMIT: f64 = 4096.0;

/// `live` gives MiB from hours. The log ends after `hours`, or soon after the heap is full.
fn simulate(hours: f64, seed: u64, live: impl Fn(f64) -> f64) -> String {
    let mut log = "[0.010s][info][gc] Using G1\n[0.011s][info][gc,init] Heap Max Capacity: 4G\n".to_owned();
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f64 / f64::from(1 << 24)
    };
    let (mut time, mut number, mut failures) = (5.0, 0, 0);
    while time < hours * HOUR && failures < 5 {
        let warm = 1.0 - 0.8 * (-time / HOUR).exp();
        let floor = (warm * live(time / HOUR) * (0.96 + 0.08 * random())).min(LIMIT - 8.0);
        let high = (floor + 900.0).min(LIMIT - 4.0);
        let crowded = floor > 0.8 * LIMIT;
        let old =
            if crowded { "Pause Full (G1 Compaction Pause)" } else { "Pause Young (Mixed) (G1 Evacuation Pause)" };
        for (pause, after) in [("Pause Young (Normal)", floor.midpoint(high)), ("Pause Remark", high), (old, floor)] {
            writeln!(log, "[{time:.3}s][info][gc] GC({number}) {pause} {high:.0}M->{after:.0}M(4096M) 9.5ms").unwrap();
            (time, number) = (time + 1.0, number + 1);
        }
        failures += u32::from(floor >= LIMIT - 8.0);
        time += 500.0 + 1000.0 * random();
    }
    log
}

/// Asserts the category for logs that start at different times of day. `live` gets hours and the day's wave.
#[track_caller]
fn assert_category(expected: Category, lengths: &[f64], live: impl Fn(f64, f64, f64) -> f64) {
    for hours in lengths {
        for seed in 0..6 {
            let wave = |hour: f64| (TAU * (hour / 24.0 + seed as f64 / 6.0)).sin();
            let verdict = diagnose(&[simulate(*hours, seed, |hour| live(hour, wave(hour), *hours))]).verdict;
            assert_eq!(verdict.category, expected, "{hours} hours, seed {seed}: {}", verdict.headline);
        }
    }
}

#[test]
fn daily_cycles_are_healthy() {
    assert_category(Healthy, &[38.0, 48.0, 60.0, 170.0], |_, wave, _| 1500.0 + 500.0 * wave);
}

#[test]
fn a_single_day_of_a_cycle_is_not_called_a_leak() {
    for (hours, phase) in [24.0, 30.0].into_iter().flat_map(|hours| (0..12).map(move |phase| (hours, phase))) {
        let log = simulate(hours, phase, |hour| 1500.0 + 500.0 * (TAU * (hour / 24.0 + phase as f64 / 12.0)).sin());
        assert_ne!(diagnose(&[log]).verdict.category, Leak, "{hours} hours, phase {phase}");
    }
}

#[test]
fn a_cache_that_fills_and_stops_is_healthy() {
    assert_category(Healthy, &[72.0, 170.0], |hour, wave, end| {
        600.0 + 1400.0 * (hour / end * 3.0).min(1.0) + 200.0 * wave
    });
    assert_category(Healthy, &[72.0, 120.0], |hour, wave, _| 2200.0 - 1600.0 * (-hour / 12.0).exp() + 200.0 * wave);
}

#[test]
fn one_step_up_is_healthy() {
    for share in [0.3, 0.5, 0.65, 0.8] {
        assert_category(Healthy, &[72.0, 170.0], |hour, wave, end| {
            200.0 * wave + if hour < share * end { 1000.0 } else { 1700.0 }
        });
    }
}

#[test]
fn quiet_weekends_are_healthy() {
    for first_day in 0..7 {
        let is_weekend = |hour: f64| ((hour / 24.0) as u32 + first_day) % 7 >= 5;
        assert_category(Healthy, &[168.0], |hour, wave, _| {
            200.0 * wave + if is_weekend(hour) { 1000.0 } else { 1500.0 }
        });
    }
}

#[test]
fn a_leak_smaller_than_the_daily_swing_is_found() {
    assert_category(Leak, &[48.0, 72.0, 170.0], |hour, wave, end| 1200.0 + 400.0 * wave + 600.0 * hour / end);
}

#[test]
fn a_leak_that_starts_late_or_ends_in_failure_is_found() {
    assert_category(Leak, &[120.0], |hour, wave, _| 1200.0 + 200.0 * wave + 25.0 * (hour - 80.0).max(0.0));
    assert_category(Leak, &[200.0], |hour, wave, _| 1200.0 + 200.0 * wave + 25.0 * hour);
    assert_category(Leak, &[200.0], |hour, wave, _| 1200.0 + 200.0 * wave + 200.0 * (hour - 120.0).max(0.0));
}

#[test]
fn the_rate_and_the_time_left_are_those_of_the_leak() {
    let diagnosis = diagnose(&[simulate(120.0, 1, |hour| 1000.0 + 300.0 * (TAU * hour / 24.0).sin() + 10.0 * hour)]);
    let per_hour = diagnosis.series[0].trend.unwrap().slope * HOUR / f64::from(1 << 20);
    assert!((per_hour - 10.0).abs() < 0.5, "{per_hour}");
    assert_says(&diagnosis, &["MiB per day", "in another 8 days"]);
}

#[test]
fn steady_data_near_the_limit_is_undersized() {
    assert_category(Undersized, &[24.0, 72.0], |_, wave, _| 3600.0 + 150.0 * wave);
    assert_category(Undersized, &[72.0], |_, wave, _| 3300.0 + 450.0 * wave);
    assert_category(Undersized, &[96.0], |hour, wave, _| 3600.0 * (0.3 + hour / 30.0).min(1.0) + 100.0 * wave);
}

#[test]
fn a_long_climb_that_lingers_at_the_limit_is_a_leak() {
    let floors = (0..60).map(|second| 15 * second).chain([950; 30]).chain([805]);
    let pause = |(at, floor): (usize, u32)| {
        format!("[{at}.0s] GC({at}) Pause Full (Allocation Failure) {}M->{floor}M(1000M) 9.5ms\n", floor + 50)
    };
    let log: String = floors.enumerate().map(pause).collect();
    assert_eq!(diagnose(&[log]).verdict.category, Leak);
}

#[test]
fn shenandoah_that_is_full_early_and_often_is_undersized_though_it_logs_little_allocation() {
    let floors = [300, 500, 700].into_iter().chain([930, 930, 930, 930, 750].repeat(12)).chain([930, 930]);
    let pause = |(at, floor): (usize, u32)| {
        let before = if floor < 900 { 940 } else { floor + 1 };
        format!("[{}.0s][info][gc] GC({at}) Pause Full {before}M->{floor}M(1000M) 9.5ms\n", at + 1)
    };
    let log: String = floors.enumerate().map(pause).collect();
    let verdict = diagnose(&[format!("[0.010s][info][gc] Using Shenandoah\n{log}")]).verdict;
    assert_eq!(verdict.category, Undersized, "{}", verdict.headline);
}

#[test]
fn a_batch_that_fills_the_heap_is_a_spike() {
    let batch = |during: bool| if during { 2600.0 } else { 0.0 };
    assert_category(Spike, &[72.0], |hour, wave, _| {
        1200.0 + 100.0 * wave + batch((20.0..20.6).contains(&(hour % 24.0)))
    });
    assert_category(Spike, &[72.0], |hour, wave, _| 1200.0 + 100.0 * wave + 2.0 * batch(hour > 60.0));
}

#[test]
fn a_leak_under_nightly_batches_is_a_leak() {
    let batch = |hour: f64| if (20.0..20.6).contains(&(hour % 24.0)) { 1700.0 } else { 0.0 };
    assert_category(Leak, &[120.0], |hour, wave, _| 1000.0 + 100.0 * wave + 9.0 * hour + batch(hour));
}
