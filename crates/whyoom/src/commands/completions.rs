use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::cli::Cli;
use crate::output::Destination;

/// Print the script that completes whyoom's commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom completions bash > ~/.local/share/bash-completion/completions/whyoom
  whyoom completions fish > ~/.config/fish/completions/whyoom.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "whyoom", &mut script);
    Destination::Stdout.write(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
