use heap::{ClassId, ClassKind, Heap, ObjectId};
use rustc_hash::FxHashMap;

use crate::{Java, package_of, simple_name};

const MOST_JARS: usize = 200;

/// Whose loader it is, as far as the dump says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoaderIdentity {
    /// The name that it was given.
    pub name: Option<String>,
    /// The last parts of its class path's entries.
    pub jars: Vec<String>,
    /// The web application's context, such as `shop`.
    pub context: Option<String>,
    /// Its life-cycle state, such as Tomcat's `STARTED`.
    pub state: Option<String>,
    /// Whether its owner has stopped or closed it.
    pub is_closed: bool,
    /// The package with most of its classes or, in the unnamed package, the class with the shortest name.
    pub subject: Option<String>,
}

impl LoaderIdentity {
    /// What it loads, in a few words: `codegen.jar`, `the web application shop`.
    pub fn purpose(&self) -> Option<String> {
        let jars = match self.jars.as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            [first, others @ ..] => Some(format!("{first} and {} more", others.len())),
        };
        let context = self.context.as_ref().map(|context| format!("the web application {context}"));
        context.or(jars).or_else(|| self.subject.clone()).or_else(|| self.name.clone())
    }
}

/// The classes that each loader has defined, without array classes.
pub fn classes_by_loader(heap: &Heap) -> FxHashMap<ObjectId, Vec<ClassId>> {
    let mut defined: FxHashMap<ObjectId, Vec<ClassId>> = FxHashMap::default();
    for (id, class) in heap.classes().iter().filter(|(_, class)| class.kind == ClassKind::Instance) {
        if let Some(loader) = class.loader {
            defined.entry(loader).or_default().push(id);
        }
    }
    defined
}

impl Java<'_> {
    /// `classes` are those that the loader has defined.
    pub fn loader_identity(&mut self, loader: ObjectId, classes: &[ClassId]) -> LoaderIdentity {
        let state = self.name_at(loader, &["state", "name"]);
        let path_is_closed = self.heap.follow(loader, "ucp").and_then(|path| self.reader.integer(path, "closed"));
        let context =
            self.name_at(loader, &["resources", "context", "name"]).or_else(|| self.name_at(loader, &["contextName"]));
        LoaderIdentity {
            name: self.name_at(loader, &["name"]),
            jars: self.jars(loader),
            context,
            is_closed: path_is_closed == Some(1) || matches!(state.as_deref(), Some("STOPPED" | "DESTROYED")),
            state,
            subject: self.subject(classes),
        }
    }

    fn jars(&mut self, loader: ObjectId) -> Vec<String> {
        let path = self.heap.follow(loader, "ucp").and_then(|ucp| self.heap.follow(ucp, "path"));
        let urls = path.and_then(|path| self.entries(path, MOST_JARS)).unwrap_or_default();
        let file_name = |url: ObjectId| {
            let path = self.text(self.heap.follow(url, "path")?, 4096)?;
            let name = path.trim_end_matches(['/', '!']).rsplit('/').next()?;
            // Folders are all called "classes" or "main".
            name.contains('.').then(|| name.to_owned())
        };
        urls.into_iter().filter_map(|entry| entry.value).filter_map(file_name).collect()
    }

    fn subject(&self, classes: &[ClassId]) -> Option<String> {
        let names = || classes.iter().map(|class| self.heap.classes()[*class].name.as_str());
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        names().for_each(|name| *counts.entry(package_of(name)).or_default() += 1);
        let (package, count) =
            counts.into_iter().max_by_key(|(package, count)| (*count, std::cmp::Reverse(*package)))?;
        if count > 1 && !package.is_empty() {
            return Some(format!("the package {package}"));
        }
        let own = names().filter(|name| package_of(name) == package);
        own.min_by_key(|name| (name.len(), *name)).map(|name| simple_name(name).to_owned())
    }
}
