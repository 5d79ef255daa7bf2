use hprof::{Address, Outline};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::addresses::AddressMap;
use crate::{ClassId, ClassKind, Classes, Model, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Root {
    pub object: ObjectId,
    pub kind: RootKind,
}

/// Ordered by how much a path from such a root explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RootKind {
    SystemClass,
    Thread,
    JniGlobal,
    /// A `ClassValueMap` whose class the dump does not say.
    ClassValues,
    Other,
    /// A local of a thread that the dump does not define.
    Local,
    Monitor,
    /// In a cut dump, an object that nothing refers to.
    Orphan,
}

impl RootKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::SystemClass => "system class",
            Self::Thread => "thread",
            Self::JniGlobal => "JNI global",
            Self::ClassValues => "class values",
            Self::Other => "JVM internal",
            Self::Local => "local",
            Self::Monitor => "monitor",
            Self::Orphan => "lost referrer",
        }
    }
}

/// A thread that was alive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub object: ObjectId,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
    /// Each with the depth of its frame, which may lie outside `frames`.
    pub locals: Vec<(u32, ObjectId)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub class: Option<ClassId>,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Roots {
    /// One for each object, in their order, once [settled](Self::settle).
    pub roots: Vec<Root>,
    /// In the order of their objects.
    pub threads: Vec<Thread>,
}

impl Roots {
    pub fn new(
        model: Model,
        records: &[hprof::Root],
        outline: &Outline,
        classes: &Classes,
        addresses: &AddressMap,
    ) -> Self {
        use hprof::RootKind as Dumped;

        let class_at: FxHashMap<Address, ClassId> = classes.iter().map(|(id, class)| (class.address, id)).collect();
        let mut found = Self::default();
        // For each thread serial: where its record is, and where its thread is.
        let mut serials: FxHashMap<u32, (usize, usize)> = FxHashMap::default();
        let mut by_object: FxHashMap<ObjectId, usize> = FxHashMap::default();
        for (position, record) in records.iter().enumerate().filter(|(_, record)| record.kind == Dumped::Thread) {
            let Some(object) = addresses.resolve(record.address) else { continue };
            let thread = *by_object.entry(object).or_insert_with(|| {
                let frames = stack(outline, &class_at, record.detail);
                found.threads.push(Thread { object, frames, locals: Vec::new() });
                found.threads.len() - 1
            });
            serials.entry(record.thread).or_insert((position, thread));
        }
        for (position, record) in records.iter().enumerate() {
            let Some(object) = addresses.find(record.address) else { continue };
            let kind = match record.kind {
                Dumped::StickyClass => RootKind::SystemClass,
                Dumped::JniGlobal => RootKind::JniGlobal,
                Dumped::Thread => RootKind::Thread,
                Dumped::Monitor => RootKind::Monitor,
                Dumped::Unknown | Dumped::Runtime => RootKind::Other,
                Dumped::JavaFrame | Dumped::JniLocal | Dumped::NativeStack | Dumped::ThreadBlock => RootKind::Local,
            };
            match serials.get(&record.thread) {
                Some(&(defined_at, thread))
                    if kind == RootKind::Local && (model == Model::Jvm || defined_at < position) =>
                {
                    found.threads[thread].locals.push((record.detail, object));
                }
                _ => found.roots.push(Root { object, kind }),
            }
        }
        found.add_boot_classes(model, classes, records.iter().any(|record| record.kind == Dumped::StickyClass));
        found.threads.sort_by_key(|thread| thread.object);
        found
    }

    fn add_boot_classes(&mut self, model: Model, classes: &Classes, dump_names_them: bool) {
        for (_, class) in classes.iter().filter(|(_, class)| class.loader_address.is_null()) {
            let is_root = if class.kind == ClassKind::Instance { !dump_names_them } else { model == Model::Jvm };
            self.roots
                .extend(class.object.filter(|_| is_root).map(|object| Root { object, kind: RootKind::SystemClass }));
        }
    }

    pub fn settle(&mut self) {
        self.roots.sort_unstable();
        self.roots.dedup_by_key(|root| root.object);
    }
}

fn stack(outline: &Outline, class_at: &FxHashMap<Address, ClassId>, trace: u32) -> Vec<Frame> {
    let frame = |id: &u64| {
        let record = outline.frames.get(id);
        Frame {
            class: record.and_then(|record| class_at.get(outline.class_serials.get(&record.class_serial)?)).copied(),
            method: record.and_then(|record| outline.names.get(record.method)).unwrap_or("unknown".into()).into(),
            file: record.and_then(|record| outline.names.get(record.file)).map(Into::into),
            line: record.and_then(|record| u32::try_from(record.line).ok()).filter(|line| *line > 0),
        }
    };
    outline.traces.get(&trace).map(|trace| trace.frames.iter().map(frame).collect()).unwrap_or_default()
}
