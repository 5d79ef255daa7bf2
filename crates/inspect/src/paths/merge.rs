//! Groups objects by the fields that lead to them. The insides of collections make no difference.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use heap::parallel::each_chunk;
use heap::{Bits, ContextId, Contexts, Family, Heap, ObjectId, Tally, Turn, Via};
use java::{Role, Roles};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Result;

#[derive(Clone, Copy)]
struct Group {
    tally: Tally,
    /// The member that retains most.
    example: (Reverse<u64>, ObjectId),
}

impl Group {
    fn add(&mut self, other: Self) {
        self.tally.add(other.tally);
        self.example = self.example.min(other.example);
    }
}

/// An example and the size of each group, the most numerous first.
pub(super) fn by_fields(heap: &Heap, tree: &heap::Paths, members: &Bits) -> Result<Vec<(ObjectId, Tally)>> {
    let turns = Turns::new(heap);
    let parent = |object| tree.parent(object).object();
    let contexts = Contexts::of(heap.count(), members, |_| 0, parent, |source, target| turns.of(source, target))?;
    let add = |groups: &mut FxHashMap<Option<ContextId>, Group>, context, group: Group| {
        groups.entry(context).and_modify(|known| known.add(group)).or_insert(group);
    };
    let parts = each_chunk(heap.count(), FxHashMap::default, |groups, range| {
        for member in members.iter_in(range) {
            let tally = Tally { objects: 1, bytes: heap.shallow(member) };
            add(
                groups,
                contexts.context_of(member),
                Group { tally, example: (Reverse(heap.retained(member)), member) },
            );
        }
    });
    let mut all = FxHashMap::default();
    parts.into_iter().flatten().for_each(|(context, group)| add(&mut all, context, group));
    let mut groups: Vec<Group> = all.into_values().collect();
    groups.sort_unstable_by_key(|group| (Reverse((group.tally.objects, group.tally.bytes)), group.example));
    Ok(groups.into_iter().map(|group| (group.example.1, group.tally)).collect())
}

/// Keys are hashes of names, so that copies of a class in several loaders go together.
struct Turns<'h> {
    heap: &'h Heap,
    /// By class; `None` for plumbing.
    keys: Vec<Option<u32>>,
}

impl<'h> Turns<'h> {
    fn new(heap: &'h Heap) -> Self {
        let roles = Roles::new(heap.classes());
        let key =
            |(id, class): (_, &heap::Class)| (roles.of_instances(id) == Role::Ordinary).then(|| hash(&class.name));
        Self { heap, keys: heap.classes().iter().map(key).collect() }
    }

    #[inline]
    fn of(&self, source: Option<ObjectId>, target: ObjectId) -> Turn {
        let heap = self.heap;
        let Some(source) = source else { return Turn::Enter(hash(heap.root_kind(target))) };
        if let Some(class) = heap.as_class(source) {
            let position = heap.targets(source).iter().position(|known| *known == target);
            return Turn::Enter(hash((&heap.classes()[class].name, position)));
        }
        let Some(key) = self.keys[heap.class_id(source).index()] else { return Turn::Stay };
        match heap.class(source).family {
            Family::Thread => Turn::Enter(self.of_thread(source, target)),
            Family::Loader if heap.as_class(target).is_some() => Turn::Stay,
            _ => Turn::Enter(key.wrapping_add(heap.slot_of(source, target).map_or(u32::MAX, |slot| slot as u32))),
        }
    }

    fn of_thread(&self, thread: ObjectId, target: ObjectId) -> u32 {
        match self.heap.via(thread, target) {
            Some(Via::Local { depth } | Via::RunningClass { depth }) => {
                let frame = self.heap.thread(thread).and_then(|thread| thread.frames.get(depth as usize));
                hash(frame.map(|frame| (&frame.file, &frame.method)))
            }
            other => hash(other),
        }
    }
}

fn hash(value: impl Hash) -> u32 {
    let hash = FxBuildHasher.hash_one(value);
    (hash ^ hash >> 32) as u32
}
