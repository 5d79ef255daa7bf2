//! The findings that a Bazel server's dump can give.

use finding::{Area, Bytes, Confidence, Finding, Frees, Holder, counted};
use heap::{Cuts, ObjectId, Result, Strength};

use super::attribution::Attribution;
use super::in_flight::InFlight;
use super::layout::Function;
use super::owners::Owners;
use super::weights::{self, Weight};
use crate::holders;
use crate::scene::Scene;

pub struct Server<'a> {
    scene: &'a Scene<'a>,
    owners: &'a Owners,
    attribution: &'a Attribution,
    /// The heaviest comes first.
    pub weights: Vec<Weight>,
    pub heap_bytes: u64,
}

impl<'a> Server<'a> {
    pub fn new(scene: &'a Scene<'a>, owners: &'a Owners, attribution: &'a Attribution) -> Self {
        let heap_bytes = scene.heap.totals().with(Strength::Strong).bytes.max(1);
        Self {
            scene,
            owners,
            attribution,
            weights: weights::by_implementation(owners, &attribution.shares),
            heap_bytes,
        }
    }

    pub fn share(&self, bytes: u64) -> f64 {
        bytes as f64 / self.heap_bytes as f64
    }

    pub fn analysed_share(&self) -> f64 {
        self.share(self.weights.iter().map(|weight| weight.bytes).sum())
    }

    pub fn function(&self, weight: Weight) -> Option<&'a Function> {
        self.owners.implementations[weight.implementation].function.as_ref()
    }

    /// An implementation whose results are large.
    pub fn hoarder(&self, function: &Function, weight: Weight, confidence: Confidence) -> Result<Finding> {
        let title = format!("Starlark function {} keeps {}", function.name, self.amount(weight.bytes));
        let mut finding = Finding::new("starlark-memory", title, confidence, Some(Area::Heap));
        let shares = &self.attribution.shares;
        let breakdown = weights::break_down(&mut self.scene.java()?, self.owners, shares, weight.implementation);
        let users = self.owners.implementations[weight.implementation].users.join(", ");
        let (targets, each) = (counted(weight.targets, "target"), Bytes(weight.bytes / weight.targets.max(1)));
        let description = format!("{} ({users}): {targets}, {each} on average", function.place);
        finding.holders.push(self.holder(function, description, breakdown.example)?);
        finding.frees = Some(self.frees(&self.cuts(weight)?)?);

        let parts = breakdown.parts.iter().take(3).filter(|(_, bytes)| bytes * 10 >= weight.bytes);
        finding.details.extend(parts.map(|(part, bytes)| format!("{} is in {part}", Bytes(*bytes))));
        finding.details.extend(listed("Heaviest targets:", breakdown.targets.into_iter()));
        let lighter = self.weights.iter().filter(|other| other.bytes < weight.bytes);
        finding.details.extend(listed("Next come", lighter.map(|other| self.entry(*other))));
        Ok(finding)
    }

    /// A call that was still running, with much in hand.
    pub fn running(&self, function: &Function, call: &InFlight) -> Result<Finding> {
        let heap = self.scene.heap;
        let title = format!("One call of Starlark function {} holds {}", function.name, self.amount(call.bytes));
        let mut finding = Finding::new("starlark-call", title, Confidence::Likely, Some(Area::Heap));
        let own =
            heap.targets(call.thread).iter().filter(|object| heap.dominator(**object).object() == Some(call.thread));
        let heaviest = own.copied().max_by_key(|object| heap.retained(*object));
        finding.holders.push(self.holder(function, function.place.clone(), heaviest.zip(heaviest))?);
        let stack: Vec<&str> = call.functions.iter().map(|function| function.name.as_str()).collect();
        finding.details.push(format!("Any call on its stack may have made the data: {}.", stack.join(" > ")));
        let mut cuts = Cuts::default();
        cuts.remove(call.thread);
        finding.frees = Some(self.frees(&cuts)?);
        Ok(finding)
    }

    /// The heap ran out and is now mostly empty, so what filled it went with the calls that were running.
    pub fn unwound(&self, limit: u64, last_straw: Option<&(ObjectId, Function)>) -> Result<Finding> {
        let (left, limit) = (Bytes(self.heap_bytes), Bytes(limit));
        let title =
            format!("Work in progress filled Bazel's heap: only {left} of {limit} was left once it had unwound");
        let mut finding = Finding::new("starlark-call", title, Confidence::Possible, Some(Area::Heap));
        if let Some((error, function)) = last_straw {
            let description = format!("{}, where the allocation failed", function.place);
            finding.holders.push(self.holder(function, description, Some((*error, *error)))?);
            finding.details.push("Calls on other threads may have had a part in it.".to_owned());
        }
        Ok(finding)
    }

    pub fn diffuse(&self) -> Finding {
        let title = "No Starlark function stands out";
        let mut finding = Finding::new("diffuse-memory", title, Confidence::Likely, Some(Area::Heap));
        let targets = counted(self.owners.all.len() as u64, "analysed target");
        let kinds = counted(self.weights.len() as u64, "implementation");
        finding.details.push(format!("{targets} of {kinds} hold {:.0}% of the heap.", 100.0 * self.analysed_share()));
        finding.details.extend(listed("The heaviest are", self.weights.iter().map(|weight| self.entry(*weight))));
        finding
    }

    fn amount(&self, bytes: u64) -> String {
        format!("{}, {:.0}% of Bazel's heap", Bytes(bytes), 100.0 * self.share(bytes))
    }

    fn entry(&self, weight: Weight) -> (String, u64) {
        let built_in = || format!("built-in {}", self.owners.implementations[weight.implementation].users.concat());
        (self.function(weight).map_or_else(built_in, |function| function.name.clone()), weight.bytes)
    }

    /// Had the function not made its data, no dependent would hold it either. What a cut object dominates goes too.
    fn cuts(&self, weight: Weight) -> Result<Cuts> {
        let heap = self.scene.heap;
        let own = self.attribution.objects_of(weight.implementation)?;
        let is_outermost = |object: ObjectId| heap.dominator(object).object().is_none_or(|above| !own.contains(above));
        let mut cuts = Cuts::default();
        own.filter(is_outermost)?.iter().for_each(|object| cuts.remove(object));
        Ok(cuts)
    }

    fn frees(&self, cuts: &Cuts) -> Result<Frees> {
        let heap = self.scene.heap;
        holders::frees(self.scene, &heap.freed(&heap.paths_without(cuts)?)?)
    }

    /// `example` is an object that it holds, and the one on the way there that it made.
    fn holder(
        &self,
        function: &Function,
        description: String,
        example: Option<(ObjectId, ObjectId)>,
    ) -> Result<Holder> {
        let (mut java, paths) = (self.scene.java()?, self.scene.heap.paths());
        // The shortest path to shared data may run through a dependent.
        let end = |object, made| if paths.upward(object).any(|above| above == made) { object } else { made };
        let path = example.map(|(object, made)| holders::steps(&mut java, paths, end(object, made), made));
        Ok(Holder {
            name: format!("starlark {}", function.name),
            path: path.unwrap_or_default(),
            remedy: None,
            description,
        })
    }
}

fn listed(lead: &str, amounts: impl Iterator<Item = (String, u64)>) -> Option<String> {
    let entries: Vec<String> = amounts.take(3).map(|(name, bytes)| format!("{name} ({})", Bytes(bytes))).collect();
    (!entries.is_empty()).then(|| format!("{lead} {}.", entries.join(", ")))
}
