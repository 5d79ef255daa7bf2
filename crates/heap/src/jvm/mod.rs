//! What the JVM itself knows: object layout, reference strengths, and edges that a dump leaves out.

pub(crate) mod class_values;
pub(crate) mod hidden_edges;
mod layout;
mod sizes;

pub use layout::Layout;
pub(crate) use layout::LayoutHints;
use serde::{Deserialize, Serialize};
pub(crate) use sizes::{ClassSizes, NO_GAP};

/// Whose rules give sizes and edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Model {
    /// The JVM's own sizes and edges. Soft, weak, finalizer and phantom references do not retain.
    #[default]
    Jvm,
    /// Eclipse MAT's size formula and edges, with its invented boot loader. Every reference retains.
    Mat,
}

impl Model {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jvm => "jvm",
            Self::Mat => "mat",
        }
    }
}

/// The strongest way in which an object is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Strength {
    Unreachable,
    Phantom,
    Finalizer,
    Weak,
    Soft,
    Strong,
}

impl Strength {
    /// From the strongest down.
    pub const ALL: [Self; 6] =
        [Self::Strong, Self::Soft, Self::Weak, Self::Finalizer, Self::Phantom, Self::Unreachable];

    #[inline]
    pub(crate) fn from_code(code: u8) -> Self {
        Self::ALL[5 - usize::from(code.min(5))]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Soft => "soft",
            Self::Weak => "weak",
            Self::Finalizer => "finalizer",
            Self::Phantom => "phantom",
            Self::Unreachable => "unreachable",
        }
    }
}

/// The classes that the JVM treats specially. A subclass has the family of its superclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Plain,
    Loader,
    Thread,
    Reference(Strength),
    StackChunk,
    ClassValueMap,
}

impl Family {
    pub(crate) fn of(name: &str, inherited: Option<Self>) -> Self {
        match name {
            "java.lang.ClassLoader" => Self::Loader,
            "java.lang.Thread" => Self::Thread,
            "java.lang.ref.SoftReference" => Self::Reference(Strength::Soft),
            "java.lang.ref.WeakReference" => Self::Reference(Strength::Weak),
            "java.lang.ref.FinalReference" | "java.lang.ref.FinalizerReference" => Self::Reference(Strength::Finalizer),
            "java.lang.ref.PhantomReference" => Self::Reference(Strength::Phantom),
            "jdk.internal.vm.StackChunk" => Self::StackChunk,
            "java.lang.ClassValue$ClassValueMap" => Self::ClassValueMap,
            _ => inherited.unwrap_or(Self::Plain),
        }
    }
}
