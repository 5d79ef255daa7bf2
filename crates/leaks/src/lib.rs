//! From a heap to findings: suspects, their holders, and what the remedies free. Internal to whyoom.
//!
//! `docs/verdicts.md` describes the method and its thresholds.

mod census;
mod failure;
mod holders;
mod outline;
mod patterns;
mod scene;
mod series;
mod starlark;
mod suspects;
mod verdict;
pub mod waste;

use finding::{Census, Diagnosis};
use heap::{Heap, Result};
pub use outline::dominator_outline;
pub use series::{Mismatch, mismatch};
pub use starlark::SHRINK_RULE;

use crate::scene::Scene;
use crate::series::Earlier;
use crate::suspects::Suspects;

/// Reduces a dump to counts, for comparing it with a later one.
pub fn census(heap: &Heap) -> Result<Census> {
    let scene = Scene::new(heap)?;
    census::take(&scene, &Suspects::gather(&scene)?)
}

/// Diagnoses a dump. `earlier` sees its census and gives the dumps to compare it with, oldest first.
pub fn diagnose(heap: &Heap, earlier: impl FnOnce(&Census) -> Vec<Census>) -> Result<Diagnosis> {
    let scene = Scene::new(heap)?;
    let (analysis, suspects) = rayon::join(|| starlark::Analysis::find(&scene), || Suspects::gather(&scene));
    let suspects = suspects?;
    let census = census::take(&scene, &suspects)?;
    let earlier = earlier(&census);
    let earlier = Earlier::new(&earlier, &census);
    let mut diagnosis = starlark::diagnose(&scene, analysis?, || {
        let failure = failure::find(&scene)?;
        let inquiry = suspects.inquire(&scene, earlier.as_ref(), failure.as_ref())?;
        Ok(verdict::reach(inquiry, &census, earlier.as_ref(), failure.as_ref()))
    })?;
    diagnosis.warnings.splice(0..0, heap.warnings().iter().cloned());
    diagnosis.dominators = Some(dominator_outline(heap, outline::DEEPEST));
    diagnosis.dumps = earlier.iter().flat_map(Earlier::all).chain([&census]).cloned().collect();
    diagnosis.series = series::of_dumps(&diagnosis.dumps, diagnosis.verdict.area);
    Ok(diagnosis)
}
