use heap::Heap;
use hprof::builder::DumpBuilder;
use hprof::{Address, Value, ValueType};
use whyoom_inspect::classes::{Grouping, Order};
use whyoom_inspect::instances::Choice;
use whyoom_inspect::{Page, classes, diff, dominators, instances, loaders, object, paths, summary, threads, what_if};

fn open(dump: DumpBuilder) -> Heap {
    Heap::open(&source::Input::from_bytes("test.hprof", dump.finish()), &heap::Options::default()).unwrap()
}

/// Ten orders in `Shop.orders`, of which three are also in `Audit.recent`; one more is softly held, and one is garbage.
fn shop() -> (Heap, Vec<Address>, Address) {
    let mut dump = DumpBuilder::new();
    let mut order = |number: usize| {
        let (note, data) = (dump.string(&format!("order {number}")), dump.zeros(1000 * number));
        dump.instance("shop.Order", &[("note", note.into()), ("data", data.into())])
    };
    let orders: Vec<Address> = (1..=12).map(&mut order).collect();
    let (all, recent) = (dump.list(&orders[..10]), dump.array(&orders[7..10]));
    let soft = dump.instance("java.lang.ref.SoftReference", &[("referent", orders[10].into())]);
    dump.set_static("shop.Shop", "orders", all.into());
    dump.set_static("shop.Shop", "spare", soft.into());
    dump.set_static("audit.Audit", "recent", recent.into());
    (open(dump), orders, all)
}

fn paths_to(heap: &Heap, target: &str, weak: bool) -> paths::Paths {
    paths::of(heap, paths::Request { target, weak, page: Page::first(9) }).unwrap()
}

fn clearing(heap: &Heap, references: &[&str]) -> whyoom_inspect::Result<what_if::WhatIf> {
    what_if::of(heap, &references.iter().map(ToString::to_string).collect::<Vec<_>>(), 9)
}

#[test]
fn the_summary_counts_by_strength() {
    let summary = summary::of(&shop().0).unwrap();
    let objects = |name: &str| summary.by_strength.iter().find(|amount| amount.name == name).unwrap().objects;
    assert_eq!((objects("soft"), summary.unreachable_objects), (4, 4));
}

#[test]
fn classes_are_filtered_and_grouped() {
    let (heap, ..) = shop();
    let ask = |filter, grouping| {
        classes::of(&heap, classes::Request { filter, order: Order::Retained, grouping, page: Page::first(9) }).unwrap()
    };
    let (class, package) = (ask("SHOP*der", Grouping::Class), ask("shop.", Grouping::Package));
    assert_eq!((class.rows, &*class.classes[0].name, class.classes[0].objects), (1, "shop.Order", 11));
    assert_eq!((&*package.classes[0].name, package.classes[0].retained), ("shop", class.classes[0].retained));
    assert_eq!(ask("Ordre", Grouping::Class).suggestions, ["shop.Order"]);
}

#[test]
fn instances_come_largest_first_or_spread() {
    let (heap, orders, _) = shop();
    let found = |choice| -> Vec<String> {
        instances::of(&heap, "Order", choice).unwrap().instances.into_iter().map(|row| row.address).collect()
    };
    assert_eq!(found(Choice::Largest(Page { skip: 1, size: 2 })), [9, 8].map(|at| orders[at].to_string()));
    assert_eq!(found(Choice::Sample(3)), [1, 5, 9].map(|at| orders[at].to_string()));
}

#[test]
fn an_object_shows_its_entries_fields_and_referrers() {
    let (heap, orders, list) = shop();
    let request = object::Request { contents: Page { skip: 8, size: 5 }, referrers: Page::first(5), longest_text: 9 };
    let found = object::of(&heap, &[list, orders[9], orders[10]].map(|at| at.to_string()), request).unwrap().objects;
    assert_eq!((found[0].length, found[0].entries.len()), (Some(10), 2));
    assert_eq!(found[1].fields[0].object.as_ref().unwrap().preview.as_deref(), Some("\"order 10\""));
    assert_eq!((found[1].referrer_count, &*found[2].referrers[0].reference), (2, "soft referent"));
}

#[test]
fn a_dominator_level_adds_up_to_its_parent() {
    let (heap, _, list) = shop();
    let from = list.to_string();
    let request = dominators::Request { from: Some(&from), depth: 2, page: Page::first(5), width: 2, opened: &[] };
    let array = dominators::by_object(&heap, request).unwrap().below.children.remove(0);
    let shown: u64 = array.below.children.iter().map(|node| node.retained).sum();
    assert_eq!((array.below.other_objects, array.shallow + shown + array.below.other_retained), (5, array.retained));
    let orders = dominators::by_class(&heap, request).unwrap().below.children.remove(0).below.children.remove(0);
    assert_eq!((orders.objects, orders.retained), (7, array.retained - array.shallow));
}

#[test]
fn paths_merge_by_field_and_pass_soft_references_only_on_request() {
    let (heap, orders, _) = shop();
    let merged = paths_to(&heap, "shop.Order", false);
    let ways: Vec<_> = merged.paths.iter().map(|path| (path.objects, &*path.steps[1].reference)).collect();
    assert_eq!(ways, [(7, "shop.Shop.orders"), (3, "audit.Audit.recent")]);
    let soft = orders[10].to_string();
    assert!(paths_to(&heap, &soft, false).paths.is_empty());
    assert_eq!(paths_to(&heap, &soft, true).paths[0].steps[2].reference, "soft referent");
}

#[test]
fn a_long_chain_is_folded_and_no_step_is_lost() {
    let mut dump = DumpBuilder::new();
    let end = dump.instance("End", &[]);
    let head = (0..5000).fold(end, |next, at| dump.instance(["Even", "Odd"][at % 2], &[("next", next.into())]));
    dump.set_static("Chain", "head", head.into());
    let steps = paths_to(&open(dump), "End", false).paths.remove(0).steps;
    assert_eq!((steps.len(), &*steps[1].reference), (4, "Chain.head"));
    assert_eq!(steps.iter().map(|step| 1 + step.skipped).sum::<u64>(), 5002);
}

#[test]
fn what_if_needs_every_holder_cleared() {
    let (heap, ..) = shop();
    let orders = |references: &[&str]| {
        let classes = clearing(&heap, references).unwrap().classes;
        classes.iter().find(|class| class.name == "shop.Order").map_or(0, |class| class.objects)
    };
    assert_eq!(
        [orders(&["Audit.recent"]), orders(&["Shop.orders"]), orders(&["Shop.orders", "Audit.recent"])],
        [0, 7, 10]
    );
    assert_eq!(clearing(&heap, &["Order.note"]).unwrap().frees.objects, 20);
    let mistake = clearing(&heap, &["Shop.ordrs"]).unwrap_err().to_string();
    assert!(mistake.ends_with("Did you mean:\norders"), "{mistake}");
}

#[test]
fn a_local_counts_for_its_outermost_frame() {
    let mut dump = DumpBuilder::new();
    let batch = dump.zeros(4000);
    let holder = dump.instance(
        "java.lang.Thread$FieldHolder",
        &[("threadStatus", Value::Int(0x2a1)), ("daemon", Value::Boolean(true))],
    );
    dump.thread("worker", &[("holder", holder.into())], &[("Job.step", &[batch]), ("Job.run", &[batch])]);
    let thread = threads::of(&open(dump), "work", Page::first(1)).unwrap().threads.remove(0);
    assert_eq!((thread.state, thread.daemon), (Some("TIMED_WAITING"), true));
    assert_eq!([thread.frames[0].retained, thread.frames[1].retained], [0, 4016]);
}

#[test]
fn like_loaders_share_a_row_and_a_cycle_of_parents_ends() {
    let mut dump = DumpBuilder::new();
    dump.define("PluginLoader", "java.lang.ClassLoader", Address::NULL, &[]);
    let host = dump.instance("PluginLoader", &[]);
    dump.set(host, "parent", host.into());
    for _ in 0..3 {
        let loader = dump.instance("PluginLoader", &[("parent", host.into())]);
        dump.define("plugin.Main", "java.lang.Object", loader, &[("count", ValueType::Int)]);
        dump.root(loader);
    }
    let rows = loaders::of(&open(dump), false).unwrap().loaders;
    let shape: Vec<_> = rows.iter().map(|row| (row.depth, row.addresses.len(), row.duplicate_classes)).collect();
    assert_eq!(shape, [(0, 0, 0), (1, 1, 0), (2, 3, 3)]);
}

#[test]
fn a_diff_ranks_by_change_and_doubts_the_same_dump_twice() {
    let census = |rows: &[(&str, u64)]| finding::Census {
        histogram: rows
            .iter()
            .map(|&(name, bytes)| finding::ClassCount { name: name.into(), objects: 1, bytes })
            .collect(),
        ..Default::default()
    };
    let (before, after) = (census(&[("Steady", 900), ("Gone", 50)]), census(&[("Steady", 900), ("New", 70)]));
    let found = diff::of(&before, &after, 9);
    assert_eq!(
        found.classes.iter().map(|row| (&*row.name, row.size_change)).collect::<Vec<_>>(),
        [("New", 70), ("Gone", -50)]
    );
    assert_eq!((found.warnings.len(), diff::of(&before, &before, 9).warnings.len()), (0, 1));
}
