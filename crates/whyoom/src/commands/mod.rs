//! One file per command. Each has a clap `Args`, whose doc comment is its help, and `run(Args) -> Result<ExitCode>`.

mod bazel;
mod capture;
pub mod diagnose;
mod ps;
mod repeat;
mod run;
mod waiting;
mod watch;

use std::process::ExitCode;

use anyhow::Result;

/// Declares the `Command` enum and its dispatch, in the order of `--help`.
macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub fn run(self) -> Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(args),)*
                }
            }
        }
    };
}

commands! {
    Diagnose => diagnose,
    Ps => ps,
    Watch => watch,
    Capture => capture,
    Repeat => repeat,
    Run => run,
    Bazel => bazel,
}
