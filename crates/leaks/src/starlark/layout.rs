//! Where Bazel keeps what. Fields are probed: each list has the spellings of the versions that are known.

use heap::{Heap, ObjectId, Strength};
use java::Java;

pub const TARGET_VALUE: &str = "com.google.devtools.build.lib.skyframe.RuleConfiguredTargetValue";
pub const ASPECT_VALUE: &str = "com.google.devtools.build.lib.analysis.AspectValue";
pub const RULE: &str = "com.google.devtools.build.lib.packages.Rule";
pub const RULE_CLASS: &str = "com.google.devtools.build.lib.packages.RuleClass";
pub const DEFINED_ASPECT: &str = "com.google.devtools.build.lib.packages.StarlarkDefinedAspect";
pub const INFO: &str = "com.google.devtools.build.lib.packages.StarlarkInfo";
pub const ACTION: &str = "com.google.devtools.build.lib.actions.AbstractAction";
pub const STARLARK_THREAD: &str = "net.starlark.java.eval.StarlarkThread";
pub const EVAL_ERROR: &str = "net.starlark.java.eval.Starlark$UncheckedEvalError";
pub const RUNTIME: &str = "com.google.devtools.build.lib.runtime.BlazeRuntime";
const LONGEST_PATH: usize = 1024;

/// The strongly held instances of a class and of its subclasses.
pub fn alive(heap: &Heap, class: &str) -> Vec<ObjectId> {
    let mut found = heap.instances(|id, _| heap.classes().extends(id, class));
    found.retain(|object| heap.strength(*object) == Strength::Strong);
    found
}

/// The object at the end of the first of these dotted chains of fields that exists.
pub fn probe(heap: &Heap, from: ObjectId, chains: &[&str]) -> Option<ObjectId> {
    chains.iter().find_map(|chain| chain.split('.').try_fold(from, |at, field| heap.follow(at, field)))
}

pub fn text(java: &mut Java<'_>, from: ObjectId, chains: &[&str]) -> Option<String> {
    let text = java.text(probe(java.heap, from, chains)?, LONGEST_PATH)?;
    // Redaction leaves zeros in place of a text, or of a path's folders.
    let kept = text.trim_start_matches('\0');
    (text.is_empty() || !kept.is_empty()).then(|| kept.to_owned())
}

/// A Starlark function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Function {
    pub name: String,
    /// `file:line` of its `def`.
    pub place: String,
}

pub fn function(java: &mut Java<'_>, function: ObjectId) -> Option<Function> {
    let name = text(java, function, &["rfn.name"])?;
    Some(Function { name, place: place(java, probe(java.heap, function, &["rfn.location"])?)? })
}

/// A `Location` as `file:line`.
pub fn place(java: &mut Java<'_>, location: ObjectId) -> Option<String> {
    Some(format!("{}:{}", text(java, location, &["file"])?, java.reader.integer(location, "line")?))
}

/// A `Label` as `@repository//package:name`.
pub fn label(java: &mut Java<'_>, label: ObjectId) -> Option<String> {
    let repository = text(java, label, &["packageIdentifier.repository.name"]).unwrap_or_default();
    let at = if repository.is_empty() || repository.starts_with('@') { "" } else { "@@" };
    let package = text(java, label, &["packageIdentifier.pkgName.normalizedPath"])?;
    Some(format!("{at}{repository}//{package}:{}", text(java, label, &["name"])?))
}

/// What a provider instance or an action is, in a few words.
pub fn part(java: &mut Java<'_>, object: ObjectId) -> String {
    let class = java.heap.class_id(object);
    if java.heap.classes().extends(class, ACTION) {
        let mnemonic = text(java, object, &["mnemonic"]);
        return format!("{} actions", mnemonic.as_deref().unwrap_or(java::simple_name(&java.heap.class(object).name)));
    }
    let chains = ["provider.key.exportedName", "provider.keyOrIdentityToken.exportedName", "provider.name"];
    let name = text(java, object, &chains).unwrap_or_else(|| "without a name".to_owned());
    match probe(java.heap, object, &["location"]).and_then(|location| place(java, location)) {
        Some(place) => format!("provider {name}, built at {place}"),
        None => format!("provider {name}"),
    }
}
