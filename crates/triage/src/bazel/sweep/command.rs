//! The user's Bazel command, with the flags that a sweep adds.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::SweepError;
use super::state::run_name;

/// The commands that load or analyse. `run` and `clean` would do more than measure.
const VERBS: [&str; 6] = ["build", "test", "coverage", "cquery", "aquery", "query"];

/// `[PROGRAM] [STARTUP FLAGS] VERB [ARGUMENTS] [-- PATTERNS]`
pub(super) struct BazelCommand {
    pub program: OsString,
    startup: Vec<OsString>,
    verb: OsString,
    arguments: Vec<OsString>,
    patterns: Vec<OsString>,
}

impl BazelCommand {
    pub fn parse(words: &[OsString]) -> Result<Self, SweepError> {
        let verb = words.iter().position(|word| VERBS.iter().any(|verb| word == verb)).ok_or(SweepError::NoVerb)?;
        let (program, startup) = match &words[..verb] {
            [first, rest @ ..] if !first.as_encoded_bytes().starts_with(b"-") => (first.clone(), rest),
            startup => ("bazel".into(), startup),
        };
        // In `run //tool -- build`, the verb is `run`.
        if words[..verb].iter().any(|word| word == "--" || word == "run" || word == "clean") {
            return Err(SweepError::NoVerb);
        }
        let rest = &words[verb + 1..];
        let (arguments, patterns) = rest.split_at(rest.iter().position(|word| word == "--").unwrap_or(rest.len()));
        Ok(Self {
            program,
            startup: startup.to_vec(),
            verb: words[verb].clone(),
            arguments: arguments.to_vec(),
            patterns: patterns.to_vec(),
        })
    }

    /// The user's flags may undo `--nobuild`, but not the flags that follow theirs.
    pub fn measure(&self, output_base: &Path, run: &Path, heap_limit: u64) -> Command {
        let mut command = self.start(output_base, heap_limit);
        command.arg(flag(
            "--host_jvm_args=-Xlog:gc,gc+init:file=\"",
            &run.join("gc.log"),
            "\":uptime,tags:filecount=0",
        ));
        command.arg(&self.verb).args((self.verb == "build").then_some("--nobuild")).args(&self.arguments);
        command.arg(flag("--profile=", &run.join("profile.gz"), ""));
        command.args(["--generate_json_trace_profile", "--record_full_profiler_data", "--noslim_profile"]);
        command.args(["--heap_dump_on_oom", "--color=no", "--curses=no"]);
        // Otherwise `bazel-bin` in the workspace would point into the sweep's output base.
        command.args((self.verb != "query").then_some("--experimental_convenience_symlinks=ignore"));
        command.args(&self.patterns);
        command
    }

    /// It has no `-Xlog`: under `--batch` it starts a JVM of its own, which would overwrite the log of the run.
    pub fn shut_down(&self, output_base: &Path, heap_limit: u64) -> Command {
        let mut command = self.start(output_base, heap_limit);
        command.arg("shutdown");
        command
    }

    fn start(&self, output_base: &Path, heap_limit: u64) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.startup).arg(flag("--output_base=", output_base, ""));
        // A server ends by itself if the sweep is killed before it can shut it down.
        command.arg("--max_idle_secs=30").arg(format!("--host_jvm_args=-Xmx{}", run_name(heap_limit)));
        // An -Xms from the user's bazelrc would stop a JVM with a smaller limit from starting.
        command.arg("--host_jvm_args=-Xms16m");
        command
    }
}

fn flag(before: &str, path: &Path, after: &str) -> OsString {
    [before.as_ref(), path.as_os_str(), after.as_ref()].into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<BazelCommand, SweepError> {
        BazelCommand::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn flags_go_where_they_win_and_patterns_stay_last() {
        let command = parse("bazelisk --output_base=/mine build --build --profile=p -- //... -//slow").unwrap();
        let command = command.measure(Path::new("/own"), Path::new("/run"), 256 << 20);
        let words: Vec<_> = command.get_args().map(|word| word.to_str().unwrap().replace('\\', "/")).collect();
        let order = ["--output_base=/mine", "--output_base=/own", "--host_jvm_args=-Xmx256m", "build", "--nobuild"];
        let order = order.iter().chain(&["--build", "--profile=p", "--profile=/run/profile.gz", "--", "-//slow"]);
        assert!(order.map(|word| words.iter().position(|known| known == word).unwrap()).is_sorted());
        assert_eq!(command.get_program(), "bazelisk");
    }

    #[test]
    fn commands_that_do_more_than_measure_are_refused() {
        for line in ["clean", "run //tool -- build", "bazel run test", "//..."] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
