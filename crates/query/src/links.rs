//! Every reference of the heap, strong or not, in the words of the `refs` table and of the export.

use heap::{ClassId, Family, FieldId, Heap, ObjectId, Strength, Via};

#[derive(Clone, Copy)]
pub struct Link {
    pub source: ObjectId,
    pub target: ObjectId,
    pub strength: Strength,
    via: Via,
}

/// The references out of an object.
pub fn links(heap: &Heap, source: ObjectId) -> impl Iterator<Item = Link> {
    let strong = heap.references(source);
    strong
        .map(move |edge| Link { source, target: edge.target, strength: Strength::Strong, via: edge.via })
        .chain(referent(heap, source))
}

fn referent(heap: &Heap, source: ObjectId) -> Option<Link> {
    let Family::Reference(strength) = heap.class(source).family else { return None };
    let (field, _) =
        heap.classes().fields(heap.class_id(source)).filter(|(_, field)| field.name == "referent").last()?;
    // Under MAT's model it is among the strong ones.
    if heap.references(source).any(|edge| edge.via == Via::Field(field)) {
        return None;
    }
    Some(Link { source, target: heap.follow(source, "referent")?, strength, via: Via::Field(field) })
}

impl Link {
    pub fn kind(&self) -> &'static str {
        match self.via {
            Via::Field(_) => "field",
            Via::Static(_) => "static",
            Via::Element => "element",
            Via::Class => "class",
            Via::Superclass => "superclass",
            Via::Loader => "loader",
            Via::DefinedClass => "defined class",
            Via::Signers => "signers",
            Via::ProtectionDomain => "protection domain",
            Via::Constant => "constant",
            Via::ClassValues => "class values",
            Via::Local { .. } => "local",
            Via::RunningClass { .. } => "running class",
        }
    }

    /// The class that declares the field, and the field's name.
    pub fn field<'h>(&self, heap: &'h Heap) -> Option<(ClassId, &'h str)> {
        match self.via {
            Via::Field(field @ FieldId { class, .. }) => Some((class, &heap.classes().field(field).name)),
            Via::Static(field @ FieldId { class, .. }) => Some((class, heap.classes().static_name(field))),
            _ => None,
        }
    }
}
