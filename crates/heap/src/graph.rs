use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::store::{Column, Offsets, prefetch, stored};
use crate::{ClassId, Classes, FieldId, ObjectId, Strength};

/// An instance's first reference fields have an edge only where they are set, and a bit of its detail says
/// which. Later fields always have one, which leads back to the instance if the field is null.
pub(crate) const MASKED_FIELDS: usize = 16;

/// The detail of an array whose size is in the table of large objects.
pub(crate) const LARGE: u16 = u16::MAX;

/// How one object refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Via {
    Field(FieldId),
    Static(FieldId),
    Element,
    /// From an object to its class.
    Class,
    Superclass,
    /// From a class to its loader.
    Loader,
    /// From a loader to a class.
    DefinedClass,
    Signers,
    ProtectionDomain,
    Constant,
    ClassValues,
    /// From a thread, by the frame at that depth.
    Local {
        depth: u32,
    },
    RunningClass {
        depth: u32,
    },
}

/// A strong reference out of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub via: Via,
    pub target: ObjectId,
    /// Its place among the object's edges.
    pub(crate) position: usize,
}

/// An edge that is neither an instance field nor an element.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extra {
    pub source: ObjectId,
    pub via: Via,
    pub target: ObjectId,
}

/// What objects of one kind share. Class `c` has shape `c` for its instances and `classes + c` for itself.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub class: ClassId,
    pub size: Size,
    /// The class object, unless it is a root anyway. Leaving those edges out changes no dominator and no path.
    pub class_edge: Option<ObjectId>,
    /// The strength of the referent, where that is not an ordinary edge.
    pub referent: Option<Strength>,
}

/// In words of 8 bytes: `words`, plus the object's detail under `detail_mask`. That needs no branch on the kind.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Size {
    words: u32,
    detail_mask: u16,
    /// [`LARGE`] if every object has further bytes in the table of large ones.
    forced_detail: u16,
}

impl Size {
    pub const ARRAY: Self = Self { words: 0, detail_mask: u16::MAX, forced_detail: 0 };

    pub fn fixed(bytes: u64) -> Self {
        Self { words: u32::try_from(bytes / 8).unwrap_or(u32::MAX), detail_mask: 0, forced_detail: 0 }
    }

    pub fn extended(bytes: u64) -> Self {
        Self { forced_detail: LARGE, ..Self::fixed(bytes) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    pub source: ObjectId,
    pub target: ObjectId,
}

/// Objects and strong edges, in flat arrays indexed by object.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Graph {
    pub shapes: Vec<Shape>,
    /// Sorted by source. They are also the last edges of their source.
    pub extras: Vec<Extra>,
    pub starts: Offsets,
    #[serde(skip)]
    pub edges: Column<ObjectId>,
    #[serde(skip)]
    pub shape_ids: Column<u32>,
    #[serde(skip)]
    pub details: Column<u16>,
    /// Sorted pairs of an object's number and its bytes.
    #[serde(skip)]
    pub large: Column<[u64; 2]>,
    /// Sorted by source.
    #[serde(skip)]
    pub referents: Column<Pair>,
}
stored!(Graph: starts, edges, shape_ids, details, large, referents);

impl Graph {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.shape_ids.len()
    }

    #[inline(always)]
    pub fn shape(&self, object: ObjectId) -> &Shape {
        &self.shapes[self.shape_ids[object.index()] as usize]
    }

    #[inline(always)]
    pub fn as_class(&self, object: ObjectId) -> Option<ClassId> {
        self.shape_ids[object.index()].checked_sub(self.shapes.len() as u32 / 2).map(ClassId)
    }

    /// All strong edges but the one to the class.
    #[inline(always)]
    pub fn edges(&self, object: ObjectId) -> &[ObjectId] {
        &self.edges[self.starts.range(object.index())]
    }

    #[inline(always)]
    pub fn size(&self, object: ObjectId) -> u64 {
        let size = self.shape(object).size;
        let further = match self.details[object.index()] & size.detail_mask | size.forced_detail {
            LARGE => look_up_large(&self.large, object),
            words => u64::from(words) * 8,
        };
        u64::from(size.words) * 8 + further
    }

    pub fn referent(&self, object: ObjectId) -> Option<ObjectId> {
        let at = self.referents.binary_search_by_key(&object, |pair| pair.source).ok()?;
        Some(self.referents[at].target)
    }

    pub fn extras(&self, object: ObjectId) -> &[Extra] {
        extras_of(&self.extras, object)
    }

    /// The first step of fetching an object's edges.
    #[inline(always)]
    pub fn prefetch_object(&self, object: ObjectId) {
        self.starts.prefetch(object.index());
        prefetch(&self.shape_ids, object.index());
    }

    /// The second step, some time after the first.
    #[inline(always)]
    pub fn prefetch_edges(&self, object: ObjectId) {
        prefetch(&self.edges, self.starts.start(object.index()));
    }

    /// Which of an instance's reference fields, counted in record order, is the first to hold `target`.
    #[inline]
    pub fn slot_of(&self, source: ObjectId, target: ObjectId) -> Option<usize> {
        let position = self.edges(source).iter().position(|edge| *edge == target)?;
        slots(self.details[source.index()]).nth(position)
    }

    pub fn references(&self, classes: &Classes, source: ObjectId) -> impl Iterator<Item = Reference> {
        let (edges, extras, shape) = (self.edges(source), self.extras(source), self.shape(source));
        let own_count = edges.len().saturating_sub(extras.len());
        let mask = self.details[source.index()];
        let has_edge = move |(slot, _): &(usize, FieldId)| *slot >= MASKED_FIELDS || mask >> slot & 1 != 0;
        let mut fields = classes.reference_fields(shape.class).enumerate().filter(has_edge);
        let own = std::iter::repeat_with(move || fields.next().map_or(Via::Element, |(_, field)| Via::Field(field)));
        let vias = own.take(own_count).chain(extras.iter().map(|extra| extra.via));
        let class =
            classes[shape.class].object.map(|target| Reference { via: Via::Class, target, position: edges.len() });
        (vias.zip(edges).enumerate())
            .map(|(position, (via, target))| Reference { via, target: *target, position })
            .filter(move |edge| edge.target != source || !matches!(edge.via, Via::Field(_) | Via::Element))
            .chain(class)
    }
}

/// The reference fields that have an edge.
#[inline]
fn slots(mut mask: u16) -> impl Iterator<Item = usize> {
    let masked = std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(slot)
    });
    masked.chain(MASKED_FIELDS..)
}

pub(crate) fn extras_of(extras: &[Extra], object: ObjectId) -> &[Extra] {
    let rest = &extras[extras.partition_point(|extra| extra.source < object)..];
    &rest[..rest.partition_point(|extra| extra.source == object)]
}

#[cold]
pub(crate) fn look_up_large(table: &[[u64; 2]], object: ObjectId) -> u64 {
    table.binary_search_by_key(&u64::from(object.0), |entry| entry[0]).map_or(0, |at| table[at][1])
}
