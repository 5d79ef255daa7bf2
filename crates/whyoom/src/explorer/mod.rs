//! `whyoom open`: a server on loopback whose pages render the same values as the terminal's commands.

mod guard;
mod jobs;
mod layout;
mod live;
mod pages;
mod parts;
mod server;
mod session;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use live::Live;
pub use server::Server;
pub use session::Session;

/// A page that failed must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
