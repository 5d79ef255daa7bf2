//! The edges that are neither instance fields nor array elements.

use hprof::{Address, ClassDump};

use crate::addresses::AddressMap;
use crate::graph::Extra;
use crate::{Classes, FieldId, Model, ObjectId, Thread, Via};

/// The edges of class objects, and those from loaders to their classes.
pub(crate) fn of_classes(model: Model, classes: &Classes, dumps: &[ClassDump], addresses: &AddressMap) -> Vec<Extra> {
    let invented_boot_loader = addresses.find(Address::NULL);
    // MAT takes a dump without boot classes for one in which loaders have no list of their classes.
    let loaders_hold_classes = model == Model::Jvm || dumps.iter().all(|dump| !dump.loader.is_null());
    let mut edges = Vec::new();
    for (id, class) in classes.iter() {
        let Some(source) = class.object else { continue };
        let mut add =
            |via: Via, target: Option<ObjectId>| edges.extend(target.map(|target| Extra { source, via, target }));
        for (position, (_, value)) in (0..=u16::MAX).zip(&class.statics) {
            add(Via::Static(FieldId { class: id, position }), value.address().and_then(|at| addresses.find(at)));
        }
        add(Via::Superclass, class.superclass.and_then(|superclass| classes[superclass].object));
        add(Via::Loader, class.loader.or(invented_boot_loader));
        if let (Model::Jvm, Some(dump)) = (model, dumps.get(id.index())) {
            add(Via::Signers, addresses.resolve(dump.signers));
            add(Via::ProtectionDomain, addresses.resolve(dump.protection_domain));
            dump.constants.iter().for_each(|constant| add(Via::Constant, addresses.resolve(*constant)));
        }
        if let (true, Some(loader)) = (loaders_hold_classes, class.loader) {
            edges.push(Extra { source: loader, via: Via::DefinedClass, target: source });
        }
    }
    edges
}

/// A thread holds its locals, and the classes whose methods it is running.
pub(crate) fn of_thread(model: Model, classes: &Classes, thread: &Thread) -> Vec<Extra> {
    let source = thread.object;
    let running = (0..).zip(&thread.frames).filter(|_| model == Model::Jvm).filter_map(|(depth, frame)| {
        let class = &classes[frame.class?];
        class.loader.and(class.object).map(|target| Extra { source, via: Via::RunningClass { depth }, target })
    });
    let locals = thread.locals.iter().map(|&(depth, target)| Extra { source, via: Via::Local { depth }, target });
    running.chain(locals).collect()
}
