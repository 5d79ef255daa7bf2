//! Diagnoses built by hand.

use finding::*;

const MIB: u64 = 1 << 20;

pub fn plain(category: Category, area: Option<Area>, headline: &str, steps: &[&str]) -> Diagnosis {
    let next_steps = steps.iter().map(|step| step.to_string()).collect();
    Diagnosis::new(Verdict { category, area, headline: headline.into(), next_steps })
}

pub fn holder(name: &str, container: &str) -> Holder {
    let step = |reference: &str, class: &str| Step {
        reference: reference.into(),
        class: class.into(),
        address: "0x7f3a10".into(),
        holder: reference == name,
        repeats: 0,
    };
    Holder {
        name: name.into(),
        path: vec![
            step("GC root: class", "class app.Host"),
            step(name, container),
            step("[]", "app.Module"),
            step("its class loader", "app.UnitLoader"),
        ],
        remedy: Some(Remedy::EmptyContainer),
        description: format!("static {container}, 60 elements -> Module -> UnitLoader"),
    }
}

fn rising_floor() -> Series {
    let (slope, intercept) = (MIB as f64 / 150.0, (20 * MIB) as f64);
    let point = |n: u32| Point { x: f64::from(n * 300), y: intercept + slope * f64::from(n * 300 + n % 3 * 200) };
    Series {
        name: "metaspace after collections".into(),
        source: "gc.log".into(),
        unit: Unit::Bytes,
        axis: Axis::Seconds,
        points: (0..36).map(point).collect(),
        limit: Some((96 * MIB) as f64),
        trend: Some(Line { slope, intercept }),
    }
}

pub fn loader_leak() -> Diagnosis {
    let steps = [
        "Remove the entry when the extension is unloaded. Raising MaxMetaspaceSize only delays the failure.",
        "See every way in which the loaders are held with `whyoom paths after.hprof 'app.UnitLoader' --verbose`.",
    ];
    let mut diagnosis = plain(Category::Leak, Some(Area::Metaspace), "40 more class loaders than before.", &steps);
    let mut finding = Finding::new("class-loaders", "60 loaders that should be gone", Confidence::Likely, None);
    finding.holders = vec![holder("app.Host.actions", "ArrayList"), holder("app.Host$Metrics.meters", "HashMap")];
    finding.frees = Some(Frees { bytes: 166_912, objects: 900, loaders: 60, classes: 60, ..Frees::default() });
    finding.details = vec!["Each loader defines app.Module.".into()];
    let text = "Caused by: java.lang.OutOfMemoryError: Metaspace".into();
    finding.citations = vec![Citation { file: "console.log".into(), line: 212, text }];
    diagnosis.findings = vec![finding];
    diagnosis.cleared = vec!["app.Host.catalog holds 23 MiB (85% of the heap) and did not grow.".into()];
    diagnosis.warnings = vec!["gc.log ends in the middle of a line.".into()];
    diagnosis.evidence = vec![Evidence { file: "gc.log".into(), kind: "gc-log".into(), summary: "G1, 3 h".into() }];
    diagnosis.series = vec![rising_floor()];
    diagnosis
}

/// The leak, with every measurement that only the page draws.
pub fn measured() -> Diagnosis {
    let part = |name: &str, mib, basis: &str| BudgetPart { name: name.into(), bytes: mib * MIB, basis: basis.into() };
    let parts = vec![part("heap", 400, "-Xmx"), part("metaspace", 96, "measured"), part("stacks", 80, "assumed")];
    let node =
        |label: &str, mib, children| DominatorNode { label: label.into(), objects: 1, bytes: mib * MIB, children };
    let map = node("java.util.HashMap", 20, vec![node("byte[]", 12, vec![]), node("app.Meter", 5, vec![])]);
    Diagnosis {
        dumps: vec![census("before.hprof", 2), census("after.hprof", 6)],
        budget: Some(Budget { limit: 512 * MIB, limit_name: "container limit".into(), parts }),
        dominators: Some(node("heap", 30, vec![node("app.Host", 23, vec![map]), node("java.lang.Thread", 4, vec![])])),
        sweep: Some(sweep()),
        ..loader_leak()
    }
}

fn census(file: &str, mib: u64) -> Census {
    let bytes = mib * MIB;
    Census {
        file: file.into(),
        strong_bytes: bytes + 24 * MIB,
        holders: vec![HolderCount { name: "app.Host.actions".into(), bytes, ..HolderCount::default() }],
        histogram: vec![ClassCount { name: "byte[]".into(), objects: mib, bytes: bytes * 2 }],
        ..Census::default()
    }
}

fn sweep() -> Sweep {
    let run = |n: u32| SweepRun {
        heap_limit: Some((128 * MIB) << n),
        seconds: f64::from(40 - n * 6),
        gc_count: 400 >> n,
        crashed: n < 2,
        ..SweepRun::default()
    };
    let row = |function: &str, step: f64| {
        let cell = |n: u32| HeatCell { calls: 9, seconds: step * f64::from(n + 1), ..HeatCell::default() };
        let peak = HeatCell { fitted_bytes: Some(step as u64 * 90 * MIB), ..cell(3) };
        HeatRow { function: function.into(), peak, by_run: (0..4).map(cell).collect(), before_crash: vec![cell(1)] }
    };
    Sweep {
        runs: (0..4).map(run).collect(),
        functions: vec![row("_flatten", 4.0), row("_impl", 1.0)],
        before_crash: vec![TimeBand { from: 5.0, to: 0.0 }],
    }
}

/// Each list has `count` items, and each text is `text`.
pub fn crowded(count: usize, text: &str) -> Diagnosis {
    let texts = vec![text.to_owned(); count];
    let mut diagnosis = plain(Category::Leak, None, text, &vec![text; count]);
    let finding = |number: usize| Finding {
        holders: (0..count).map(|at| holder(&format!("app.Owner{number}.field{at}"), text)).collect(),
        frees: Some(Frees::default()),
        details: texts.clone(),
        citations: vec![Citation { file: text.into(), line: 1, text: text.into() }; count],
        ..Finding::new("growth", text, Confidence::Possible, None)
    };
    diagnosis.findings = (0..count).map(finding).collect();
    diagnosis.series = vec![Series { name: text.into(), source: text.into(), ..rising_floor() }; count];
    diagnosis.evidence = vec![Evidence { file: text.into(), kind: text.into(), summary: text.into() }; count];
    (diagnosis.cleared, diagnosis.warnings) = (texts.clone(), texts);
    diagnosis
}
