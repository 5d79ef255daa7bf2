use heap::{ClassId, Heap};

const PER_LOADER: u64 = 1000;
const PER_CLASS: u64 = 2500;
const PER_FIELD: u64 = 600;

/// Roughly the bytes of metaspace that these classes, and their loaders, use.
///
/// A dump has no methods or constant pools, so fields stand in for a class's size. The weights are checked against
/// `jcmd VM.classloader_stats`.
pub fn estimated_metaspace(heap: &Heap, classes: &[ClassId]) -> u64 {
    let classes = || classes.iter().map(|class| &heap.classes()[*class]);
    let loaders: rustc_hash::FxHashSet<_> = classes().map(|class| class.loader).collect();
    let fields: usize = classes().map(|class| class.fields.len() + class.statics.len()).sum();
    loaders.len() as u64 * PER_LOADER + classes().len() as u64 * PER_CLASS + fields as u64 * PER_FIELD
}
