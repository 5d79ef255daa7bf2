use std::cmp::Reverse;

use heap::parallel::each_chunk;
use heap::{Class, Contexts, Heap, ObjectId, Result, Turn};
use java::Java;
use rustc_hash::FxHashMap;

use super::{Kind, Saving};
use crate::scene::Scene;

/// For each strongly held object, the nearest named reference on its path from a root.
pub struct Owners<'a> {
    pub heap: &'a Heap,
    pub scene: &'a Scene<'a>,
    contexts: Contexts,
}

impl<'a> Owners<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Result<Self> {
        let (heap, paths) = (scene.heap, scene.heap.paths());
        let nearest_only = |parent, object| match scene.links.turn(parent, object) {
            Turn::Enter(key) => Turn::RestartWith(key),
            other => other,
        };
        let contexts =
            Contexts::of(heap.count(), paths.reached(), |_| 0, |at| paths.parent(at).object(), nearest_only)?;
        Ok(Self { heap, scene, contexts })
    }

    /// Visits the strongly held instances of the classes that pass `test`, on all cores.
    pub fn visit<S: Default + Send>(
        &self,
        test: impl Fn(&Class) -> bool,
        work: impl Fn(&mut S, &mut Java<'_>, ObjectId) + Sync,
    ) -> Result<Vec<S>> {
        let heap = self.heap;
        let chosen: Vec<bool> = heap.classes().iter().map(|(_, class)| test(class)).collect();
        let workers = each_chunk(
            heap.count(),
            || (S::default(), Java::new(heap)),
            |(state, java), range| {
                let Ok(java) = java else { return };
                let held = heap.paths().reached().iter_in(range);
                held.filter(|object| chosen[heap.class_id(*object).index()])
                    .for_each(|object| work(state, java, object));
            },
        );
        workers.into_iter().map(|(state, java)| Ok(java?.reader.finish().map(|()| state)?)).collect()
    }

    pub fn parent(&self, object: ObjectId) -> Option<ObjectId> {
        self.heap.paths().parent(object).object()
    }

    fn link_to(&self, object: ObjectId) -> Option<u32> {
        let context = self.contexts.context_of(object).filter(|context| *context != 0)?;
        Some(self.contexts.all[context as usize].key)
    }
}

#[derive(Clone, Copy)]
struct Account {
    objects: u64,
    bytes: u64,
    worst: (u64, Reverse<ObjectId>),
}

/// Savings by kind and holder.
#[derive(Default)]
pub struct Ledger(FxHashMap<(Kind, Option<u32>), Account>);

impl Ledger {
    pub fn charge(&mut self, owners: &Owners<'_>, kind: Kind, object: ObjectId, bytes: u64) {
        if bytes > 0 {
            self.book((kind, owners.link_to(object)), Account { objects: 1, bytes, worst: (bytes, Reverse(object)) });
        }
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, account)| self.book(key, account));
    }

    pub fn into_savings(self, owners: &Owners<'_>) -> Vec<Saving> {
        let saving = |((kind, link), account): ((Kind, Option<u32>), Account)| Saving {
            kind,
            holder: link.map_or("the JVM", |key| &owners.scene.links.get(key).name).to_owned(),
            objects: account.objects,
            bytes: account.bytes,
            example: owners.heap.address(account.worst.1.0).to_string(),
        };
        let mut savings: Vec<Saving> = self.0.into_iter().map(saving).collect();
        savings.sort_by(|a, b| (b.bytes, a.kind, &a.holder, &a.example).cmp(&(a.bytes, b.kind, &b.holder, &b.example)));
        savings
    }

    fn book(&mut self, key: (Kind, Option<u32>), new: Account) {
        let account = self.0.entry(key).or_insert(Account { objects: 0, bytes: 0, worst: new.worst });
        account.objects += new.objects;
        account.bytes += new.bytes;
        account.worst = account.worst.max(new.worst);
    }
}

impl FromIterator<Self> for Ledger {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.add(part));
        all
    }
}
