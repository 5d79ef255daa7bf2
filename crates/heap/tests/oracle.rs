//! Dominators, retained sizes, strengths and cuts on random graphs, against plain reachability.

use hprof::builder::DumpBuilder;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use whyoom_heap::{Address, Cuts, Heap, ObjectId, Options, Parent, Strength, Via};

#[derive(Clone, Debug)]
struct Sketch {
    /// Each node's kind, and the nodes that it refers to.
    nodes: Vec<(u8, Vec<usize>)>,
    roots: Vec<usize>,
}

fn sketches() -> impl Strategy<Value = Sketch> {
    (2..40usize, 1..5usize).prop_flat_map(|(count, degree)| {
        let node = (0..10u8, prop::collection::vec(0..count, 0..=degree));
        (prop::collection::vec(node, count), prop::collection::vec(0..count, 1..4))
            .prop_map(|(nodes, roots)| Sketch { nodes, roots })
    })
}

fn build(sketch: &Sketch) -> Heap {
    let mut dump = DumpBuilder::new();
    let loader = dump.instance("java.lang.ClassLoader", &[]);
    dump.define("app.Node", "java.lang.Object", loader, &[]);
    // Twenty fields cross the line between masked and positional edges.
    let fields: Vec<String> = (0..20).map(|slot| format!("f{slot}")).collect();
    let nulls: Vec<_> = fields.iter().map(|field| (field.as_str(), Address::NULL.into())).collect();
    let addresses: Vec<Address> = (sketch.nodes.iter())
        .map(|(kind, _)| match kind {
            0 => dump.instance("java.lang.ref.SoftReference", &[]),
            1 => dump.instance("java.lang.ref.WeakReference", &[]),
            2 => dump.instance("app.Node", &nulls[..4]),
            3 => dump.instance("boot.Wide", &nulls),
            _ => dump.instance("boot.Node", &nulls[..4]),
        })
        .collect();
    for ((kind, targets), source) in sketch.nodes.iter().zip(&addresses) {
        for (slot, target) in targets.iter().enumerate() {
            let field = match kind {
                0 | 1 => "referent",
                3 => &fields[14 + slot],
                _ => &fields[slot],
            };
            dump.set(*source, field, addresses[*target].into());
        }
    }
    sketch.roots.iter().for_each(|root| dump.root(addresses[*root]));
    Heap::open(&source::Input::from_bytes("sketch", dump.finish()), &Options::default()).unwrap()
}

fn objects(heap: &Heap) -> impl Iterator<Item = ObjectId> {
    (0..heap.count()).map(ObjectId::from_index)
}

/// What the roots reach over the strong edges that `allows`, and over referents of `weakest` strength or more.
fn reach(heap: &Heap, weakest: Strength, allows: impl Fn(Option<(ObjectId, Via)>, ObjectId) -> bool) -> Vec<bool> {
    let mut reached = vec![false; heap.count()];
    let mut pending: Vec<ObjectId> =
        heap.roots().iter().map(|root| root.object).filter(|root| allows(None, *root)).collect();
    while let Some(object) = pending.pop() {
        if !std::mem::replace(&mut reached[object.index()], true) {
            let edges = heap.references(object).filter(|edge| allows(Some((object, edge.via)), edge.target));
            pending.extend(edges.map(|edge| edge.target));
            pending.extend(heap.referents().filter(|weak| weak.0 == object && weak.2 >= weakest).map(|weak| weak.1));
        }
    }
    reached
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_object_retains_what_its_removal_frees(sketch in sketches()) {
        let heap = build(&sketch);
        let before = reach(&heap, Strength::Strong, |_, _| true);
        for removed in objects(&heap).filter(|object| before[object.index()]) {
            let after = reach(&heap, Strength::Strong, |_, target| target != removed);
            let lost = |object: &ObjectId| before[object.index()] && !after[object.index()];
            prop_assert_eq!(heap.retained(removed), objects(&heap).filter(lost).map(|object| heap.shallow(object)).sum::<u64>());
            for object in objects(&heap) {
                let mut dominators = std::iter::successors(Some(object), |object| heap.dominator(*object).object());
                prop_assert_eq!(dominators.any(|dominator| dominator == removed), lost(&object));
            }
        }
    }

    #[test]
    fn strength_is_that_of_the_best_path(sketch in sketches()) {
        let heap = build(&sketch);
        let levels = [Strength::Strong, Strength::Soft, Strength::Weak].map(|level| (level, reach(&heap, level, |_, _| true)));
        for object in objects(&heap) {
            let best = levels.iter().find(|(_, reached)| reached[object.index()]).map(|(level, _)| *level);
            prop_assert_eq!(heap.strength(object), best.unwrap_or(Strength::Unreachable));
            prop_assert_eq!(heap.paths().reached().contains(object), best == Some(Strength::Strong));
        }
        let under_root: u64 = heap.dominated_by(Parent::Root).into_iter().map(|object| heap.retained(object)).sum();
        prop_assert_eq!(under_root, heap.totals().reachable().bytes);
    }

    #[test]
    fn a_class_retains_nested_instances_once(sketch in sketches()) {
        let heap = build(&sketch);
        for (class, _) in heap.classes().iter() {
            let is_under_one = |object: &ObjectId| {
                std::iter::successors(Some(*object), |object| heap.dominator(*object).object()).any(|above| heap.class_id(above) == class)
            };
            let reachable = objects(&heap).filter(|object| heap.strength(*object) != Strength::Unreachable);
            prop_assert_eq!(heap.totals().of(class).retained, reachable.filter(is_under_one).map(|object| heap.shallow(object)).sum::<u64>());
        }
    }

    #[test]
    fn a_cut_frees_what_only_the_field_reached(sketch in sketches(), field in prop::sample::select(vec!["f0", "f1", "f16"])) {
        let heap = build(&sketch);
        let is_cut = |via: Via| matches!(via, Via::Field(id) if heap.classes().field(id).name == field);
        let mut cuts = Cuts::default();
        for source in objects(&heap) {
            heap.references(source).filter(|edge| is_cut(edge.via)).for_each(|edge| cuts.clear(source, edge));
        }
        let (paths, expected) = (heap.paths_without(&cuts).unwrap(), reach(&heap, Strength::Strong, |edge, _| !edge.is_some_and(|(_, via)| is_cut(via))));
        for object in objects(&heap) {
            prop_assert_eq!(paths.reached().contains(object), expected[object.index()]);
        }
    }
}
