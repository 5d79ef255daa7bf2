#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// `@name`.
    Attribute,
    Number,
    /// In double or single quotes.
    Text,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'q> {
    pub kind: Kind,
    /// As it stands in the query.
    pub text: &'q str,
    pub at: usize,
}

impl<'q> Token<'q> {
    /// Whether it is that keyword or sign.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// What stands between the quotes. As in MAT, a backslash is itself.
    pub fn contents(&self) -> &'q str {
        &self.text[1..self.text.len() - 1]
    }
}

/// A character that fits nothing, such as a lone quote, is a sign.
pub fn tokens(query: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), skip_blanks(query));
    while let Some(first) = rest.chars().next() {
        let (kind, length) = measure(rest, first);
        tokens.push(Token { kind, text: &rest[..length], at: query.len() - rest.len() });
        rest = skip_blanks(&rest[length..]);
    }
    tokens
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("/*") => "*/",
            Some("//" | "--") => "\n",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

fn measure(text: &str, first: char) -> (Kind, usize) {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let start = first.len_utf8();
    let run = |belongs: &dyn Fn(char) -> bool| text[start..].find(|c| !belongs(c)).map_or(text.len(), |at| start + at);
    match first {
        '"' | '\'' => text[1..].find(first).map_or((Kind::Sign, 1), |at| (Kind::Text, at + 2)),
        '@' => (Kind::Attribute, run(&is_in_word)),
        '0'..='9' => (Kind::Number, run(&|c| c.is_ascii_alphanumeric() || c == '.')),
        _ if is_in_word(first) => (Kind::Word, run(&is_in_word)),
        _ if ["<=", ">=", "!=", "<>"].iter().any(|sign| text.starts_with(sign)) => (Kind::Sign, 2),
        _ => (Kind::Sign, start),
    }
}
