use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::safe;

/// Work that ends sooner than this shows no bar.
const QUIET: Duration = Duration::from_millis(300);

/// A bar on stderr, drawn only on a terminal. It is erased when dropped, so drop it before printing.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{msg:28!} [{bar:32}] {percent:>3}%  {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
        Self { bar, started: Instant::now() }
    }

    /// What long work calls with its phase, the amount done and the total, which is 0 when unknown.
    pub fn callback(&self) -> impl Fn(&str, u64, u64) + Send + Sync + 'static + use<> {
        let (bar, started) = (self.bar.clone(), self.started);
        move |phase, done, total| {
            if bar.is_hidden() || bar.is_finished() || started.elapsed() < QUIET {
                return;
            }
            bar.update(|state| {
                state.set_len(total.max(1));
                state.set_pos(done.min(total));
            });
            bar.set_message(safe(phase));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
