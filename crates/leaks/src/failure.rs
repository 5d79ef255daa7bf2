use finding::Area;
use heap::{ObjectId, Result};
use java::is_jdk_class;

use crate::scene::Scene;

/// The allocation that failed, in a dump that was written at an `OutOfMemoryError`.
pub struct Failure {
    pub thread: ObjectId,
    pub thread_name: String,
    /// The innermost method of the program's own.
    pub method: String,
    pub area: Area,
}

pub fn find(scene: &Scene<'_>) -> Result<Option<Failure>> {
    let mut java = scene.java()?;
    let is_failing = |thread: &&heap::Thread| {
        thread.frames.first().is_some_and(|top| java.method_name(top) == "java.lang.OutOfMemoryError.<init>")
    };
    let Some(thread) = scene.heap.threads().iter().find(is_failing) else { return Ok(None) };
    let methods: Vec<String> = thread.frames[1..].iter().map(|frame| java.method_name(frame)).collect();
    let loads_class = |method: &String| {
        [".defineClass", ".defineAnonymousClass", ".forName0"].iter().any(|name| method.contains(name))
    };
    Ok(Some(Failure {
        thread: thread.object,
        thread_name: java.thread_name(thread.object),
        method: methods
            .iter()
            .find(|method| !is_jdk_class(method))
            .or(methods.first())
            .cloned()
            .unwrap_or_else(|| "native code".to_owned()),
        area: if methods.first().is_some_and(loads_class) { Area::Metaspace } else { Area::Heap },
    }))
}

impl Failure {
    pub fn sentence(&self) -> String {
        let doing = if self.area == Area::Metaspace { " while it loaded a class" } else { "" };
        format!("The OutOfMemoryError struck thread {} in {}{doing}", self.thread_name, self.method)
    }
}
