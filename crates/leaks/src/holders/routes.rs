//! The paths to a set of objects, merged by the links on them.

use std::cmp::Reverse;

use heap::{Bits, Context, ContextId, Contexts, Heap, ObjectId, Paths, Result, Turn};

use super::links::{Link, LinkKind, Links};

/// Up to this many owners are shards of one store rather than elements, if each holds far more than there are owners.
const MOST_SHARDS: u64 = 16;
const OBJECTS_PER_SHARD_AND_OWNER: u64 = 20;

pub struct Routes<'a> {
    pub links: &'a Links<'a>,
    pub contexts: Contexts,
    /// The heaviest first, and equals by name.
    children: Vec<Vec<ContextId>>,
}

/// One link, in the contexts where it holds suspects.
#[derive(Clone, Debug)]
pub struct Pick {
    pub key: u32,
    pub contexts: Vec<ContextId>,
}

impl<'a> Routes<'a> {
    pub fn new(
        heap: &Heap,
        links: &'a Links<'a>,
        paths: &Paths,
        members: &Bits,
        weight: impl Fn(ObjectId) -> u64 + Sync,
        turn: impl Fn(Option<ObjectId>, ObjectId) -> Turn + Sync,
    ) -> Result<Self> {
        let contexts = Contexts::of(heap.count(), members, weight, |object| paths.parent(object).object(), turn)?;
        let mut children = vec![Vec::new(); contexts.all.len()];
        for (id, context) in (0..).zip(&contexts.all).skip(1) {
            children[context.parent as usize].push(id);
        }
        for siblings in &mut children {
            siblings.sort_unstable_by_key(|id: &ContextId| {
                let context = &contexts.all[*id as usize];
                (Reverse(context.weight), &links.get(context.key).name, context.key)
            });
        }
        Ok(Self { links, contexts, children })
    }

    pub fn get(&self, id: ContextId) -> &Context {
        &self.contexts.all[id as usize]
    }

    pub fn link(&self, id: ContextId) -> &'a Link {
        self.links.get(self.get(id).key)
    }

    pub fn children(&self, id: ContextId) -> &[ContextId] {
        &self.children[id as usize]
    }

    /// The context, then those above it, without the empty one.
    pub fn upward(&self, id: ContextId) -> impl Iterator<Item = ContextId> {
        std::iter::successors(Some(id), |id| Some(self.get(*id).parent)).take_while(|id| *id != 0)
    }

    /// Whether the set has yet to fan out at this link, so that it is a nearer holder than the one above.
    pub fn is_narrow(&self, id: ContextId) -> bool {
        let (context, kind) = (self.get(id), self.link(id).kind);
        if context.parent == 0 || kind == LinkKind::ThreadLocal || kind.is_frame() {
            return true;
        }
        let (owners, owners_above) = (context.entries, self.get(context.parent).entries);
        match self.link(context.parent).kind {
            LinkKind::ThreadLocal => false,
            LinkKind::Thread | LinkKind::Frame | LinkKind::LastingFrame if owners <= owners_above => true,
            _ if owners <= owners_above => owners == 1 || context.members >= 2 * owners,
            _ => owners <= MOST_SHARDS && context.members >= OBJECTS_PER_SHARD_AND_OWNER * owners * owners,
        }
    }

    /// Follows the heaviest route down to where the set fans out.
    pub fn main_holder(&self) -> Option<ContextId> {
        let mut at = *self.children(0).first()?;
        loop {
            let narrow = || self.children(at).iter().copied().filter(|child| self.is_narrow(*child));
            match narrow().next() {
                Some(heaviest)
                    if 2 * narrow().map(|child| self.get(child).weight).sum::<u64>() >= self.get(at).weight =>
                {
                    at = heaviest
                }
                _ => return Some(at),
            }
        }
    }

    /// The objects that the picked link leads to.
    pub fn entered(&self, pick: &Pick) -> Result<Vec<ObjectId>> {
        let mut is_picked = vec![false; self.contexts.all.len()];
        pick.contexts.iter().for_each(|id| is_picked[*id as usize] = true);
        Ok(self.contexts.objects_opening(&is_picked)?.iter().collect())
    }

    pub fn pick(&self, id: ContextId) -> Pick {
        Pick { key: self.get(id).key, contexts: vec![id] }
    }

    /// By context, whether it is picked or lies below one that is, but not below one that is `excluded`.
    pub fn below(&self, pick: &Pick, excluded: &[ContextId]) -> Vec<bool> {
        let mut is_below = vec![false; self.contexts.all.len()];
        let mut pending = pick.contexts.clone();
        while let Some(id) = pending.pop() {
            is_below[id as usize] = true;
            pending.extend(self.children(id).iter().filter(|child| !excluded.contains(child)));
        }
        is_below
    }
}
