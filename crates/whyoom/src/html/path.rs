//! A path from a GC root, drawn downwards. In the explorer its objects are links, and its references can be ticked.

use finding::counted;
use maud::{Markup, html};

use super::{Link, Room};

pub struct Stop<'a> {
    pub reference: &'a str,
    pub class: &'a str,
    pub address: &'a str,
    pub thread: Option<&'a str>,
    pub mark: Option<Mark>,
    /// How many steps before this one are left out.
    pub gap: u64,
    /// What `what-if` takes to cut the reference.
    pub clear: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// The reference to fix.
    Cut,
    /// It holds the memory, and may be right to.
    Holder,
}

/// `dump` is the number of the explorer's dump that the addresses are in.
pub fn path(stops: &[Stop], room: Room, dump: Option<usize>) -> Markup {
    let cut = stops.iter().position(|stop| stop.mark == Some(Mark::Cut));
    html! {
        ol.path {
            @for (at, stop) in stops.iter().enumerate() {
                @if stop.gap > 0 { li { div.reference.gap { "… " (counted(stop.gap, "more step")) } } }
                li.cut[cut == Some(at)].holds[stop.mark == Some(Mark::Holder)].freed[cut.is_some_and(|cut| at > cut)] {
                    div.reference { (reference(stop, room, dump.is_some())) }
                    div.object { (object(stop, room, dump)) }
                }
            }
        }
    }
}

fn reference(stop: &Stop, room: Room, has_ticks: bool) -> Markup {
    html! {
        @match stop.clear.as_ref().filter(|_| has_ticks) {
            Some(clear) => label {
                input type="checkbox" name="clear" value=(clear) checked[stop.mark.is_some()];
                " " (room.text(stop.reference))
            },
            None => (room.text(stop.reference)),
        }
        @if let Some(mark) = stop.mark { " " mark { (crate::render::words::mark(mark == Mark::Cut)) } }
    }
}

fn object(stop: &Stop, room: Room, dump: Option<usize>) -> Markup {
    html! {
        @match dump {
            Some(dump) => a href=(Link::object(dump, stop.address)) { (room.text(stop.class)) },
            None => (room.text(stop.class)),
        }
        @if let Some(name) = stop.thread { " \"" (room.text(name)) "\"" }
        " " span.quiet { (room.text(stop.address)) }
    }
}

/// The paths in `content` as one form, whose button shows what the ticked references hold.
pub fn ticking(dump: Option<usize>, content: Markup) -> Markup {
    html! {
        @match dump {
            Some(dump) => form.ticks action="./what-if" {
                input type="hidden" name="dump" value=(dump);
                (content)
                p.actions { button { "What if the ticked references were cleared?" } }
            },
            None => (content),
        }
    }
}
