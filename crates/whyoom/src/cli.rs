//! The command line: evidence to diagnose, or a subcommand.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};

use crate::commands::{Command, diagnose};

const EXAMPLES: &str = "\
Examples:
  whyoom java_pid4242.hprof            which reference holds the memory
  whyoom before.hprof after.hprof      what grew between two dumps
  whyoom console.log gc.log            leak, small heap, spike or the operating system
  dmesg | whyoom -                     read standard input
  whyoom evidence/ -o report.html      one file to attach to a ticket
  whyoom gc.log --fail-on leak         fail a CI job on a leak

Exit status: 0 answered, 1 the verdict is one of --fail-on, 2 could not answer.";

/// Says why a JVM ran out of memory: what ran out, which reference to fix, and what the fix frees.
#[derive(Parser)]
#[command(name = "whyoom", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    diagnose: diagnose::Args,
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Some(command) => command.run(),
            None => diagnose::run(self.diagnose),
        }
    }
}

pub fn parse(arguments: Vec<OsString>) -> Result<Cli> {
    let mut root = Cli::command();
    root.build();
    let arguments = subcommands_first(&root, arguments);
    if let Some((typed, meant)) = mistyped_subcommand(&root, &arguments) {
        bail!("'{typed}' is neither a file nor a command. Did you mean `whyoom {meant}`?");
    }
    Ok(Cli::parse_from(arguments))
}

/// Moves flags that precede a subcommand behind it, so that each works on either side.
fn subcommands_first(root: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let (mut command, mut start) = (root, 1);
    while let Some(at) = first_positional(command, &arguments, start) {
        let Some(subcommand) = command.find_subcommand(&arguments[at]) else { break };
        arguments[start..=at].rotate_right(1);
        (command, start) = (subcommand, start + 1);
    }
    arguments
}

fn first_positional(command: &clap::Command, arguments: &[OsString], mut at: usize) -> Option<usize> {
    loop {
        let word = arguments.get(at)?.to_string_lossy();
        match &*word {
            "--" => return None,
            flag if flag.len() > 1 && flag.starts_with('-') => at += 1 + usize::from(takes_value(command, flag)),
            _ => return Some(at),
        }
    }
}

fn takes_value(command: &clap::Command, flag: &str) -> bool {
    let is_named = |argument: &&clap::Arg| {
        argument.get_long().is_some_and(|long| flag == format!("--{long}"))
            || argument.get_short().is_some_and(|short| flag == format!("-{short}"))
    };
    match command.get_arguments().find(is_named) {
        Some(argument) => argument.get_action().takes_values(),
        None => command.get_subcommands().any(|subcommand| takes_value(subcommand, flag)),
    }
}

fn mistyped_subcommand<'a>(root: &'a clap::Command, arguments: &'a [OsString]) -> Option<(&'a str, &'a str)> {
    let typed = arguments.get(first_positional(root, arguments, 1)?)?.to_str()?;
    if typed.contains(['.', '/', '\\']) || root.find_subcommand(typed).is_some() || Path::new(typed).exists() {
        return None;
    }
    let names = root.get_subcommands().map(clap::Command::get_name);
    let (likeness, meant) = names.map(|name| (strsim::jaro(typed, name), name)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > 0.75).then_some((typed, meant))
}

#[cfg(test)]
mod tests {
    use clap::arg;

    use super::*;

    fn root() -> clap::Command {
        let mut root = clap::Command::new("whyoom")
            .args([arg!(-o <FILE>), arg!(--verbose)])
            .subcommand(clap::Command::new("classes").arg(arg!(--top <N>)));
        root.build();
        root
    }

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn flags_may_precede_a_subcommand() {
        let moved = subcommands_first(&root(), words("whyoom --verbose --top 5 classes a.hprof"));
        assert_eq!(moved, words("whyoom classes --verbose --top 5 a.hprof"));
    }

    #[test]
    fn a_value_or_a_later_file_is_no_subcommand() {
        for line in ["whyoom -o classes a.hprof", "whyoom a.hprof classes", "whyoom -- classes"] {
            assert_eq!(subcommands_first(&root(), words(line)), words(line));
        }
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        assert_eq!(mistyped_subcommand(&root(), &words("whyoom clases a.hprof")), Some(("clases", "classes")));
        assert_eq!(mistyped_subcommand(&root(), &words("whyoom classes.log")), None);
        assert_eq!(mistyped_subcommand(&root(), &words("whyoom dump")), None);
    }
}
