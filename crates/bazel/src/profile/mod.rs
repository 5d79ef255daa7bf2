//! Bazel's JSON trace profile, read as a stream.

mod events;
mod nesting;
mod outline;

pub(crate) use events::{Kind, read_events};
pub use outline::Outline;
pub(crate) use outline::{Function, is_anonymous};

/// A profile with its outline. Its calls are not kept: the study reads them again.
pub struct Profile {
    pub input: source::Input,
    pub outline: Outline,
}

impl Profile {
    pub fn read(input: source::Input) -> Result<Self, source::Error> {
        Ok(Self { outline: Outline::read(input.stream()?), input })
    }
}

/// Whether a file that starts with `head` is a trace that Bazel wrote, rather than another tool.
pub fn is_profile(head: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&head[..head.len().min(4096)]);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    let has_header = start.contains("\"otherData\"") && start.contains("\"output_base\"");
    start.starts_with(['{', '[']) && (has_header || start.contains("\"build phase marker\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bazels_traces_are_profiles() {
        assert!(is_profile(br#"{"otherData":{"build_id":"1","output_base":"/b"},"traceEvents":["#));
        assert!(!is_profile(br#"{"otherData":{"version":"Chrome"},"traceEvents":["#));
        assert!(!is_profile(br#"log: "otherData" has "output_base""#));
    }
}
