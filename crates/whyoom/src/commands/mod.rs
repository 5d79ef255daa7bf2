//! One file per command. Each has a clap `Args`, whose doc comment is its help, and `run(Args) -> Result<ExitCode>`.

mod bazel;
mod bundle;
mod cache;
mod capture;
mod classes;
mod completions;
pub mod diagnose;
mod diff;
mod dominators;
mod export;
mod instances;
mod loaders;
mod man;
mod object;
mod open;
mod paths;
mod ps;
mod query;
mod redact;
mod repeat;
mod run;
mod schema;
mod stopping;
mod summary;
mod threads;
mod waiting;
mod waste;
mod watch;
mod what_if;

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
    Open => open,
    Summary => summary,
    Classes => classes,
    Dominators => dominators,
    Instances => instances,
    Object => object,
    Paths => paths,
    WhatIf => what_if,
    Threads => threads,
    Loaders => loaders,
    Diff => diff,
    Cache => cache,
    Query => query,
    Waste => waste,
    Export => export,
    Redact => redact,
    Bundle => bundle,
    Ps => ps,
    Watch => watch,
    Capture => capture,
    Repeat => repeat,
    Run => run,
    Bazel => bazel,
    Schema => schema,
    Completions => completions,
    Man => man,
}
