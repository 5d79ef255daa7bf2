//! Groups class loaders that are copies of one another.

use std::collections::BTreeMap;

use finding::CohortCount;
use heap::{ObjectId, Result};
use java::{LoaderIdentity, without_numbers};

use crate::scene::Scene;

pub const LOADERS: &str = "class-loaders";

/// Loaders of one class that have nothing else in common form a cohort from this many.
const LEAST_UNLIKE: usize = 8;

pub struct Cohort {
    /// The loaders' class.
    pub class: String,
    /// Their context, jars or first class, with `*` for numbers. Empty if they differ in all of these.
    pub likeness: String,
    pub loaders: Vec<(ObjectId, LoaderIdentity)>,
}

/// All loaders that have defined a class, whatever holds them.
pub struct Cohorts(pub Vec<Cohort>);

impl Cohorts {
    pub fn gather(scene: &Scene<'_>) -> Result<Self> {
        let (heap, mut java) = (scene.heap, scene.java()?);
        let mut loaders: Vec<ObjectId> = scene.classes_by_loader.keys().copied().collect();
        loaders.sort_unstable();
        let mut groups: BTreeMap<&str, BTreeMap<String, Vec<_>>> = BTreeMap::new();
        for loader in loaders {
            let identity = java.loader_identity(loader, scene.classes_of(loader));
            let first_class = || {
                scene
                    .classes_of(loader)
                    .iter()
                    .map(|class| heap.classes()[*class].name.as_str())
                    .min()
                    .map(str::to_owned)
            };
            let jars = (!identity.jars.is_empty()).then(|| format!("{} of {}", identity.jars[0], identity.jars.len()));
            let likeness = identity.context.clone().or(jars).or_else(first_class).unwrap_or_default();
            groups
                .entry(&heap.class(loader).name)
                .or_default()
                .entry(without_numbers(&likeness))
                .or_default()
                .push((loader, identity));
        }

        let mut cohorts = Vec::new();
        for (class, mut alike) in groups {
            if alike.values().filter(|loaders| loaders.len() == 1).count() >= LEAST_UNLIKE {
                let unlike =
                    alike.extract_if(.., |_, loaders| loaders.len() == 1).flat_map(|(_, loaders)| loaders).collect();
                alike.insert(String::new(), unlike);
            }
            cohorts.extend(alike.into_iter().map(|(likeness, loaders)| Cohort {
                class: class.to_owned(),
                likeness,
                loaders,
            }));
        }
        Ok(Self(cohorts))
    }

    /// The strongly held members of each cohort, and under the bare class name those of all its cohorts.
    pub fn counts(&self, scene: &Scene<'_>) -> Vec<CohortCount> {
        let mut counts: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        for cohort in &self.0 {
            let names = [Some(cohort.class.clone()), (!cohort.likeness.is_empty()).then(|| cohort.name())];
            for name in names.into_iter().flatten() {
                let (members, classes) = counts.entry(name).or_default();
                *members += cohort.held(scene).count() as u64;
                *classes += cohort.held(scene).map(|(loader, _)| scene.classes_of(*loader).len() as u64).sum::<u64>();
            }
        }
        let count = |(name, (members, weight))| CohortCount { kind: LOADERS.to_owned(), name, members, weight };
        counts.into_iter().map(count).filter(|count| count.members > 0).collect()
    }
}

impl Cohort {
    pub fn name(&self) -> String {
        if self.likeness.is_empty() { self.class.clone() } else { format!("{} for {}", self.class, self.likeness) }
    }

    pub fn held(&self, scene: &Scene<'_>) -> impl Iterator<Item = &(ObjectId, LoaderIdentity)> {
        self.loaders.iter().filter(|(loader, _)| scene.is_held(*loader))
    }

    /// `60 copies of the loader for codegen.jar`, or `300 InnerLoader for scripts such as Job7`.
    pub fn phrase(&self, count: u64) -> String {
        let purposes: Vec<Option<String>> =
            self.loaders.iter().take(50).map(|(_, identity)| identity.purpose()).collect();
        let number = finding::Count(count);
        match purposes.first() {
            Some(Some(purpose)) if count == 1 => format!("the loader for {purpose}"),
            Some(Some(purpose)) if purposes.iter().all(|other| other == &purposes[0]) => {
                format!("{number} copies of the loader for {purpose}")
            }
            Some(Some(purpose)) => format!("{number} class loaders, such as the one for {purpose}"),
            _ => format!("{number} {}", java::simple_name(&self.class)),
        }
    }

    /// The JDK makes one of these for each method that is often called by reflection.
    pub fn is_for_reflection(&self) -> bool {
        self.class.ends_with("reflect.DelegatingClassLoader")
    }
}
