use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::cli::Cli;
use crate::output::Destination;

/// Print the man page of whyoom or of one command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom man > ~/.local/share/man/man1/whyoom.1
  whyoom man paths | man -l -")]
pub struct Args {
    command: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut command = Cli::command();
    command.build();
    if let Some(name) = &args.command {
        command = command.find_subcommand(name).with_context(|| format!("whyoom has no command '{name}'"))?.clone();
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    Destination::Stdout.write(&String::from_utf8(page)?)?;
    Ok(ExitCode::SUCCESS)
}
