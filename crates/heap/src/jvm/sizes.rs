use crate::classes::CLASS;
use crate::{Class, Classes, Family, Layout, Model};

/// No instance of the class has a successor.
pub(crate) const NO_GAP: u64 = u64::MAX;

/// The most that the JVM adds to a class of its own in injected fields and padding against false sharing.
const MOST_HIDDEN_BYTES: u64 = 512;

/// The JDK classes, beside loaders and threads, that have such hidden bytes.
const WITH_HIDDEN_BYTES: [&str; 12] = [
    "java.lang.Module",
    "java.lang.InternalError",
    "java.lang.StackFrameInfo",
    "java.lang.invoke.CallSite",
    "java.lang.invoke.MemberName",
    "java.lang.invoke.ResolvedMethodName",
    "java.lang.invoke.MethodHandleNatives$CallSiteContext",
    "java.util.concurrent.ConcurrentHashMap$CounterCell",
    "java.util.concurrent.Exchanger$Node",
    "java.util.concurrent.ForkJoinPool",
    "java.util.concurrent.ForkJoinPool$WorkQueue",
    "java.util.concurrent.atomic.Striped64$Cell",
];

/// Shallow sizes, by class.
pub(crate) struct ClassSizes {
    pub instance: Vec<u64>,
    pub class_object: Vec<u64>,
}

/// The bytes of an instance before it is aligned.
#[derive(Clone, Copy)]
struct Extent {
    /// With no holes between fields.
    packed: u64,
    /// With each class's fields starting on a reference boundary, as MAT counts.
    layered: u64,
    /// The further holes that aligning long fields may leave.
    slack: u64,
}

impl ClassSizes {
    /// `gaps` has, by class, the smallest distance from an instance to the next object. An instance is never
    /// larger than that, so a gap within what the fields allow is the JVM's own size.
    pub fn new(layout: &Layout, classes: &Classes, gaps: &[u64]) -> Self {
        let mut extents: Vec<Extent> = Vec::with_capacity(classes.count());
        let mut instance: Vec<u64> = Vec::with_capacity(classes.count());
        for (id, class) in classes.iter() {
            let own: u64 = class.fields.iter().map(|field| layout.width(field.value_type)).sum();
            let inherited = class.superclass.map_or_else(
                || {
                    // Android declares its header as fields of Object.
                    let header = if class.name == "java.lang.Object" && own > 0 { 0 } else { layout.header };
                    Extent { packed: header, layered: layout.header, slack: 0 }
                },
                |superclass| extents[superclass.index()],
            );
            let mut extent = Extent {
                packed: inherited.packed + own,
                layered: (inherited.layered + own).next_multiple_of(layout.reference),
                slack: inherited.slack + hidden_bytes(class) + 4 * u64::from(has_long_field(class, layout)),
            };
            let (gap, least) = (gaps[id.index()], layout.align(extent.packed));
            let thread = class.superclass.filter(|superclass| classes[*superclass].name == "java.lang.Thread");
            let (likely, most) = match thread.map(|thread| (instance[thread.index()], gaps[thread.index()])) {
                // `Thread`'s own instances show its hidden bytes, even where garbage follows all of a subclass's.
                Some((size, its_gap)) if size == its_gap && hidden_bytes(class) == 0 => {
                    (least + size.saturating_sub(layout.align(inherited.packed)), layout.align(size + own + 8))
                }
                _ => (least, layout.align(extent.layered + extent.slack)),
            };
            instance.push(match layout.model() {
                Model::Mat => layout.align(extent.layered),
                Model::Jvm if (least..=most).contains(&gap) => gap,
                Model::Jvm => likely,
            });
            extent.slack = extent.slack.min(2 * MOST_HIDDEN_BYTES);
            extents.push(extent);
        }

        let mirror = if layout.model() == Model::Mat { 0 } else { instance[classes.basic(CLASS).index()] };
        let class_object =
            classes.iter().map(|(_, class)| layout.align(mirror + static_bytes(class, layout))).collect();
        Self { instance, class_object }
    }
}

fn hidden_bytes(class: &Class) -> u64 {
    let has_some = matches!(class.family, Family::Loader | Family::Thread)
        || class.name == CLASS
        || WITH_HIDDEN_BYTES.contains(&class.name.as_str());
    if has_some && class.loader_address.is_null() { MOST_HIDDEN_BYTES } else { 0 }
}

fn has_long_field(class: &Class, layout: &Layout) -> bool {
    class.fields.iter().any(|field| layout.width(field.value_type) == 8)
}

fn static_bytes(class: &Class, layout: &Layout) -> u64 {
    // HotSpot writes references such as `<resolved_references>` as statics, though they take no room in the class.
    let counts = |name: &str| layout.model() == Model::Mat || !name.starts_with('<');
    class.statics.iter().filter(|(name, _)| counts(name)).map(|(_, value)| layout.width(value.value_type())).sum()
}
