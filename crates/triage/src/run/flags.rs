//! The environment that makes a command's JVMs leave evidence. The user's own flags come later, and so win.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn add(command: &mut Command, folder: &Path) {
    let at = |name: &str| folder.join(name).display().to_string();
    let mut for_all = vec![
        "-XX:+HeapDumpOnOutOfMemoryError".to_owned(),
        format!("-XX:HeapDumpPath={}", folder.display()),
        format!("-XX:ErrorFile={}", at("hs_err_pid%p.log")),
    ];
    if runs_java_8(command) {
        // Later versions accept these too, with a warning.
        for_all.extend([format!("-Xloggc:{}", at("gc-%p.log")), "-XX:+PrintGCDetails".to_owned()]);
    } else {
        // -Xlog would stop Java 8, which does not read this variable.
        let log = format!("-Xlog:gc*:file=\"{}\":time,uptime,level,tags", at("gc-%p.log"));
        prepend(command, "JDK_JAVA_OPTIONS", &[log]);
    }
    prepend(command, "JAVA_TOOL_OPTIONS", &for_all);
}

fn prepend(command: &mut Command, variable: &str, flags: &[String]) {
    let mut value = OsString::from(flags.iter().map(|flag| quoted(flag)).collect::<Vec<_>>().join(" "));
    if let Some(own) = env::var_os(variable) {
        value.extend([" ".into(), own]);
    }
    command.env(variable, value);
}

/// Both variables know quotes, and no escapes.
fn quoted(flag: &str) -> String {
    let needs_quotes = flag.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\''));
    if needs_quotes { format!("'{}'", flag.replace('\'', "'\"'\"'")) } else { flag.to_owned() }
}

/// Goes by the command if it is `java`, and else by the JDK that a start script would choose.
fn runs_java_8(command: &Command) -> bool {
    let program = Path::new(command.get_program());
    let on_path =
        || env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("java")).find(|java| java.is_file());
    let java = match program.file_stem().is_some_and(|name| name == "java") {
        true if program.components().count() > 1 => Some(program.to_owned()),
        true => on_path(),
        false => env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin/java")).or_else(on_path),
    };
    let Some(java) = java.and_then(|java| java.canonicalize().ok()) else { return false };
    // Java 8 is the last with lib/rt.jar.
    let home = java.ancestors().nth(2).unwrap_or(&java);
    ["lib/rt.jar", "jre/lib/rt.jar"].iter().any(|jar| home.join(jar).is_file())
}
