use std::process::ExitCode;

use anyhow::Result;

use crate::output::Destination;

/// Print the JSON Schema of a diagnosis
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    Destination::Stdout.write(include_str!("../../diagnosis.schema.json"))?;
    Ok(ExitCode::SUCCESS)
}
