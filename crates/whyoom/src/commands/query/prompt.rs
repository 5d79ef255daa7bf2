//! The interactive prompt.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, anyhow, bail};
use query::Database;
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use super::formats::{Style, explain};
use crate::output::Destination;
use crate::term::{note, safe};

const COMMANDS: &str = "\
Commands:
  .columns CLASS    the columns of a class's table
  .format FORMAT    text, csv or json
  .limit N          the most rows
  .quit
";

pub fn run(database: &Database, mut style: Style) -> Result<()> {
    let mut editor = DefaultEditor::with_config(Config::builder().max_history_size(1000)?.build())?;
    // The prompt works without its history, so a read-only home is no error.
    let history = history_file();
    history.iter().for_each(|file| drop(editor.load_history(file)));
    let stop = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, stop.clone())?;

    note("End a query with ; or an empty line. Ctrl-C stops it, .help lists the tables, Ctrl-D leaves.");
    while let Some(entry) = read_entry(&mut editor)? {
        editor.add_history_entry(&entry)?;
        history.iter().for_each(|file| drop(editor.append_history(file)));
        stop.store(false, Relaxed);
        let outcome = match entry.trim_end_matches(';') {
            ".quit" | ".exit" | "quit" | "exit" => break,
            command if is_command(command) => obey(database, &mut style, command),
            _ => style.answer(database, &entry, &stop.clone().into(), &Destination::Stdout),
        };
        if let Err(error) = outcome {
            format!("error: {error:#}").lines().enumerate().for_each(|(number, line)| {
                note(&format!("{}{line}", if number == 0 { "" } else { "       " }));
            });
        }
    }
    Ok(())
}

fn is_command(entry: &str) -> bool {
    entry.starts_with('.') || ["help", "quit", "exit"].contains(&entry)
}

/// A command, or the lines of a query. `None` at the end of the input.
fn read_entry(editor: &mut DefaultEditor) -> Result<Option<String>> {
    let mut lines = String::new();
    loop {
        match editor.readline(if lines.is_empty() { "whyoom> " } else { "   ...> " }) {
            Ok(line) => {
                lines = format!("{lines}\n{line}").trim().to_owned();
                if !lines.is_empty() && (line.trim().is_empty() || lines.ends_with(';') || is_command(&lines)) {
                    return Ok(Some(lines));
                }
            }
            Err(ReadlineError::Interrupted) => lines.clear(),
            Err(ReadlineError::Eof) => return Ok(None),
            Err(error) => return Err(error.into()),
        }
    }
}

fn obey(database: &Database, style: &mut Style, command: &str) -> Result<()> {
    let (name, argument) = command.split_once(' ').unwrap_or((command, ""));
    match (name, argument.trim().trim_matches('"')) {
        (".help" | "help" | ".tables" | ".schema", "") => {
            Destination::Stdout.write(&format!("{}\n{COMMANDS}", super::reference()))?;
        }
        (".columns" | ".schema", class) if !class.is_empty() => {
            let columns = database.columns_of(class).map_err(|error| explain(&error, class))?;
            Destination::Stdout.write(&(safe(&columns.join(", ")) + "\n"))?;
        }
        (".format" | ".mode", format) => {
            style.format = clap::ValueEnum::from_str(format, true).map_err(|_| anyhow!("choose text, csv or json"))?;
        }
        (".limit", rows) => style.limit = Some(rows.parse().map_err(|_| anyhow!("give a number of rows"))?),
        _ => bail!("that is no command\n{COMMANDS}"),
    }
    Ok(())
}

/// Queries may quote data from a dump, so the folder is private.
fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("whyoom");
    live::create_private_folder(&folder).ok()?;
    Some(folder.join("query-history"))
}
