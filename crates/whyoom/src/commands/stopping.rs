//! Lets a command that writes a large file remove its draft when it is stopped.

use anyhow::Result;
use query::Interrupt;

/// Raised by Ctrl-C or SIGTERM. From now on, passing `ulimit -f` is an error like a full disk, and no signal.
pub fn interrupt() -> Result<Interrupt> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Ok(super::waiting::patience(None)?.interrupted.into())
}
