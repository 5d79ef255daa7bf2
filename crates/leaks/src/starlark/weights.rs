//! Sums the attributed bytes by implementation, and names where those of one lie.

use std::cmp::Reverse;
use std::hash::Hash;

use heap::ObjectId;
use java::Java;
use rustc_hash::FxHashMap;

use super::attribution::Share;
use super::layout;
use super::owners::Owners;

/// Naming a share reads the dump, so only the largest are named.
const NAMED_SHARES: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Weight {
    pub implementation: usize,
    pub targets: u64,
    pub bytes: u64,
}

/// The heaviest comes first.
pub fn by_implementation(owners: &Owners, shares: &[Share]) -> Vec<Weight> {
    let empty = |implementation| Weight { implementation, targets: 0, bytes: 0 };
    let mut weights: Vec<Weight> = (0..owners.implementations.len()).map(empty).collect();
    owners.all.iter().for_each(|owner| weights[owner.implementation].targets += 1);
    shares.iter().for_each(|share| weights[owners.all[share.owner].implementation].bytes += share.bytes);
    weights.sort_by_key(|weight| Reverse(weight.bytes));
    weights
}

/// Where the bytes of one implementation lie. Each list has its heaviest first.
pub struct Breakdown {
    /// Providers and kinds of action.
    pub parts: Vec<(String, u64)>,
    pub targets: Vec<(String, u64)>,
    /// An object in the heaviest share, and the value that owns it.
    pub example: Option<(ObjectId, ObjectId)>,
}

pub fn break_down(java: &mut Java<'_>, owners: &Owners, shares: &[Share], implementation: usize) -> Breakdown {
    let mut own: Vec<&Share> =
        shares.iter().filter(|share| owners.all[share.owner].implementation == implementation).collect();
    own.sort_by_key(|share| Reverse(share.bytes));
    let parts = own.iter().take(NAMED_SHARES).filter_map(|share| Some((layout::part(java, share.part?), share.bytes)));
    let parts = summed(parts);
    let labelled = own.iter().filter_map(|share| Some((owners.all[share.owner].label?, share.bytes)));
    let heaviest = summed(labelled).into_iter().take(3);
    Breakdown {
        parts,
        targets: heaviest.filter_map(|(label, bytes)| Some((layout::label(java, label)?, bytes))).collect(),
        example: own.first().map(|share| (share.example, owners.all[share.owner].value)),
    }
}

fn summed<K: Hash + Ord>(amounts: impl Iterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut sums: FxHashMap<K, u64> = FxHashMap::default();
    amounts.for_each(|(key, bytes)| *sums.entry(key).or_default() += bytes);
    let mut sums: Vec<(K, u64)> = sums.into_iter().collect();
    sums.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    sums
}
