//! JSON lines, as Docker, Logstash, Log4j and the journal write them.

use serde_json::{Map, Value};

const MESSAGE_KEYS: [&str; 7] = ["log", "message", "msg", "textpayload", "text", "line", "body"];

/// The texts in a JSON record that can be lines of a log. `None` if this is no such record.
pub(super) fn texts(line: &str) -> Option<Vec<String>> {
    let line = line.trim().trim_end_matches(',');
    if !(line.starts_with('{') && line.ends_with('}')) {
        return None;
    }
    let mut texts = Vec::new();
    collect("", &serde_json::from_str(line).ok()?, &mut texts);
    Some(texts)
}

// serde_json limits the depth of what it parses, and so of this recursion.
fn collect(key: &str, value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) if is_message(key, text) => texts.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect(key, item, texts)),
        Value::Object(fields) => {
            texts.extend(split_error(fields));
            fields.iter().for_each(|(key, value)| collect(&key.to_ascii_lowercase(), value, texts));
        }
        _ => {}
    }
}

fn is_message(key: &str, text: &str) -> bool {
    MESSAGE_KEYS.contains(&key) || text.contains([' ', '\n']) && !key.contains("time") && !key.contains("thread")
}

/// An error whose class and message are separate fields, put together as Java prints it.
fn split_error(fields: &Map<String, Value>) -> Option<String> {
    let strings = || fields.iter().filter_map(|(key, value)| Some((key.to_ascii_lowercase(), value.as_str()?)));
    let (class_key, class) = strings().find(|(_, text)| *text == "java.lang.OutOfMemoryError")?;
    if strings().any(|(_, text)| text.contains("OutOfMemoryError:")) {
        return None;
    }
    let shared_prefix = |key: &str| key.bytes().zip(class_key.bytes()).take_while(|(a, b)| a == b).count();
    let message = strings().filter(|(key, _)| key.ends_with("message")).max_by_key(|(key, _)| shared_prefix(key));
    Some(message.map_or(class.to_owned(), |(_, message)| format!("{class}: {message}")))
}
