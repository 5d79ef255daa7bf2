//! The references that have a name and a remedy. All others are plumbing, and are walked through.

use std::collections::BTreeMap;

use heap::{ClassId, Family, FieldId, Heap, ObjectId, RootKind, Thread, Turn, Via};
use java::{Java, Role, Roles, is_jdk_class};
use rustc_hash::FxHashMap;

const PLUMBING: u32 = u32::MAX;
const THREAD_LOCAL_ENTRY: &str = "java.lang.ThreadLocal$ThreadLocalMap$Entry";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkKind {
    Field,
    Static,
    /// Named after the field that holds the `ThreadLocal`.
    ThreadLocal,
    Thread,
    /// A method that returns when its piece of work is done.
    Frame,
    /// `main`, or the `run` of a thread: what it holds may be the whole program.
    LastingFrame,
    Root,
}

impl LinkKind {
    pub fn is_frame(self) -> bool {
        matches!(self, Self::Frame | Self::LastingFrame)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub name: String,
    pub kind: LinkKind,
}

/// Links are equal by name, so that copies of a class in several loaders share theirs.
pub struct Links<'h> {
    heap: &'h Heap,
    pub roles: Roles,
    all: Vec<Link>,
    keys: FxHashMap<Link, u32>,
    /// By class, the key of each reference field; empty if all are plumbing.
    by_slot: Vec<Box<[u32]>>,
    /// By class, whether any link leaves its instances. Most objects are in collections, which have none.
    has_links: Vec<bool>,
    thread_local_entry: Option<ClassId>,
    /// By the object that the link leaves and the one that it enters.
    statics: FxHashMap<(ObjectId, ObjectId), u32>,
    locals: FxHashMap<(ObjectId, ObjectId), u32>,
    thread_local_values: FxHashMap<(ObjectId, ObjectId), u32>,
    roots: FxHashMap<ObjectId, u32>,
}

impl<'h> Links<'h> {
    pub fn new(java: &Java<'h>, thread_families: &BTreeMap<String, Vec<ObjectId>>) -> Self {
        let heap = java.heap;
        let mut links = Self {
            heap,
            roles: super::plumbing::roles(heap),
            all: Vec::new(),
            keys: FxHashMap::default(),
            by_slot: Vec::new(),
            has_links: Vec::new(),
            thread_local_entry: heap.classes().named(THREAD_LOCAL_ENTRY),
            statics: FxHashMap::default(),
            locals: FxHashMap::default(),
            thread_local_values: FxHashMap::default(),
            roots: FxHashMap::default(),
        };
        links.add_fields();
        links.add_statics();
        links.add_roots(thread_families);
        heap.threads().iter().for_each(|thread| links.add_locals(java, thread));
        links.add_thread_locals();
        links
    }

    pub fn get(&self, key: u32) -> &Link {
        &self.all[key as usize]
    }

    /// The link from `parent` to `object`. A static starts afresh: how its class is reached says nothing.
    #[inline(always)]
    pub fn turn(&self, parent: Option<ObjectId>, object: ObjectId) -> Turn {
        match parent {
            Some(parent) if !self.has_links[self.heap.class_id(parent).index()] => Turn::Stay,
            _ => self.link_between(parent, object),
        }
    }

    fn link_between(&self, parent: Option<ObjectId>, object: ObjectId) -> Turn {
        let enter = |key: Option<&u32>| key.map_or(Turn::Stay, |key| Turn::Enter(*key));
        let Some(parent) = parent else { return enter(self.roots.get(&object)) };
        if self.heap.as_class(parent).is_some() {
            return self.statics.get(&(parent, object)).map_or(Turn::Stay, |key| Turn::RestartWith(*key));
        }
        let class = self.heap.class_id(parent);
        let slots = &self.by_slot[class.index()];
        if slots.is_empty() {
            let is_thread_local = Some(class) == self.thread_local_entry;
            return if is_thread_local { enter(self.thread_local_values.get(&(parent, object))) } else { Turn::Stay };
        }
        // A loader has an edge for each of its classes, and searching them all would be quadratic.
        if self.heap.as_class(object).is_some_and(|defined| self.heap.classes()[defined].loader == Some(parent)) {
            return Turn::Stay;
        }
        match self.heap.slot_of(parent, object).and_then(|slot| slots.get(slot)) {
            None => self.frame_turn(parent, object),
            // A node that links to its like is part of a home-made list or tree.
            Some(&key) if key == PLUMBING || self.heap.class_id(object) == class => Turn::Stay,
            Some(&key) => Turn::Enter(key),
        }
    }

    /// The link from a thread to one of its locals.
    pub fn frame_turn(&self, thread: ObjectId, local: ObjectId) -> Turn {
        self.locals.get(&(thread, local)).map_or(Turn::Stay, |key| Turn::Enter(*key))
    }

    fn key(&mut self, name: String, kind: LinkKind) -> u32 {
        *self.keys.entry(Link { name, kind }).or_insert_with_key(|link| {
            self.all.push(link.clone());
            self.all.len() as u32 - 1
        })
    }

    fn add_fields(&mut self) {
        let classes = self.heap.classes();
        let mut keys: FxHashMap<FieldId, u32> = FxHashMap::default();
        for (id, class) in classes.iter() {
            let has_instances = self.heap.totals().of(id).reachable().objects > 0;
            let mut key_of = |field: FieldId| {
                *keys.entry(field).or_insert_with(|| match self.is_plumbing(field) {
                    true => PLUMBING,
                    false => self
                        .key(format!("{}.{}", classes[field.class].name, classes.field(field).name), LinkKind::Field),
                })
            };
            let mut slots: Vec<u32> = classes.reference_fields(id).filter(|_| has_instances).map(&mut key_of).collect();
            if slots.iter().all(|key| *key == PLUMBING) && class.family != Family::Thread {
                slots.clear();
            }
            self.has_links
                .push(!slots.is_empty() || [THREAD_LOCAL_ENTRY, "java.lang.Class"].contains(&class.name.as_str()));
            self.by_slot.push(slots.into());
        }
    }

    fn is_plumbing(&self, field: FieldId) -> bool {
        let classes = self.heap.classes();
        let name = classes.field(field).name.as_str();
        self.roles.of_fields(field.class) != Role::Ordinary
            || name.starts_with("this$")
            || match classes[field.class].name.as_str() {
                "java.lang.Thread" => {
                    !["contextClassLoader", "inheritedAccessControlContext", "uncaughtExceptionHandler"].contains(&name)
                }
                "java.lang.VirtualThread" => true,
                "java.lang.ClassLoader" => ["parent", "classes"].contains(&name),
                _ => false,
            }
    }

    fn add_statics(&mut self) {
        let heap = self.heap;
        for (_, class) in heap.classes().iter() {
            let Some(object) = class.object else { continue };
            for reference in heap.references(object) {
                let name = match reference.via {
                    Via::Static(field) => format!("{}.{}", class.name, heap.classes().static_name(field)),
                    Via::ClassValues => "java.lang.Class.classValueMap".to_owned(),
                    _ => continue,
                };
                let key = self.key(name, LinkKind::Static);
                self.statics.entry((object, reference.target)).or_insert(key);
            }
        }
    }

    fn add_roots(&mut self, thread_families: &BTreeMap<String, Vec<ObjectId>>) {
        for roots in self.heap.roots().chunk_by(|a, b| a.kind == b.kind) {
            let key = match roots[0].kind {
                RootKind::SystemClass => continue,
                RootKind::ClassValues => self.key("java.lang.Class.classValueMap".to_owned(), LinkKind::Root),
                kind => self.key(format!("root {}", kind.name()), LinkKind::Root),
            };
            self.roots.extend(roots.iter().map(|root| (root.object, key)));
        }
        for (name, threads) in thread_families {
            let key = self.key(format!("thread {name}"), LinkKind::Thread);
            self.roots.extend(threads.iter().map(|thread| (*thread, key)));
        }
    }

    /// A local belongs to the outermost frame that has it or, if that is the JDK's, to the nearest of the program's.
    fn add_locals(&mut self, java: &Java<'_>, thread: &Thread) {
        let names: Vec<String> = thread.frames.iter().map(|frame| java.method_name(frame)).collect();
        let own: Vec<usize> = (0..names.len()).filter(|depth| !is_jdk_class(&names[*depth])).collect();
        let runs_tasks = names.iter().any(|name| name.ends_with(".runWorker"));
        let mut locals = thread.locals.clone();
        locals.sort_by_key(|(depth, _)| depth.wrapping_add(1));
        for (depth, local) in locals {
            let depth = depth as usize;
            let depth = own.get(own.partition_point(|own| *own < depth)).or(own.last()).copied().unwrap_or(depth);
            let Some(name) = names.get(depth) else { continue };
            // In `new Server().serve()` the server is a local of `serve` alone, yet lasts as long as the program.
            let is_receiver = thread.frames[depth].class == Some(self.heap.class_id(local));
            let is_outer = own.iter().rev().take(1 + usize::from(is_receiver)).any(|outer| *outer == depth);
            let is_lasting = name.ends_with(".main") || (!runs_tasks && (own.is_empty() || is_outer));
            let key =
                self.key(format!("frame {name}"), if is_lasting { LinkKind::LastingFrame } else { LinkKind::Frame });
            self.locals.insert((thread.object, local), key);
        }
    }

    fn add_thread_locals(&mut self) {
        let heap = self.heap;
        let mut keys: FxHashMap<Option<ObjectId>, u32> = FxHashMap::default();
        for entry in heap.instances(|_, class| class.name == THREAD_LOCAL_ENTRY) {
            let Some(value) = heap.follow(entry, "value") else { continue };
            let variable = heap.follow(entry, "referent");
            let key = *keys.entry(variable).or_insert_with(|| {
                let name = variable.and_then(|variable| self.field_above(variable));
                self.key(name.unwrap_or_else(|| "java.lang.Thread.threadLocals".to_owned()), LinkKind::ThreadLocal)
            });
            self.thread_local_values.insert((entry, value), key);
        }
    }

    /// The name of the nearest field on the path to `object`.
    fn field_above(&self, object: ObjectId) -> Option<String> {
        const FARTHEST: usize = 8;
        let paths = self.heap.paths();
        let link =
            paths.upward(object).take(FARTHEST).find_map(|at| match self.turn(paths.parent(at).object(), at) {
                Turn::Enter(key) | Turn::RestartWith(key) => Some(self.get(key)),
                Turn::Stay | Turn::Restart => None,
            })?;
        matches!(link.kind, LinkKind::Field | LinkKind::Static).then(|| link.name.clone())
    }
}
