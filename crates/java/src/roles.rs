//! Which classes are plumbing: a field of theirs is never the one that a user would fix.

use heap::{Class, ClassId, ClassKind, Classes, Family};

use crate::package_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its fields say something about the program.
    Ordinary,
    /// A collection, an executor or an object array.
    Container,
    /// An entry of a container.
    Node,
    /// It passes a reference on: a lambda, a `Reference`, a reflection object.
    Carrier,
}

/// Packages, with those below them, that hold nothing but general-purpose collections.
const COLLECTION_PACKAGES: [&str; 19] = [
    "com.carrotsearch.hppc",
    "com.github.benmanes.caffeine",
    "com.google.common.cache",
    "com.google.common.collect",
    "com.google.common.util.concurrent",
    "com.intellij.util.containers",
    "gnu.trove",
    "io.vavr.collection",
    "it.unimi.dsi.fastutil",
    "java.util.concurrent",
    "java.util.stream",
    "kotlin.collections",
    "kotlinx.collections",
    "org.agrona.collections",
    "org.apache.commons.collections",
    "org.apache.commons.collections4",
    "org.eclipse.collections",
    "org.jctools",
    "scala.collection",
];

/// With their nested classes. They keep a collection for whoever owns them, so the owner's field is the one to fix.
const COLLECTING_CLASSES: [&str; 6] = [
    "java.beans.ChangeListenerMap",
    "java.beans.PropertyChangeSupport",
    "java.beans.VetoableChangeSupport",
    "java.io.ObjectInputStream",
    "java.io.ObjectOutputStream",
    "javax.swing.event.EventListenerList",
];

const CARRIER_PACKAGES: [&str; 4] = ["java.lang.ref", "java.lang.reflect", "java.lang.invoke", "jdk.internal.reflect"];

const CARRIER_CLASSES: [&str; 10] = [
    "java.lang.String",
    "java.lang.AbstractStringBuilder",
    "java.lang.Thread$FieldHolder",
    "java.io.ByteArrayOutputStream",
    "java.io.CharArrayWriter",
    "java.io.StringWriter",
    "java.nio.ByteBuffer",
    "java.security.AccessControlContext",
    "java.security.ProtectionDomain",
    "jdk.internal.vm.Continuation",
];

/// The classes in `java.util` that are registries or users of collections, and no collections themselves.
const NOT_COLLECTIONS: [&str; 6] =
    ["Observable", "ResourceBundle", "ServiceLoader", "Locale", "EventObject", "Currency"];

const ABSTRACT_COLLECTIONS: [&str; 7] = [
    "java.util.AbstractCollection",
    "java.util.AbstractList",
    "java.util.AbstractMap",
    "java.util.AbstractQueue",
    "java.util.AbstractSequentialList",
    "java.util.AbstractSet",
    "java.util.Dictionary",
];

pub struct Roles {
    of_own_fields: Vec<Role>,
    of_instances: Vec<Role>,
}

impl Roles {
    pub fn new(classes: &Classes) -> Self {
        // Whoever extends an abstract collection is writing a collection; whoever extends HashMap is using one.
        let implements = |class: &Class| {
            class.superclass.is_some_and(|id| ABSTRACT_COLLECTIONS.contains(&classes[id].name.as_str()))
        };
        let collections: rustc_hash::FxHashSet<&str> =
            classes.iter().filter(|(_, class)| implements(class)).map(|(_, class)| class.name.as_str()).collect();
        let mut roles = Self { of_own_fields: Vec::new(), of_instances: Vec::new() };
        for (_, class) in classes.iter() {
            let outer = class.name.split('$').next().unwrap_or_default();
            let own = own_role(class, implements(class), collections.contains(outer));
            let inherited =
                class.superclass.map_or(Role::Ordinary, |superclass| roles.of_instances[superclass.index()]);
            // Extending TimerTask or FutureTask makes nothing a container.
            let is_helper = |id: ClassId| {
                ["Task", "Action", "Worker", "Random", "Date", "Exception"]
                    .iter()
                    .any(|end| classes[id].name.ends_with(end))
            };
            let inherited = if class.superclass.is_some_and(is_helper) { Role::Ordinary } else { inherited };
            roles.of_own_fields.push(own);
            roles.of_instances.push(match (own, inherited) {
                (Role::Ordinary, _) | (_, Role::Container) if class.family != Family::Thread => inherited,
                (_, _) if class.family == Family::Thread => Role::Ordinary,
                _ => own,
            });
        }
        roles
    }

    /// For a class that its use shows to be a general-purpose container.
    pub fn make_container(&mut self, class: ClassId) {
        self.of_own_fields[class.index()] = Role::Container;
        self.of_instances[class.index()] = Role::Container;
    }

    /// The role of the fields that the class itself declares.
    pub fn of_fields(&self, class: ClassId) -> Role {
        self.of_own_fields[class.index()]
    }

    /// The role of an instance: a subclass of `HashMap` is a container, whatever else it has.
    #[inline]
    pub fn of_instances(&self, class: ClassId) -> Role {
        self.of_instances[class.index()]
    }
}

fn own_role(class: &Class, is_collection: bool, is_inside_collection: bool) -> Role {
    let (name, package) = (class.name.as_str(), package_of(&class.name));
    let outer = name.split('$').next().unwrap_or_default();
    // Libraries are often shaded into a longer package.
    let ends_a_name = |(_, rest): (&str, &str)| rest.is_empty() || rest.starts_with('.');
    // `contains` needs no set-up, and rules out nearly all.
    let is_in = |known: &&str| package.contains(known) && package.split_once(known).is_some_and(ends_a_name);
    let is_collection_code = is_inside_collection
        || COLLECTION_PACKAGES.iter().any(is_in)
        || COLLECTING_CLASSES.contains(&outer)
        || (package == "java.util" && !NOT_COLLECTIONS.contains(&crate::simple_name(outer)))
        || name.starts_with("java.lang.ThreadLocal$ThreadLocalMap")
        || name.starts_with("jdk.internal.ref.CleanerImpl$CleanableList")
        || name.starts_with("java.lang.ClassValue$");
    match class.kind {
        ClassKind::Array(heap::ValueType::Object) => Role::Container,
        ClassKind::Array(_) => Role::Ordinary,
        _ if name.contains("$$Lambda") => Role::Carrier,
        _ if is_collection => Role::Container,
        _ if is_collection_code && ["Node", "Entry", "TreeBin", "Index"].iter().any(|end| name.ends_with(end)) => {
            Role::Node
        }
        _ if is_collection_code => Role::Container,
        _ if CARRIER_PACKAGES.contains(&package) || CARRIER_CLASSES.contains(&name) => Role::Carrier,
        _ => Role::Ordinary,
    }
}
