//! Paths to what only soft, weak, finalizer and phantom references reach.

use super::Paths;
use crate::graph::Graph;
use crate::store::{Column, Pile};
use crate::{ObjectId, Parent, Result, Strength};

impl Paths {
    pub(crate) fn through_referents(&self, graph: &Graph) -> Result<Self> {
        let mut paths = Self { reached: self.reached.either(&self.reached)?, parents: Column::zeroed(graph.count())? };
        paths.parents.copy_from_slice(&self.parents);
        for weakest in [Strength::Soft, Strength::Weak, Strength::Finalizer, Strength::Phantom] {
            let may_pass = |source: ObjectId| graph.shape(source).referent.is_some_and(|strength| strength >= weakest);
            let mut queue = Pile::with_bound(graph.count())?;
            for pair in graph.referents.iter().filter(|pair| may_pass(pair.source)) {
                if paths.reached.contains(pair.source) {
                    paths.reach(pair.source, pair.target, &mut queue)?;
                }
            }
            let mut done = 0;
            while let Some(&source) = queue.get(done) {
                let referent = may_pass(source).then(|| graph.referent(source)).flatten();
                for target in graph.edges(source).iter().copied().chain(graph.shape(source).class_edge).chain(referent)
                {
                    paths.reach(source, target, &mut queue)?;
                }
                done += 1;
            }
        }
        Ok(paths)
    }

    fn reach(&mut self, source: ObjectId, target: ObjectId, queue: &mut Pile<ObjectId>) -> Result<()> {
        if !self.reached.insert(target) {
            return Ok(());
        }
        self.parents[target.index()] = Parent::Object(source).pack();
        queue.push(target)
    }
}
