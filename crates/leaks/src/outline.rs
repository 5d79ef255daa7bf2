use std::cmp::Reverse;

use finding::DominatorNode;
use heap::Heap;

/// How many levels a diagnosis keeps.
pub const DEEPEST: usize = 8;

/// The top of the dominator tree, merged by class.
pub fn dominator_outline(heap: &Heap, deepest: usize) -> DominatorNode {
    let all = heap.totals().reachable();
    let mut open = vec![DominatorNode {
        label: "all reachable objects".to_owned(),
        objects: all.objects,
        bytes: all.bytes,
        children: Vec::new(),
    }];
    for (way, tally) in heap.totals().outline.iter().filter(|(way, _)| way.len() <= deepest) {
        close_below(&mut open, way.len());
        let label = way.last().map(|class| heap.classes()[*class].name.clone()).unwrap_or_default();
        open.push(DominatorNode { label, objects: tally.objects, bytes: tally.bytes, children: Vec::new() });
    }
    close_below(&mut open, 1);
    open.pop().unwrap_or_default()
}

/// Hands the open nodes past the first `depth` to their parents.
fn close_below(open: &mut Vec<DominatorNode>, depth: usize) {
    while open.len() > depth {
        if let (Some(node), Some(parent)) = (open.pop(), open.last_mut()) {
            parent.children.push(node);
            parent.children.sort_by_key(|child| Reverse(child.bytes));
        }
    }
}
