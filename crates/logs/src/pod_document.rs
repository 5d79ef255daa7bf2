//! `kubectl get pod` as JSON or YAML, and `docker inspect`. Unlike a log, each is one document and is parsed whole.

use std::io::{self, Read};

use serde_json::Value;

use crate::container::quantity;
use crate::text::{Quote, clipped, pattern};
use crate::{Container, Settings};

const SNIFFED: u64 = 64 << 10;
/// A larger document is read line by line, which still finds `OOMKilled`.
const MAX_DOCUMENT: u64 = 8 << 20;
const MAX_BRACKETS: usize = 5000;

/// Takes the start of the input, and all of it if it may be such a document.
pub(crate) fn take_document(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut document = Vec::new();
    input.take(SNIFFED).read_to_end(&mut document)?;
    if may_be_document(&String::from_utf8_lossy(&document)) {
        input.take(MAX_DOCUMENT).read_to_end(&mut document)?;
    }
    Ok(document)
}

fn may_be_document(text: &str) -> bool {
    let keys = ["\"apiVersion\"", "\"containerStatuses\"", "\"OOMKilled\""];
    keys.iter().any(|key| text.contains(key)) || may_be_yaml(text)
}

fn may_be_yaml(text: &str) -> bool {
    text.contains("apiVersion: v1") && text.contains("kind: Pod")
}

/// The document may have been pasted with its prompt, or between Markdown fences.
fn parse(lines: &[(u64, String)]) -> Option<Value> {
    let opens = |line: &str| {
        line.trim() == "[" || ["{", "[{", "apiVersion:"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let lines = lines.iter().map(|(_, line)| line.trim_end()).skip_while(|line| !opens(line));
    let belongs = |line: &&str| pattern!(r#"^(?:$|[-\[\]{}" \t]|\w+:)"#).is_match(line);
    let text = lines.take_while(belongs).collect::<Vec<_>>().join("\n");
    let json = serde_json::Deserializer::from_str(&text).into_iter::<Value>().next().and_then(Result::ok);
    json.or_else(|| has_few_brackets(&text).then(|| serde_yaml_ng::from_str(&text).ok()).flatten())
}

/// The YAML parser's time grows with the square of the brackets that are open.
fn has_few_brackets(text: &str) -> bool {
    text.bytes().filter(|byte| b"[{".contains(byte)).count() <= MAX_BRACKETS
}

pub(crate) fn containers(document: &[u8]) -> Vec<Container> {
    let text = String::from_utf8_lossy(document);
    if !may_be_document(&text) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for (raw, number) in document.split(|byte| *byte == b'\n').zip(1..) {
        lines.push((number, crate::text::without_decoration(&String::from_utf8_lossy(raw))));
    }
    let Some(root) = parse(&lines) else { return Vec::new() };
    let items = root.as_array().or(root["items"].as_array()).map_or(std::slice::from_ref(&root), Vec::as_slice);
    let mut containers: Vec<_> = items.iter().flat_map(|item| pod(item).chain(docker(item))).collect();
    if let Some(container) = containers.iter_mut().find(|container| container.is_oom_killed()) {
        let states = |line: &str| line.contains("OOMKilled") && !line.trim_end().ends_with("false,");
        let line = lines.iter().find(|(_, line)| states(line)).map_or(1, |(number, _)| *number);
        // Only the fact is quoted: a minified document is one line, with the environment in it.
        container.quotes.push(Quote { line, text: "OOMKilled".to_owned() });
    }
    containers
}

fn pod(pod: &Value) -> impl Iterator<Item = Container> {
    let statuses = list(&pod["status"]["containerStatuses"]).chain(list(&pod["status"]["initContainerStatuses"]));
    statuses.map(|status| {
        let mut specs = list(&pod["spec"]["containers"]).chain(list(&pod["spec"]["initContainers"]));
        let spec = specs.find(|spec| spec["name"] == status["name"]).unwrap_or(&Value::Null);
        let ends = [&status["state"]["terminated"], &status["lastState"]["terminated"]];
        let end = if ends[0].is_null() || ends[1]["reason"] == "OOMKilled" { ends[1] } else { ends[0] };
        let limit = spec["resources"]["limits"]["memory"].as_str().and_then(quantity);
        Container {
            name: clipped(status["name"].as_str().unwrap_or_default()),
            reason: end["reason"].as_str().map(clipped),
            exit_code: end["exitCode"].as_u64(),
            quotes: Vec::new(),
            restarts: status["restartCount"].as_u64().unwrap_or(0),
            settings: settings(limit, [&spec["env"], &spec["command"], &spec["args"]]),
        }
    })
}

fn docker(item: &Value) -> Option<Container> {
    let state = item.get("State").unwrap_or(item);
    let oom_killed = state["OOMKilled"].as_bool()?;
    let limit = quantity(&item["HostConfig"]["Memory"].to_string()).filter(|bytes| *bytes > 0);
    Some(Container {
        name: clipped(item["Name"].as_str().unwrap_or_default().trim_start_matches('/')),
        reason: oom_killed.then(|| "OOMKilled".to_owned()),
        exit_code: state["ExitCode"].as_u64(),
        quotes: Vec::new(),
        restarts: item["RestartCount"].as_u64().unwrap_or(0),
        settings: settings(limit, [&item["Config"]["Env"], &item["Config"]["Cmd"], &item["Args"]]),
    })
}

fn settings(container_limit: Option<u64>, with_flags: [&Value; 3]) -> Settings {
    let mut settings = Settings { container_limit, ..Settings::default() };
    with_flags.iter().for_each(|value| settings.read_flags(&value.to_string()));
    settings
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
