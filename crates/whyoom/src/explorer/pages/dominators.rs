use anyhow::Result;
use finding::{DominatorNode, counted};
use inspect::dominators::{Level, Node, Request, by_class, by_object};
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, class_name, object_link, pager, share_cell, size_cell, text};
use crate::html::icicle::icicle;
use crate::html::{Link, Room};
use crate::render::heap::{count, size};

const FIRST_LEVEL: usize = 30;
const DEEPER_LEVELS: usize = 10;

pub fn table(view: &View) -> Result<Page> {
    let (here, is_grouped) = (view.here, view.here.get("group") == "class");
    let opened = here.all("open");
    let request = Request {
        from: Some(here.get("from")).filter(|from| !from.is_empty()),
        depth: if is_grouped { 2 } else { 1 },
        page: parts::page(here, "skip", FIRST_LEVEL),
        width: if is_grouped { 3 } else { DEEPER_LEVELS },
        opened: &opened,
    };
    let tree = if is_grouped { by_class(view.heap, request)? } else { by_object(view.heap, request)? };
    let rows = Rows { view, whole: tree.retained, is_grouped };
    let body = html! {
        (modes(view))
        @if let Some(from) = &tree.from {
            p { span.name { (object_link(view.dump, from)) } " retains " (size(tree.retained)) ". " a href=(view.link("dominators")) { "Back to the root" } }
        }
        table {
            tr { th { "Object" } th.number { "Shallow" } th.number { "Retained" } th { "Share" } }
            (rows.level(&tree.below, None, 0))
        }
        @if !is_grouped { (pager(here, "skip", FIRST_LEVEL, tree.below.children.len() as u64 + tree.below.other_objects)) }
    };
    Ok(Page::titled("Dominator tree", body))
}

fn modes(view: &View) -> Markup {
    let table = view.link("dominators").and("from", view.here.get("from"));
    let chosen = if view.here.page == "picture" { 2 } else { usize::from(view.here.get("group") == "class") };
    let modes =
        [("By object", table.clone()), ("By class", table.and("group", "class")), ("Picture", view.link("picture"))];
    html! {
        div.tools {
            span.choices {
                @for (at, (title, link)) in modes.iter().enumerate() {
                    a href=(link) aria-current=[(at == chosen).then_some("true")] { (title) }
                }
            }
            span.quiet { "An object retains all that would be garbage without it." }
        }
    }
}

struct Rows<'a> {
    view: &'a View<'a>,
    whole: u64,
    is_grouped: bool,
}

impl Rows<'_> {
    fn level(&self, level: &Level, parent: Option<&str>, depth: usize) -> Markup {
        let others = counted(level.other_objects, "other object");
        html! {
            @for node in &level.children {
                tr id=[&node.address] {
                    td.name { div.branch { (indent(depth)) (self.toggle(node)) span { (self.label(node)) } } }
                    (size_cell(node.shallow)) (size_cell(node.retained)) (share_cell(node.retained, self.whole))
                }
                (self.level(&node.below, node.address.as_deref(), depth + 1))
            }
            @if level.other_objects > 0 {
                tr {
                    td.quiet { div.branch {
                        (indent(depth)) span.toggle {}
                        @match parent {
                            Some(parent) => a href=(self.view.link("dominators").and("from", parent)) { (others) },
                            None => (others),
                        }
                    } }
                    td {} (size_cell(level.other_retained)) (share_cell(level.other_retained, self.whole))
                }
            }
        }
    }

    /// What is open is part of the URL, so the back button undoes a click.
    fn toggle(&self, node: &Node) -> Markup {
        let Some(address) = node.address.as_ref().filter(|_| node.has_children() && !self.is_grouped) else {
            return html! { span.toggle {} };
        };
        let closed = self.view.here.without(|key, value| key == "open" && value == address);
        let (link, sign, action) = if node.below.children.is_empty() {
            (closed.and("open", address), "▸", "Expand")
        } else {
            (closed, "▾", "Collapse")
        };
        html! { a.toggle href={ (link) "#" (address) } aria-label=(action) { (sign) } }
    }

    fn label(&self, node: &Node) -> Markup {
        html! {
            @match &node.address {
                Some(address) => a href=(Link::object(self.view.dump, address)) { (class_name(&node.class)) " " span.address { (address) } },
                None => { (count(node.objects)) " × " a href=(self.view.link("instances").and("class", &node.class)) { (class_name(&node.class)) } },
            }
            @if let Some(preview) = &node.preview { " " span.preview { (text(preview)) } }
        }
    }
}

fn indent(depth: usize) -> Markup {
    html! { @for _ in 0..depth { span.indent {} } }
}

pub fn picture(view: &View) -> Result<Page> {
    let root = leaks::dominator_outline(view.heap, inspect::dominators::DEEPEST);
    let (mut node, mut way, mut above): (&DominatorNode, Vec<usize>, Vec<&DominatorNode>) =
        (&root, Vec::new(), Vec::new());
    for at in view.here.get("zoom").split('.').map_while(|part| part.parse::<usize>().ok()) {
        let Some(child) = node.children.get(at) else { break };
        above.push(std::mem::replace(&mut node, child));
        way.push(at);
    }
    let link = |way: &[usize]| {
        view.link("picture").and("zoom", way.iter().map(usize::to_string).collect::<Vec<_>>().join("."))
    };
    let body = html! {
        (modes(view))
        p.name {
            @for (depth, node) in above.iter().enumerate() { a href=(link(&way[..depth])) { (text(&node.label)) } " › " }
            strong { (text(&node.label)) }
        }
        p {
            (size(node.bytes)) ", " (counted(node.objects, "object")) ". Click a box to zoom in. "
            @if !above.is_empty() { a href=(view.link("instances").and("class", &node.label)) { "Instances of this class" } }
        }
        (icicle(node, Room::AMPLE, Some(&|below| link(&[&way, below].concat()))))
    };
    Ok(Page::titled("Dominator tree", body))
}
