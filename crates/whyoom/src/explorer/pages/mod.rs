//! One file per page. Each turns a URL into a question for `inspect`, and the answer into markup.

mod classes;
mod diff;
mod dominators;
mod instances;
mod live;
mod loaders;
mod object;
mod paths;
mod query;
mod summary;
mod threads;
mod what_if;

use anyhow::{Context, Result, anyhow};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use heap::Heap;
use maud::html;

use super::Session;
use super::layout::{Page, document, dump_number};
use super::parts::notice;
use crate::html::{Link, Room};
use crate::render::words;

/// A request about one dump.
pub struct View<'a> {
    here: &'a Link,
    /// The dump's number in URLs.
    dump: usize,
    heap: &'a Heap,
}

impl View<'_> {
    fn link(&self, page: &str) -> Link {
        Link::to(page, self.dump)
    }
}

enum Answer {
    Page(Page),
    Elsewhere(&'static str),
    Unknown,
}

/// It blocks until the evidence is read and the answer is known.
pub fn respond(session: &Session, here: &Link, interrupt: ::query::Interrupt) -> Response {
    let (status, page) = match answer(session, here, &interrupt) {
        Ok(Answer::Page(page)) => (StatusCode::OK, page),
        Ok(Answer::Elsewhere(url)) => return Redirect::to(url).into_response(),
        Ok(Answer::Unknown) => (StatusCode::NOT_FOUND, Page::titled("Not found", notice("There is no such page."))),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, Page::titled("No answer", notice(&crate::explain(&error)))),
    };
    (status, Html(document(session, here, &page).into_string())).into_response()
}

fn answer(session: &Session, here: &Link, interrupt: &::query::Interrupt) -> Result<Answer> {
    let of_dump: fn(&View) -> Result<Page> = match (here.page.as_str(), &session.live) {
        ("", Some(_)) if session.case_if_ready().is_none() => return Ok(Answer::Elsewhere("./live")),
        ("live", Some(jvm)) => return Ok(Answer::Page(live::page(jvm))),
        ("captured", Some(jvm)) => {
            return jvm.outcome_of_capture().map(|()| Answer::Elsewhere("./")).map_err(|error| anyhow!(error));
        }
        ("", _) => return diagnosis(session).map(Answer::Page),
        ("diff", _) => return diff::page(&session.case()?.diagnosis.dumps, here).map(Answer::Page),
        ("query", _) => {
            return with_dump(session, here, |view, dump| Ok(query::page(view, session.database(dump)?, interrupt)));
        }
        ("summary", _) => summary::page,
        ("classes", _) => classes::page,
        ("instances", _) => instances::page,
        ("object", _) => object::page,
        ("dominators", _) => dominators::table,
        ("picture", _) => dominators::picture,
        ("paths", _) => paths::page,
        ("what-if", _) => what_if::page,
        ("loaders", _) => loaders::page,
        ("threads", _) => threads::page,
        _ => return Ok(Answer::Unknown),
    };
    with_dump(session, here, |view, _| of_dump(view))
}

fn diagnosis(session: &Session) -> Result<Page> {
    let case = session.case()?;
    let body = crate::html::diagnosis(&case.diagnosis, Room::AMPLE, case.diagnosed_dump());
    Ok(Page { title: words::verdict(&case.diagnosis.verdict), body })
}

fn with_dump(
    session: &Session,
    here: &Link,
    page: impl FnOnce(&View, &super::session::Dump) -> Result<Page>,
) -> Result<Answer> {
    let case = session.case()?;
    let number = dump_number(&case, here);
    let dump = number.checked_sub(1).and_then(|at| case.dumps.get(at)).context("the evidence has no such heap dump")?;
    let heap = session.heap(dump)?;
    let Page { title, body } = page(&View { here: &here.with("dump", number), dump: number, heap }, dump)?;
    let body = html! { @for warning in heap.warnings() { (notice(warning)) } (body) };
    Ok(Answer::Page(Page { title, body }))
}
