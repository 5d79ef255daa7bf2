//! The configured targets and aspects of a Bazel server, each with the implementation that made it.

use heap::{Heap, ObjectId};
use java::Java;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::layout::{self, Function, alive, probe, text};

const RULE_NAME: [&str; 3] = ["ruleClassId.name", "ruleClassString", "name"];

/// A Skyframe value: what one call of an implementation left behind.
pub struct Owner {
    pub value: ObjectId,
    /// The configured target inside the value, which its dependents refer to directly.
    pub target: Option<ObjectId>,
    pub label: Option<ObjectId>,
    /// Its place in [`Owners::implementations`].
    pub implementation: usize,
}

impl Owner {
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        [self.value].into_iter().chain(self.target)
    }

    fn of(heap: &Heap, value: ObjectId) -> Self {
        let labels =
            ["configuredTarget.actionLookupKey.label", "configuredTarget.label", "key.baseConfiguredTargetKey.label"];
        // Bazel clears this field when it discards the analysis cache; the actions stay.
        let target = heap.follow(value, "configuredTarget");
        Self { value, target, label: probe(heap, value, &labels), implementation: 0 }
    }
}

pub struct Implementation {
    /// `None` for what is built into Bazel.
    pub function: Option<Function>,
    /// Such as `rule java_library` or `aspect lint`. Several rules may share one function.
    pub users: Vec<String>,
}

#[derive(Default)]
pub struct Owners {
    pub all: Vec<Owner>,
    pub implementations: Vec<Implementation>,
    /// Values whose rule or aspect could not be read.
    pub unread: usize,
    by_function: FxHashMap<Result<Function, String>, usize>,
}

impl Owners {
    pub fn find(java: &mut Java<'_>) -> Self {
        let mut owners = Self::default();
        owners.add_targets(java);
        owners.add_aspects(java);
        owners
    }

    fn add_targets(&mut self, java: &mut Java<'_>) {
        let heap = java.heap;
        let mut by_name: FxHashMap<String, Vec<ObjectId>> = FxHashMap::default();
        for class in alive(heap, layout::RULE_CLASS) {
            by_name.entry(text(java, class, &RULE_NAME).unwrap_or_default()).or_default().push(class);
        }
        // Two files may define rules of one name. Labels are interned, so a target's label leads to its own.
        let declared = |rule| Some((heap.follow(rule, "label")?, heap.follow(rule, "ruleClass")?));
        let by_label: FxHashMap<ObjectId, ObjectId> =
            alive(heap, layout::RULE).into_par_iter().filter_map(declared).collect();
        let mut known: FxHashMap<ObjectId, usize> = FxHashMap::default();
        let values = alive(heap, layout::TARGET_VALUE).into_par_iter();
        for mut owner in values.map(|value| Owner::of(heap, value)).collect::<Vec<_>>() {
            let mut named = || match by_name.get(&text(java, owner.target?, &RULE_NAME)?)?.as_slice() {
                [only] => Some(*only),
                _ => None,
            };
            let Some(class) = owner.label.and_then(|label| by_label.get(&label).copied()).or_else(&mut named) else {
                self.unread += 1;
                continue;
            };
            owner.implementation = *known.entry(class).or_insert_with(|| {
                let user = format!("rule {}", text(java, class, &RULE_NAME).unwrap_or_default());
                self.register(java, heap.follow(class, "configuredTargetFunction"), user)
            });
            self.all.push(owner);
        }
    }

    fn add_aspects(&mut self, java: &mut Java<'_>) {
        let heap = java.heap;
        // Equal aspect classes need not be one object, so they are joined by name.
        let identity = |java: &mut Java<'_>, class| text(java, class, &["name", "exportedName"]);
        let mut definition = |aspect| {
            let class = probe(heap, aspect, &["aspectClass", "aspectClassOrIdentityToken"])?;
            Some((identity(java, class)?, heap.follow(aspect, "implementation")?))
        };
        let functions: FxHashMap<String, ObjectId> =
            alive(heap, layout::DEFINED_ASPECT).into_iter().filter_map(&mut definition).collect();
        let mut known: FxHashMap<ObjectId, usize> = FxHashMap::default();
        for value in alive(heap, layout::ASPECT_VALUE) {
            let chains = ["aspect.aspectDescriptor.aspectClass", "key.aspectDescriptor.aspectClass"];
            let Some(class) = probe(heap, value, &chains) else {
                self.unread += 1;
                continue;
            };
            let implementation = *known.entry(class).or_insert_with(|| {
                let function = identity(java, class).and_then(|name| functions.get(&name).copied());
                let name = text(java, class, &["exportedName"]);
                let name = name.as_deref().unwrap_or(java::simple_name(&heap.class(class).name));
                self.register(java, function, format!("aspect {name}"))
            });
            self.all.push(Owner { target: None, implementation, ..Owner::of(heap, value) });
        }
    }

    fn register(&mut self, java: &mut Java<'_>, function: Option<ObjectId>, user: String) -> usize {
        let function = function.and_then(|function| layout::function(java, function));
        let number = *self.by_function.entry(function.clone().ok_or_else(|| user.clone())).or_insert_with(|| {
            self.implementations.push(Implementation { function, users: Vec::new() });
            self.implementations.len() - 1
        });
        let users = &mut self.implementations[number].users;
        if !users.contains(&user) {
            users.push(user);
        }
        number
    }
}
