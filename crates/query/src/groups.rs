use heap::{Column, ObjectId};

/// Objects sorted by a key: the index behind a lookup by class, dominator or target.
pub struct Groups {
    starts: Column<u64>,
    members: Column<ObjectId>,
}

impl Groups {
    /// `pairs` gives each member with its key, which is below `keys`. It is called twice.
    pub fn new<I: Iterator<Item = (usize, ObjectId)>>(keys: usize, pairs: impl Fn() -> I) -> heap::Result<Self> {
        // Counts stand two places late, so that filling the groups leaves each start in its own place.
        let mut starts = Column::<u64>::zeroed(keys + 2)?;
        let places = &mut *starts;
        pairs().for_each(|(key, _)| places[key + 2] += 1);
        (1..keys + 2).for_each(|at| places[at] += places[at - 1]);
        let mut members = Column::zeroed(places[keys + 1] as usize)?;
        let slots = &mut *members;
        pairs().for_each(|(key, member)| {
            slots[places[key + 1] as usize] = member;
            places[key + 1] += 1;
        });
        Ok(Self { starts, members })
    }

    /// In the order in which they were given.
    pub fn of(&self, key: usize) -> &[ObjectId] {
        &self.members[self.starts[key] as usize..self.starts[key + 1] as usize]
    }

    pub fn all(&self) -> &[ObjectId] {
        &self.members
    }
}
