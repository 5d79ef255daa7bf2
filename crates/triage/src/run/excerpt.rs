//! The parts of a command's output that are about memory. The rest is none of our business, and is not kept.

const TRIGGERS: [&str; 4] =
    ["OutOfMemoryError", "insufficient memory for the Java", "Failed to start thread", "Dumping heap to "];
/// Enough for a stack trace with its causes.
const LINES_AFTER: usize = 200;
const LONGEST_LINE: usize = 4 << 10;
const LARGEST: usize = 1 << 20;

#[derive(Default)]
pub struct Excerpt {
    text: String,
    line: Vec<u8>,
    lines_wanted: usize,
}

impl Excerpt {
    pub fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece.iter().take(LONGEST_LINE - self.line.len()));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        // The JVM echoes our own -XX:+HeapDumpOnOutOfMemoryError.
        let text = line.replace("OnOutOfMemoryError", "");
        if TRIGGERS.iter().any(|trigger| text.contains(trigger)) {
            self.lines_wanted = LINES_AFTER;
        }
        if self.lines_wanted > 0 && self.text.len() < LARGEST {
            self.lines_wanted -= 1;
            self.text.extend([line.trim_end(), "\n"]);
        }
        self.line.clear();
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_failure_is_kept_however_the_output_is_split() {
        let output =
            "Picked up: -XX:+HeapDumpOnOutOfMemoryError\nsecret\njava.lang.OutOfMemoryError: Metaspace\n\tat A.b";
        for size in [1, 7, 1000] {
            let mut excerpt = Excerpt::default();
            output.as_bytes().chunks(size).for_each(|chunk| excerpt.feed(chunk));
            assert_eq!(excerpt.finish(), "java.lang.OutOfMemoryError: Metaspace\n\tat A.b\n");
        }
    }
}
