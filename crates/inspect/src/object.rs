//! Single objects: what is in them, and what refers to them.

use heap::parallel::each_chunk;
use heap::{Bits, Heap, ObjectId, Value};
use java::Java;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::row::reading;
use crate::top::Top;
use crate::{ObjectRow, Page, Result, lookup};
use java::link;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Of an array's elements or a collection's entries.
    pub contents: Page,
    pub referrers: Page,
    /// How many characters of a string.
    pub longest_text: usize,
}

#[derive(Debug, Serialize)]
pub struct Objects {
    pub objects: Vec<Object>,
}

#[derive(Debug, Serialize)]
pub struct Object {
    #[serde(flatten)]
    pub row: ObjectRow,
    /// `None` directly under the root, and for garbage.
    pub dominator: Option<String>,
    pub dominator_class: Option<String>,
    /// What kind of GC root it is, if it is one.
    pub root: Option<&'static str>,
    /// The address of its class or, for a class object, of its superclass.
    pub class_object: Option<String>,
    /// The loader of its class or, for a class object, of that class.
    pub loader: Option<ObjectRow>,
    pub text: Option<String>,
    pub text_is_cut: bool,
    pub fields: Vec<Member>,
    /// A class object's static fields.
    pub statics: Vec<Member>,
    /// How many elements or entries it has; for a long linked queue, at least this many.
    pub length: Option<u64>,
    pub elements: Vec<Member>,
    pub entries: Vec<Entry>,
    pub referrer_count: u64,
    pub referrers: Vec<Referrer>,
}

/// A field, or an element with its index as its name.
#[derive(Debug, Serialize)]
pub struct Member {
    pub name: String,
    #[serde(rename = "type")]
    pub value_type: &'static str,
    /// As Java source would spell it; for a reference, `null` or an address.
    pub value: String,
    pub object: Option<ObjectRow>,
}

/// Only a map's entries have keys.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub key: Option<ObjectRow>,
    pub value: Option<ObjectRow>,
}

#[derive(Debug, Serialize)]
pub struct Referrer {
    pub reference: String,
    #[serde(flatten)]
    pub row: ObjectRow,
}

pub fn of(heap: &Heap, addresses: &[impl AsRef<str>], request: Request) -> Result<Objects> {
    let objects: Vec<ObjectId> =
        addresses.iter().map(|typed| lookup::object(heap, typed.as_ref())).collect::<Result<_>>()?;
    let referrers = referrers(heap, &objects, request.referrers.end())?;
    reading(heap, |java| Objects {
        objects: objects.iter().map(|object| describe(java, *object, referrers[object].clone(), request)).collect(),
    })
}

/// What refers to each target, weakly too, with the most strongly reachable first. It takes one scan for all.
pub(crate) fn referrers(heap: &Heap, targets: &[ObjectId], most: usize) -> Result<FxHashMap<ObjectId, Top>> {
    let wanted = Bits::of(heap.count(), targets.iter().copied())?;
    let (low, high) = (targets.iter().min().map_or(0, |o| o.index()), targets.iter().max().map_or(0, |o| o.index()));
    // The range spares a look-up at a random place for nearly every edge.
    let is_wanted = |target: &&ObjectId| (low..=high).contains(&target.index()) && wanted.contains(**target);
    let note = |found: &mut FxHashMap<ObjectId, (Top, ObjectId)>, source: ObjectId, target: ObjectId| {
        let (top, latest) = found.entry(target).or_insert_with(|| (Top::new(most), target));
        if source != target && std::mem::replace(latest, source) != source {
            top.offer(heap.strength(source) as u64, source);
        }
    };
    let mut parts = each_chunk(heap.count(), FxHashMap::default, |found, range| {
        for source in range.map(ObjectId::from_index) {
            heap.targets(source).iter().filter(is_wanted).for_each(|target| note(found, source, *target));
        }
    });
    let mut weak = FxHashMap::default();
    for (source, target, _) in heap.referents().filter(|(_, target, _)| wanted.contains(*target)) {
        note(&mut weak, source, target);
    }
    parts.push(weak);
    let merged = |target| Top::merged(most, parts.iter_mut().filter_map(|part| Some(part.remove(&target)?.0)));
    Ok(wanted.iter().zip(wanted.iter().map(merged)).collect())
}

fn describe(java: &mut Java, object: ObjectId, referrers: Top, request: Request) -> Object {
    let heap = java.heap;
    let classes = heap.classes();
    let own_class = heap.as_class(object).map(|class| &classes[class]);
    let dominator = heap.dominator(object).object();
    let class_object = own_class.map_or(heap.class(object).object, |class| classes[class.superclass?].object);
    let mut text = java.text(object, request.longest_text.saturating_add(1));
    let cut_at = text.as_ref().and_then(|text| text.char_indices().nth(request.longest_text)).map(|(at, _)| at);
    text.iter_mut().zip(cut_at).for_each(|(text, at)| text.truncate(at));
    let fields = java.reader.fields(object);
    let statics = own_class.map_or(&[][..], |class| &class.statics);
    let length = java.reader.array(object).map(|array| array.length as u64);
    Object {
        row: ObjectRow::of(java, object),
        dominator: dominator.map(|dominator| heap.address(dominator).to_string()),
        dominator_class: dominator.map(|dominator| heap.label(dominator)),
        root: heap.root_kind(object).map(heap::RootKind::name),
        class_object: class_object.map(|class| heap.address(class).to_string()),
        loader: own_class.unwrap_or(heap.class(object)).loader.map(|loader| ObjectRow::of(java, loader)),
        text,
        text_is_cut: cut_at.is_some(),
        fields: fields.into_iter().map(|(field, value)| member(java, &classes.field(field).name, value)).collect(),
        statics: statics.iter().map(|(name, value)| member(java, name, *value)).collect(),
        length: length.or_else(|| java.size_counting_to(object, request.contents.end().saturating_add(10_000))),
        elements: elements(java, object, request.contents),
        entries: entries(java, object, request.contents),
        referrer_count: referrers.offered,
        referrers: (request.referrers.of(referrers.objects()))
            .map(|source| Referrer { reference: link(heap, source, object).words, row: ObjectRow::of(java, source) })
            .collect(),
    }
}

fn member(java: &mut Java, name: &str, value: Value) -> Member {
    Member {
        name: name.to_owned(),
        value_type: value.value_type().name(),
        value: java::literal(value),
        object: java.reader.resolve(value).map(|target| ObjectRow::of(java, target)),
    }
}

fn elements(java: &mut Java, array: ObjectId, page: Page) -> Vec<Member> {
    let values = java.reader.array_values(array, page.skip..page.end());
    values.into_iter().enumerate().map(|(at, value)| member(java, &format!("[{}]", page.skip + at), value)).collect()
}

fn entries(java: &mut Java, collection: ObjectId, page: Page) -> Vec<Entry> {
    let entries = java.entries(collection, page.end()).unwrap_or_default();
    let mut row = |object: Option<ObjectId>| object.map(|object| ObjectRow::of(java, object));
    page.of(entries).map(|entry| Entry { key: row(entry.key), value: row(entry.value) }).collect()
}
