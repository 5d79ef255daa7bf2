//! A JVM's command line.

use finding::Bytes;

/// Launcher options whose value is the next word.
const TAKE_A_VALUE: [&str; 12] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--source",
];

/// Splits `java FLAGS MAIN ARGUMENTS` into the flags and the rest.
pub fn split_command_line(words: &[String]) -> (Vec<String>, String) {
    let mut words = words.iter().skip(1).map(String::as_str).peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next_if(|word| word.starts_with(['-', '@'])) {
        match word {
            "-jar" | "-m" | "--module" => break,
            _ if TAKE_A_VALUE.contains(&word) => drop(words.next()),
            _ => flags.push(word.to_owned()),
        }
    }
    (flags, words.collect::<Vec<_>>().join(" "))
}

/// The JVM joins its flags with spaces, so only a dash tells where the next one starts.
pub fn split_joined(joined: &str) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in joined.split_whitespace() {
        match flags.last_mut() {
            Some(flag) if !word.starts_with('-') => *flag = format!("{flag} {word}"),
            _ => flags.push(word.to_owned()),
        }
    }
    flags
}

/// The size that the last flag with one of these prefixes sets.
pub fn size(flags: &[String], prefixes: &[&str]) -> Option<u64> {
    let value = flags.iter().rev().find_map(|flag| prefixes.iter().find_map(|prefix| flag.strip_prefix(prefix)))?;
    value.parse().ok().map(|Bytes(bytes)| bytes)
}

pub fn is_on(flags: &[String], name: &str) -> bool {
    let signs = flags.iter().filter_map(|flag| flag.strip_prefix("-XX:")?.strip_suffix(name));
    signs.rev().find(|sign| matches!(*sign, "+" | "-")) == Some("+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_class_follows_the_flags() {
        let split = |line: &str| split_command_line(&line.split(' ').map(String::from).collect::<Vec<_>>());
        assert_eq!(split("java -Xmx1g -cp a.jar Main -v"), (vec!["-Xmx1g".into()], "Main -v".into()));
        assert_eq!(split("java -jar app.jar -Xmx1g"), (vec![], "app.jar -Xmx1g".into()));
    }

    #[test]
    fn the_last_flag_wins() {
        let flags = split_joined("-Xmx1g -Dname=two words -XX:+UseZGC -XX:MaxHeapSize=64m -XX:-UseZGC -XX:+UseG1GC");
        assert_eq!(flags[1], "-Dname=two words");
        assert_eq!(size(&flags, &["-Xmx", "-XX:MaxHeapSize="]), Some(64 << 20));
        assert!(is_on(&flags, "UseG1GC") && !is_on(&flags, "UseZGC") && !is_on(&flags, "G1GC"));
    }
}
