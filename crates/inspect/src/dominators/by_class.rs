use std::cmp::Reverse;

use heap::parallel::each_chunk;
use heap::{Bits, ClassId, Heap, ObjectId};
use rustc_hash::FxHashMap;

use super::{DEEPEST, Level, Node, Request, Tree, start, tree};
use crate::{Page, Result};

/// The classes on the way from the start down to a group.
type Way = Vec<ClassId>;

#[derive(Clone, Copy)]
struct Group {
    example: ObjectId,
    objects: u64,
    shallow: u64,
    retained: u64,
}

impl Group {
    fn add(&mut self, other: Self) {
        self.objects += other.objects;
        self.shallow += other.shallow;
        self.retained += other.retained;
    }
}

/// Siblings of one class are merged, and so are their children.
pub fn by_class(heap: &Heap, request: Request) -> Result<Tree> {
    let from = start(heap, request)?;
    let mut members = Bits::from_fn(heap.count(), |object| heap.dominator(object) == from)?;
    let mut below: FxHashMap<Way, Vec<(Way, Group)>> = FxHashMap::default();
    for depth in 1..=request.depth.min(DEEPEST) {
        if depth > 1 {
            let is_child = |object| heap.dominator(object).object().is_some_and(|parent| members.contains(parent));
            members = Bits::from_fn(heap.count(), is_child)?;
        }
        for (way, group) in groups(heap, &members, depth) {
            below.entry(way[..depth - 1].to_vec()).or_default().push((way, group));
        }
    }
    tree(heap, from.object(), level(heap, &mut below, &[], request.page, request.width))
}

fn groups(heap: &Heap, members: &Bits, depth: usize) -> FxHashMap<Way, Group> {
    let parts = each_chunk(heap.count(), FxHashMap::<Way, Group>::default, |groups, range| {
        let mut way = Way::new();
        for example in members.iter_in(range) {
            let upward = std::iter::successors(Some(example), |object| heap.dominator(*object).object());
            way.clear();
            way.extend(upward.take(depth).map(|object| heap.class_id(object)));
            way.reverse();
            let one = Group { example, objects: 1, shallow: heap.shallow(example), retained: heap.retained(example) };
            match groups.get_mut(&way) {
                Some(group) => group.add(one),
                None => drop(groups.insert(way.clone(), one)),
            }
        }
    });
    let mut all = FxHashMap::<Way, Group>::default();
    for (way, group) in parts.into_iter().flatten() {
        all.entry(way).and_modify(|known| known.add(group)).or_insert(group);
    }
    all
}

fn level(
    heap: &Heap,
    below: &mut FxHashMap<Way, Vec<(Way, Group)>>,
    way: &[ClassId],
    page: Page,
    width: usize,
) -> Level {
    let mut groups = below.remove(way).unwrap_or_default();
    groups.sort_by(|a, b| (Reverse(a.1.retained), &a.0).cmp(&(Reverse(b.1.retained), &b.0)));
    let mut rest = Level {
        other_objects: groups.iter().map(|(_, group)| group.objects).sum(),
        other_retained: groups.iter().map(|(_, group)| group.retained).sum(),
        children: Vec::new(),
    };
    for (way, Group { example, objects, shallow, retained }) in page.of(groups) {
        let class = if objects == 1 { heap.label(example) } else { heap.class(example).name.clone() };
        let address = (objects == 1).then(|| heap.address(example).to_string());
        let below = level(heap, below, &way, Page::first(width), width);
        rest.other_objects -= objects;
        rest.other_retained -= retained;
        rest.children.push(Node { class, address, objects, shallow, retained, preview: None, below });
    }
    rest
}
