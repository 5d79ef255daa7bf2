use finding::Count;
use maud::{Markup, html};

use crate::render::words;
use crate::term::safe;

/// How much of each list and each text a page shows, which is what bounds its size.
#[derive(Clone, Copy)]
pub struct Room {
    pub items: usize,
    characters: usize,
}

impl Room {
    pub const AMPLE: Self = Self { items: 64, characters: 3200 };

    pub fn halved(self) -> Option<Self> {
        (self.items > 1).then_some(Self { items: self.items / 2, characters: self.characters / 2 })
    }

    /// Foreign text, with what would hide or reorder it shown as escapes.
    pub fn text(self, text: &str) -> String {
        match text.char_indices().nth(self.characters) {
            Some((end, _)) => safe(&text[..end]) + "…",
            None => safe(text),
        }
    }

    /// A sentence, with what stands between backticks as code.
    pub fn prose(self, sentence: &str) -> Markup {
        html! {
            @for (is_code, span) in words::spans(&self.text(sentence)) {
                @if is_code { code { (span) } } @else { (span) }
            }
        }
    }

    /// A sentence that stands alone, so its first word gets a capital unless it is a name from code.
    pub fn heading(self, sentence: &str) -> Markup {
        let is_word = sentence.split(' ').next().is_some_and(|word| word.bytes().all(|c| c.is_ascii_lowercase()));
        match sentence.split_at_checked(1).filter(|_| is_word) {
            Some((first, rest)) => self.prose(&(first.to_ascii_uppercase() + rest)),
            None => self.prose(sentence),
        }
    }

    pub fn first<T>(self, items: &[T]) -> &[T] {
        &items[..items.len().min(self.items)]
    }

    /// Says what [`Room::first`] left out.
    pub fn rest<T>(self, items: &[T]) -> Markup {
        html! {
            @if items.len() > self.items {
                p.quiet { (Count((items.len() - self.items) as u64).to_string()) " more in " code { "--format json" } }
            }
        }
    }

    pub fn list(self, sentences: &[String]) -> Markup {
        html! {
            @if !sentences.is_empty() {
                ul { @for sentence in self.first(sentences) { li { (self.prose(sentence)) } } }
                (self.rest(sentences))
            }
        }
    }
}
