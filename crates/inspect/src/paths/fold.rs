//! Shortens a path of any length in one walk and in constant memory.

use heap::{Heap, ObjectId};

/// A path up to this long is shown whole.
const SHORT: usize = 20;
/// The longest run of classes that is recognised when it repeats.
const LONGEST_PERIOD: usize = 6;
/// How many steps stay at each end of a long path without a pattern.
const ENDS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub object: ObjectId,
    /// The steps that are left out between this one and the next towards the target.
    pub skipped: u64,
    kind: usize,
}

/// Takes objects from the target up to a root, and gives those to show from the root down.
pub(super) fn fold(heap: &Heap, upward: impl Iterator<Item = ObjectId>) -> Vec<Kept> {
    let kind = |object| heap.as_class(object).map_or(heap.class_id(object).index(), |class| !class.index());
    let mut steps = upward.map(|object| Kept { object, skipped: 0, kind: kind(object) });
    let mut kept: Vec<Kept> = steps.by_ref().take(SHORT + 1).collect();
    if kept.len() > SHORT {
        std::mem::take(&mut kept).into_iter().chain(steps).for_each(|step| push(&mut kept, step));
    }
    kept.reverse();
    kept
}

#[inline]
fn push(kept: &mut Vec<Kept>, step: Kept) {
    kept.push(step);
    let end = kept.len();
    // The target itself stays, and of two like runs the one nearer the root.
    let repeats = |period: &usize| (end - period..end).all(|at| kept[at].kind == kept[at - period].kind);
    if let Some(period) = (1..=LONGEST_PERIOD.min((end - 1) / 2)).find(repeats) {
        leave_out(kept, end - 2 * period..end - period);
    } else if end > 2 * ENDS {
        leave_out(kept, ENDS..ENDS + 1);
    }
}

#[inline]
fn leave_out(kept: &mut Vec<Kept>, range: std::ops::Range<usize>) {
    let steps: u64 = kept[range.clone()].iter().map(|step| 1 + step.skipped).sum();
    kept[range.end].skipped += steps;
    kept.copy_within(range.end.., range.start);
    kept.truncate(kept.len() - range.len());
}
