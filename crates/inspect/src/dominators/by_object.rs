use heap::parallel::each_chunk;
use heap::{Bits, Heap, ObjectId, Parent};
use java::Java;
use rustc_hash::FxHashMap;

use super::{DEEPEST, Level, Node, Request, Tree, start, tree};
use crate::row::reading;
use crate::top::Top;
use crate::{ObjectRow, Page, Result, lookup};

/// The largest children of each parent; `None` is the root.
type Children = FxHashMap<Option<ObjectId>, Top>;

pub fn by_object(heap: &Heap, request: Request) -> Result<Tree> {
    let from = start(heap, request)?.object();
    let page_of = |parent| if parent == from { request.page } else { Page::first(request.width) };
    let opened = request.opened.iter().filter_map(|typed| lookup::object(heap, typed).ok());
    let mut parents: Vec<Option<ObjectId>> = opened.map(Some).chain([from]).collect();
    let mut children = Children::default();
    for _ in 0..request.depth.min(DEEPEST) {
        let level = scan(heap, &parents, |parent| page_of(parent).end())?;
        let shown = level.iter().flat_map(|(parent, top)| page_of(*parent).of(top.clone().objects()));
        parents = shown.filter(|object| heap.retained(*object) > heap.shallow(*object)).map(Some).collect();
        children.extend(level);
        if parents.is_empty() {
            break;
        }
    }
    tree(heap, from, reading(heap, |java| level(java, &mut children, from, &page_of, 1))?)
}

fn scan(heap: &Heap, parents: &[Option<ObjectId>], most: impl Fn(Option<ObjectId>) -> usize) -> Result<Children> {
    let (wanted, root_is_wanted) =
        (Bits::of(heap.count(), parents.iter().flatten().copied())?, parents.contains(&None));
    let empty: Children = parents.iter().map(|parent| (*parent, Top::new(most(*parent)))).collect();
    let mut parts = each_chunk(
        heap.count(),
        || empty.clone(),
        |children, range| {
            for object in range.map(ObjectId::from_index) {
                let parent = match heap.dominator(object) {
                    Parent::Root if root_is_wanted => None,
                    Parent::Object(parent) if wanted.contains(parent) => Some(parent),
                    _ => continue,
                };
                if let Some(top) = children.get_mut(&parent) {
                    top.offer(heap.retained(object), object);
                }
            }
        },
    );
    let mut merged = |parent| Top::merged(most(parent), parts.iter_mut().filter_map(|part| part.remove(&parent)));
    Ok(empty.keys().map(|parent| (*parent, merged(*parent))).collect())
}

fn level(
    java: &mut Java,
    children: &mut Children,
    parent: Option<ObjectId>,
    page_of: &impl Fn(Option<ObjectId>) -> Page,
    depth: usize,
) -> Level {
    let Some(top) = children.remove(&parent).filter(|_| depth <= DEEPEST) else { return Level::default() };
    let (objects, retained) = (top.offered, top.total_score);
    let node = |object| {
        let ObjectRow { address, class, shallow, retained, preview, .. } = ObjectRow::of(java, object);
        let below = level(java, children, Some(object), page_of, depth + 1);
        Node { class, address: Some(address), objects: 1, shallow, retained, preview, below }
    };
    let shown: Vec<Node> = page_of(parent).of(top.objects()).map(node).collect();
    Level {
        other_objects: objects - shown.len() as u64,
        other_retained: retained.saturating_sub(shown.iter().map(|node| node.retained).sum()),
        children: shown,
    }
}
