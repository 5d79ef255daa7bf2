use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::guard::{Admission, Guard, HEADERS};
use super::jobs::Jobs;
use super::{Session, layout, pages};
use crate::html::{Link, STYLESHEET};

/// It serves until the process ends.
pub struct Server {
    pub url: String,
    pub single_use_url: String,
}

struct Site {
    guard: Guard,
    session: Arc<Session>,
    jobs: Arc<Jobs<Response>>,
}

impl Server {
    pub fn start(session: Arc<Session>, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        listener.set_nonblocking(true)?;
        let (address, (guard, ticket)) = (listener.local_addr()?, Guard::new()?);
        let server = Self {
            url: format!("http://{address}/{}/", guard.token),
            single_use_url: format!("http://{address}/{ticket}"),
        };
        let app =
            axum::Router::new().fallback(handle).with_state(Arc::new(Site { guard, session, jobs: Jobs::start() }));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        std::thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
        Ok(server)
    }
}

async fn handle(State(site): State<Arc<Site>>, method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let response = match site.guard.admit(&method, uri.path(), &headers) {
        Admission::Refused(why) => (StatusCode::FORBIDDEN, why).into_response(),
        Admission::ToStart => Redirect::to(&format!("/{}/", site.guard.token)).into_response(),
        Admission::Page(page) => {
            let link = Link::parse(page, uri.query().unwrap_or_default());
            tokio::task::spawn_blocking(move || site.respond(&method, link)).await.unwrap_or_else(|_| failure())
        }
    };
    (HEADERS, response).into_response()
}

impl Site {
    fn respond(&self, method: &Method, link: Link) -> Response {
        let asset = |kind: &'static str, text: String| ([(CONTENT_TYPE, kind)], text).into_response();
        match (link.page.as_str(), &self.session.live) {
            ("capture", Some(live)) if method == Method::POST => {
                live.capture(&self.session);
                Redirect::to("./captured").into_response()
            }
            _ if !method.is_safe() => StatusCode::METHOD_NOT_ALLOWED.into_response(),
            ("style.css", _) => asset("text/css; charset=utf-8", [STYLESHEET, include_str!("explorer.css")].concat()),
            ("script.js", _) => asset("text/javascript; charset=utf-8", include_str!("explorer.js").to_owned()),
            ("icon.svg", _) => asset("image/svg+xml", include_str!("icon.svg").to_owned()),
            _ => self.page(link),
        }
    }

    /// The page if it is ready in time, and otherwise one that shows progress and asks again.
    fn page(&self, link: Link) -> Response {
        let (session, wanted) = (Arc::clone(&self.session), link.clone());
        let work = move |interrupt| pages::respond(&session, &wanted, interrupt);
        self.jobs.result(link.to_string(), work, failure).unwrap_or_else(|elapsed| {
            (StatusCode::ACCEPTED, Html(layout::waiting(&self.session, &link, elapsed).into_string())).into_response()
        })
    }
}

fn failure() -> Response {
    (StatusCode::INTERNAL_SERVER_ERROR, "whyoom failed on this page; its terminal says where.").into_response()
}
