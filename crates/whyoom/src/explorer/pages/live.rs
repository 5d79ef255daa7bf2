use maud::html;

use crate::explorer::Live;
use crate::explorer::layout::Page;
use crate::explorer::parts::text;
use crate::html::{self, Room};

pub fn page(live: &Live) -> Page {
    let is_running = !live.has_ended();
    let body = html! {
        @if is_running {
            form.tools method="post" action="./capture" {
                button #capture { "Capture a dump and open it" }
                span.quiet {
                    "The JVM pauses while it writes one, to a new folder in " code { (text(&live.parent.display().to_string())) }
                    ". A second dump shows what grows."
                }
            }
        }
        div #readings data-running[is_running] {
            @if !is_running { p.notice { "This JVM has ended." } }
            (html::diagnosis(&live.diagnosis(), Room::AMPLE, None))
        }
    };
    Page::titled(&format!("{} (pid {})", live.jvm.name, live.jvm.pid), body)
}
