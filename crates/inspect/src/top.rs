use std::cmp::Reverse;

use heap::ObjectId;

/// The part of a list that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub skip: usize,
    pub size: usize,
}

impl Page {
    pub fn first(size: usize) -> Self {
        Self { skip: 0, size }
    }

    pub fn end(self) -> usize {
        self.skip.saturating_add(self.size)
    }

    pub fn of<T>(self, list: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        list.into_iter().skip(self.skip).take(self.size)
    }
}

/// Keeps the objects with the highest scores; among equals, those at the lowest addresses.
#[derive(Clone)]
pub(crate) struct Top {
    most: usize,
    kept: Vec<(Reverse<u64>, ObjectId)>,
    /// The worst that was kept when the list was last cut.
    bar: Option<(Reverse<u64>, ObjectId)>,
    pub offered: u64,
    pub total_score: u64,
}

impl Top {
    pub fn new(most: usize) -> Self {
        Self { most, kept: Vec::new(), bar: None, offered: 0, total_score: 0 }
    }

    #[inline]
    pub fn offer(&mut self, score: u64, object: ObjectId) {
        self.offered += 1;
        self.total_score = self.total_score.saturating_add(score);
        let entry = (Reverse(score), object);
        if self.bar.is_none_or(|bar| entry < bar) {
            self.kept.push(entry);
            if self.kept.len() / 2 > self.most.max(256) {
                self.bar = Some(*self.kept.select_nth_unstable(self.most).1);
                self.kept.truncate(self.most);
            }
        }
    }

    pub fn merged(most: usize, parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::new(most), |mut all, part| {
            all.kept.extend(part.kept);
            all.offered += part.offered;
            all.total_score = all.total_score.saturating_add(part.total_score);
            all
        })
    }

    /// The best comes first.
    pub fn objects(mut self) -> Vec<ObjectId> {
        self.kept.sort_unstable();
        self.kept.into_iter().take(self.most).map(|(_, object)| object).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_full_sort_however_the_work_is_split() {
        let score = |index: usize| (index * 7919 % 1000) as u64;
        let mut parts = [Top::new(30), Top::new(30)];
        (0..10_000).for_each(|index| parts[index % 3 / 2].offer(score(index), ObjectId::from_index(index)));
        let mut sorted: Vec<usize> = (0..10_000).collect();
        sorted.sort_by_key(|index| Reverse(score(*index)));
        let found: Vec<usize> = Top::merged(30, parts).objects().into_iter().map(ObjectId::index).collect();
        assert_eq!(found, sorted[..30]);
    }
}
