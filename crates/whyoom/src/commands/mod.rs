//! One file per command. Each has a clap `Args`, whose doc comment is its help, and `run(Args) -> Result<ExitCode>`.

pub mod diagnose;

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
}
