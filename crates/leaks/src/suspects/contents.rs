//! Plain memory: the contents of whatever holds much of the heap, or has gained much.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use finding::{Area, Bytes, Count, HolderCount};
use heap::{Bits, ContextId, Heap, Result, Tally, Turn};
use java::{Role, is_jdk_class, simple_name};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Case, Inquiry, Lead, Nature};
use crate::holders::{self, LinkKind, Members, Pick, Routes, SuspectSet};
use crate::scene::Scene;
use crate::series::{self, Earlier};

/// The kind of a finding about a static that each of many copies of a class has.
pub const PER_LOADER: &str = "static-per-loader";

const MOST_CANDIDATES: usize = 3;
/// In one dump, a holder is worth a look from this share of the heap, and from this size.
const LEAST_PERCENT: u64 = 4;
const LEAST_BYTES: u64 = 512 << 10;
/// At an `OutOfMemoryError`, a piece of work that holds this share of the heap is the cause.
const SPIKE_SHARE: f64 = 0.25;

const MOST_LOPSIDED_OWNERS: u64 = 100_000;
const HEAVY_OWNERS: usize = 16;

pub struct Contents<'a> {
    heap: &'a Heap,
    routes: Routes<'a>,
    by_name: FxHashMap<&'a str, HolderCount>,
}

struct Candidate {
    pick: Pick,
    /// The contexts below that are candidates of their own.
    excluded: Vec<ContextId>,
    /// Its bytes, or the bytes that it gained.
    amount: u64,
}

impl<'a> Contents<'a> {
    /// Gives each of the strongly held `objects` to the links on its path.
    pub fn gather(scene: &'a Scene<'a>, objects: &Bits) -> Result<Self> {
        let (heap, links) = (scene.heap, &scene.links);
        let turn =
            |parent, object| if heap.as_class(object).is_some() { Turn::Restart } else { links.turn(parent, object) };
        let routes = Routes::new(heap, links, heap.paths(), objects, |object| heap.shallow(object), turn)?;
        let mut by_name: FxHashMap<&str, HolderCount> = FxHashMap::default();
        for context in &routes.contexts.all[1..] {
            let count = by_name.entry(&links.get(context.key).name).or_default();
            count.owners += context.entries;
            count.objects += context.members;
            count.bytes += context.weight;
        }
        Ok(Self { heap, routes, by_name })
    }

    pub fn counts(&self) -> Vec<HolderCount> {
        let mut counts: Vec<_> = self.by_name.iter().collect();
        counts.sort_unstable_by_key(|(name, count)| (Reverse(count.bytes), **name));
        counts.into_iter().map(|(name, count)| HolderCount { name: (*name).to_owned(), ..count.clone() }).collect()
    }

    pub(super) fn inquire(&self, case: Case<'_>) -> Result<Inquiry> {
        let total = case.strong_bytes();
        let least_size = (total / 100 * LEAST_PERCENT).max(LEAST_BYTES.min(total / 2));
        let large = self.candidates(least_size, None);
        let Some(earlier) = case.earlier else {
            let leads = large.par_iter().map(|candidate| self.lead(case, candidate)).collect::<Result<_>>()?;
            return Ok(Inquiry { leads, cleared: Vec::new() });
        };
        let mut grown = self.candidates(earlier.heap_threshold(), Some(earlier));
        grown.retain(|candidate| candidate.amount / 2 <= earlier.added_by_classes());
        let leads: Vec<Lead> = grown.par_iter().map(|candidate| self.lead(case, candidate)).collect::<Result<_>>()?;
        let cleared = large.iter().filter_map(|candidate| self.clear(case, earlier, candidate)).collect();
        Ok(Inquiry { leads, cleared })
    }

    /// Walks down from the roots while few owners hold much, and stops where the memory fans out.
    fn candidates(&self, threshold: u64, earlier: Option<&Earlier<'_>>) -> Vec<Candidate> {
        let routes = &self.routes;
        let mut by_key: BTreeMap<u32, Candidate> = BTreeMap::new();
        let is_heavy = |id: &ContextId| routes.get(*id).weight >= threshold;
        let mut pending: Vec<ContextId> = routes.children(0).iter().copied().filter(is_heavy).collect();
        while let Some(id) = pending.pop() {
            // What a piece of work has built up is one thing, whatever fields it is in.
            let is_work = earlier.is_none() && routes.link(id).kind == LinkKind::Frame;
            let children = routes.children(id).iter().copied();
            let nearer: Vec<ContextId> =
                children.filter(|child| !is_work && is_heavy(child) && self.is_narrow(*child, earlier)).collect();
            let own =
                self.amount(id, earlier).saturating_sub(nearer.iter().map(|child| self.amount(*child, earlier)).sum());
            if own >= threshold && (nearer.is_empty() || !self.is_scattered(id, earlier)) {
                let key = routes.get(id).key;
                let new = || Candidate { pick: Pick { key, contexts: Vec::new() }, excluded: Vec::new(), amount: 0 };
                let candidate = by_key.entry(key).or_insert_with(new);
                candidate.pick.contexts.push(id);
                candidate.excluded.extend(&nearer);
                candidate.amount = if earlier.is_some() { candidate.amount.max(own) } else { candidate.amount + own };
            }
            pending.extend(nearer);
        }
        let mut candidates: Vec<Candidate> = by_key.into_values().collect();
        candidates.sort_by_key(|candidate| Reverse(candidate.amount));
        candidates.truncate(MOST_CANDIDATES);
        candidates
    }

    /// Whether nearly all that a link holds is in fields further down, so that the link is only their owner.
    fn is_scattered(&self, id: ContextId, earlier: Option<&Earlier<'_>>) -> bool {
        let narrow = self.routes.children(id).iter().filter(|child| self.is_narrow(**child, earlier));
        narrow.map(|child| self.routes.get(*child).weight).sum::<u64>() > self.routes.get(id).weight / 100 * 99
    }

    fn amount(&self, id: ContextId, earlier: Option<&Earlier<'_>>) -> u64 {
        let (name, weight) = (self.routes.link(id).name.as_str(), self.routes.get(id).weight);
        match earlier.map(|earlier| earlier.holder_growth(name, self.by_name[name].bytes)) {
            None => weight,
            Some(growth) if growth.has_levelled_off => 0,
            Some(growth) => growth.since_first.min(weight),
        }
    }

    /// Two dumps settle what one must guess: whether the owners multiplied, or each of them grew.
    fn is_narrow(&self, id: ContextId, earlier: Option<&Earlier<'_>>) -> bool {
        let (routes, link) = (&self.routes, self.routes.link(id));
        let is_thread_local = routes.link(routes.get(id).parent.max(1)).kind == LinkKind::ThreadLocal;
        match earlier.and_then(|earlier| series::holder(earlier.first, &link.name)) {
            Some(before) if link.kind == LinkKind::Field && !is_thread_local => {
                let (now, is_few) = (&self.by_name[link.name.as_str()], routes.is_narrow(id));
                let has_steady_owners = now.owners <= before.owners + before.owners / 10;
                (has_steady_owners && (is_few || now.bytes > before.bytes)) || (is_few && routes.get(id).entries == 1)
            }
            _ => routes.is_narrow(id) || earlier.is_none() && self.is_lopsided(id),
        }
    }

    /// Whether a few of a field's many owners hold nearly all, as the outbox of one stalled connection does.
    fn is_lopsided(&self, id: ContextId) -> bool {
        let (routes, context) = (&self.routes, self.routes.get(id));
        let is_worth_a_pass = routes.link(id).kind == LinkKind::Field
            && routes.link(context.parent).kind != LinkKind::ThreadLocal
            && context.entries <= MOST_LOPSIDED_OWNERS
            && context.weight >= routes.get(context.parent).weight / 2;
        let Some(Ok(entered)) = is_worth_a_pass.then(|| routes.entered(&routes.pick(id))) else { return false };
        let mut sizes: Vec<u64> = entered.iter().map(|held| self.heap.retained(*held)).collect();
        sizes.sort_unstable_by_key(|size| Reverse(*size));
        sizes.iter().take((sizes.len() / 5).min(HEAVY_OWNERS)).sum::<u64>() >= context.weight / 10 * 9
    }

    fn lead(&self, case: Case<'_>, candidate: &Candidate) -> Result<Lead> {
        let (scene, routes, pick) = (case.scene, &self.routes, &candidate.pick);
        let is_member = routes.below(pick, &candidate.excluded);
        let members = routes.contexts.objects_in(&is_member)?;
        let (bytes, total, what) = describe(scene, &scene.heap.tally(&members)?);
        let held =
            holders::find(scene, &SuspectSet { members: &members, total, kind: Members::Contents { routes, pick } })?;

        let link = routes.links.get(pick.key);
        let owners: u64 = pick.contexts.iter().map(|id| routes.get(*id).entries).sum();
        let is_spike = case.earlier.is_none() && link.kind.is_frame() && held.holders.len() == 1;
        let kind = match link.kind {
            _ if is_spike => "spike",
            LinkKind::Static if owners > 2 => PER_LOADER,
            _ => "heap",
        };
        let share = case.share_of_heap(bytes);
        let title = format!(
            "{} in {what}, {:.0}% of the heap{}",
            Bytes(bytes),
            share * 100.0,
            case.more_than_before(Bytes(candidate.amount))
        );
        let score = case
            .earlier
            .map_or(share, |earlier| candidate.amount as f64 / earlier.added_by_classes().max(candidate.amount) as f64);
        // What many others hold too is in use.
        let score = if held.is_complete || case.earlier.is_some() || share >= 0.5 { score } else { score / 10.0 };
        let mut lead = case.lead(kind, title, Area::Heap, score);
        if is_spike && case.ran_out_of(Area::Heap) && share >= self.least_spike_share(case, pick) {
            (lead.nature, lead.score) = (Nature::Spike, 2.0 + share);
        }
        lead.held(scene, held)
    }

    /// Work on another thread than the one that failed must hold more to be blamed.
    fn least_spike_share(&self, case: Case<'_>, pick: &Pick) -> f64 {
        let thread = case.failure.and_then(|failure| self.routes.contexts.context_of(failure.thread));
        let is_failing = pick.contexts.iter().any(|id| Some(self.routes.get(*id).parent) == thread);
        if is_failing { SPIKE_SHARE } else { 2.0 * SPIKE_SHARE }
    }

    fn clear(&self, case: Case<'_>, earlier: &Earlier<'_>, candidate: &Candidate) -> Option<String> {
        let name = self.routes.links.get(candidate.pick.key).name.as_str();
        let bytes = self.by_name[name].bytes;
        let growth = earlier.holder_growth(name, bytes);
        let course = match growth.since_first {
            gained if gained <= bytes / 100 => "did not grow".to_owned(),
            gained if gained < earlier.heap_threshold() => format!("grew by only {}", Bytes(gained)),
            _ if growth.has_levelled_off => "has stopped growing".to_owned(),
            _ => return None,
        };
        let share = case.share_of_heap(bytes) * 100.0;
        (share >= 10.0).then(|| format!("{name} holds {} ({share:.0}% of the heap) and {course}.", Bytes(bytes)))
    }
}

/// The members' size, their weight as suspects, and what they are: `6,000 Dashboard$Panel and their int[]`.
fn describe(scene: &Scene<'_>, by_class: &[Tally]) -> (u64, u64, String) {
    let mut by_name: BTreeMap<&str, (Tally, Role)> = BTreeMap::new();
    for ((id, class), &tally) in scene.heap.classes().iter().zip(by_class) {
        if tally.objects > 0 {
            by_name.entry(&class.name).or_insert((Tally::default(), scene.links.roles.of_instances(id))).0.add(tally);
        }
    }
    let all: Tally = by_name.values().map(|(tally, _)| *tally).sum();
    let is_own = |name: &str, tally: &Tally, role: Role| {
        role == Role::Ordinary && !is_jdk_class(name) && !name.ends_with("[]") && tally.objects * 100 >= all.objects
    };
    let largest = by_name.iter().max_by_key(|(_, (tally, role))| (!matches!(role, Role::Node), tally.bytes));
    let own = by_name
        .iter()
        .filter(|(name, (tally, role))| is_own(name, tally, *role))
        .max_by_key(|(_, (tally, _))| tally.bytes);
    let counted = |name: &str, tally: &Tally| format!("{} {}", Count(tally.objects), simple_name(name));
    let what = match (own, largest) {
        (Some((own, (tally, _))), Some((largest, _))) if own != largest => {
            format!("{} with {}", counted(own, tally), simple_name(largest))
        }
        (_, Some((largest, (tally, _)))) => counted(largest, tally),
        (_, None) => "nothing".to_owned(),
    };
    (all.bytes, by_name.values().map(|(tally, role)| holders::content_weight(*role, *tally)).sum(), what)
}
