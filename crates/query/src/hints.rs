//! Turns SQLite's complaints into errors with a position and a suggestion.

use java::simple_name;
use rusqlite::Statement;

use crate::functions::field_names;
use crate::session::Catalog;
use crate::{Error, FUNCTIONS, TABLES};

const KEYWORDS: &str = "SELECT FROM WHERE GROUP ORDER BY LIMIT HAVING JOIN DISTINCT UNION WITH DESC LIKE BETWEEN";
const WRITING: &str = "INSERT UPDATE DELETE REPLACE CREATE DROP ALTER ATTACH PRAGMA VACUUM";
const COMMON_FUNCTIONS: &str = "count sum avg min max length substr printf round coalesce lower upper group_concat";
const EXAMPLE: &str = "For example: SELECT class, count(*) FROM objects GROUP BY class";

pub fn message_of(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// `columns` are those of the classes' tables that the query names.
pub fn explain(catalog: &Catalog, query: &str, columns: &[String], error: &rusqlite::Error) -> Error {
    let message = message_of(error);
    let offset = match error {
        rusqlite::Error::SqlInputError { offset, .. } => usize::try_from(*offset).ok(),
        _ => None,
    };
    let first_word = query.split_whitespace().next().unwrap_or_default();
    if message == "not authorized" || WRITING.split(' ').any(|word| word.eq_ignore_ascii_case(first_word)) {
        return read_only(query);
    }
    let (problem, subject) = message.split_once(": ").unwrap_or((&message, ""));
    let name = subject.split(" - ").next().unwrap_or_default().trim_matches('"');
    let at = offset.or_else(|| find_word(query, name));
    let suggestion = match problem {
        _ if matches!(error, rusqlite::Error::MultipleStatement) => {
            return Error::new("there are several statements").at(query, query.find(';')).suggest("Run one at a time.");
        }
        "incomplete input" => {
            return Error::new("the query ends too early").at(query, query.trim_end().len()).suggest(EXAMPLE);
        }
        "no such table" => table_hint(catalog, name),
        "no such class" => class_hint(catalog, name).unwrap_or_else(|| no_class_hint(name)),
        "no such column" => column_hint(query, columns, name),
        "no such function" => function_hint(name),
        "no such field" => did_you_mean(nearest(name, field_names(&catalog.heap)))
            .unwrap_or_else(|| "No class in this dump has a field of that name.".to_owned()),
        "ambiguous column name" => format!("Put its table in front, as in o.{name}."),
        "unrecognized token" => {
            "Look for a missing quote: 'text' has single quotes, a \"name\" double ones.".to_owned()
        }
        _ if subject == "syntax error" => return syntax_error(query, &message, offset),
        _ if problem.starts_with("wrong number of arguments") => arguments_hint(problem),
        _ => return Error::new(&message).at(query, offset),
    };
    let message = if problem.starts_with("no such") { format!("{problem}: {name}") } else { message.clone() };
    Error::new(message).at(query, at).suggest(suggestion)
}

pub fn check_statement(sql: &str, statement: &Statement<'_>) -> Result<(), Error> {
    if !statement.readonly() {
        return Err(read_only(sql));
    }
    if statement.column_count() == 0 {
        return Err(Error::new("the query is empty").suggest(EXAMPLE));
    }
    if statement.parameter_count() > 0 {
        let name = statement.parameter_name(1).unwrap_or("?");
        let error = Error::new(format!("{name} is a parameter, and has no value")).at(sql, sql.find(name));
        return Err(error.suggest("Write the value itself, or put a name that has such a sign in double quotes."));
    }
    Ok(())
}

pub fn check_class(catalog: &Catalog, query: &str, class: &str) -> Result<(), Error> {
    catalog.class_rank(class).map(drop).ok_or_else(|| {
        let hint = class_hint(catalog, class).unwrap_or_else(|| no_class_hint(class));
        Error::new(format!("no such class: {class}")).at(query, find_word(query, class)).suggest(hint)
    })
}

/// SQL's names ignore case, so the tables of two obfuscated classes such as `a.b` and `a.B` would be one.
pub fn check_case(catalog: &Catalog, sql: &str, class: &str) -> Result<(), Error> {
    let mut twins = catalog.class_names.iter().filter(|name| *name != class && name.eq_ignore_ascii_case(class));
    match twins.find_map(|twin| Some((twin, sql.find(&format!("\"{twin}\""))?))) {
        Some((twin, at)) => Err(Error::new(format!("SQL cannot tell {twin} from {class}"))
            .at(sql, at)
            .suggest(format!("Read one as objects WHERE class = '{twin}', with field(address, 'name')."))),
        None => Ok(()),
    }
}

fn read_only(query: &str) -> Error {
    let start = query.len() - query.trim_start().len();
    Error::new("a dump can only be read").at(query, start).suggest("Start with SELECT, or with WITH to name a result.")
}

fn syntax_error(query: &str, message: &str, offset: Option<usize>) -> Error {
    let (before, after) = offset.and_then(|at| query.split_at_checked(at)).unwrap_or_default();
    let word = after.split_whitespace().next().unwrap_or_default();
    if word.to_ascii_lowercase().starts_with("references") {
        return Error::new(message).at(query, offset).suggest("REFERENCES is a keyword; the table is called refs.");
    }
    // A mistyped keyword often passes for an alias, and SQLite stumbles over the word after it.
    for suspect in [word].into_iter().chain(before.split_whitespace().next_back()) {
        let upper = suspect.to_ascii_uppercase();
        let is_typo = |keyword: &&str| keyword.len() > 2 && strsim::osa_distance(keyword, &upper) == 1;
        if let Some(keyword) = KEYWORDS.split(' ').find(is_typo) {
            let at = if suspect == word { offset } else { before.rfind(suspect) };
            return Error::new(format!("near \"{suspect}\": syntax error"))
                .at(query, at)
                .suggest(format!("Did you mean {keyword}?"));
        }
    }
    let hint = "The order is SELECT, FROM, WHERE, GROUP BY, ORDER BY, LIMIT. A field named like a keyword needs double quotes.";
    Error::new(message).at(query, offset).suggest(hint)
}

fn table_hint(catalog: &Catalog, name: &str) -> String {
    let names = TABLES.map(|table| table.name);
    let table = if name.eq_ignore_ascii_case("references") { Some("refs") } else { nearest(name, names) };
    did_you_mean(table).or_else(|| class_hint(catalog, name)).unwrap_or_else(|| {
        format!("The tables are {}, and each class under its full name: \"java.util.HashMap\".", names.join(", "))
    })
}

fn class_hint(catalog: &Catalog, name: &str) -> Option<String> {
    let names = || catalog.class_names.iter().map(String::as_str);
    let by_simple_name = || {
        let simple = nearest(simple_name(name), names().map(simple_name))?;
        names().filter(|known| simple_name(known) == simple).min_by_key(|known| !known.starts_with("java."))
    };
    let class = nearest(name, names()).filter(|_| name.contains('.')).or_else(by_simple_name)?;
    Some(format!("Did you mean \"{class}\"?"))
}

fn no_class_hint(name: &str) -> String {
    let pattern = simple_name(name).replace('\'', "''");
    format!("A dump has only the classes that were loaded. Try: SELECT name FROM classes WHERE name LIKE '%{pattern}%'")
}

fn column_hint(query: &str, class_columns: &[String], name: &str) -> String {
    let (bare, lower) = (name.rsplit('.').next().unwrap_or(name), query.to_ascii_lowercase());
    let named = TABLES.iter().filter(|table| find_word(&lower, table.name).is_some());
    let mut columns: Vec<&str> = class_columns.iter().map(String::as_str).collect();
    columns.extend(named.flat_map(|table| table.columns).map(|(column, _)| *column));
    match nearest(bare, columns.iter().copied()) {
        Some(column) if column != bare => format!("Did you mean {column}?"),
        _ if query.contains(&format!("\"{name}\"")) => format!("If it is text, write it in single quotes: '{name}'."),
        _ if columns.is_empty() => EXAMPLE.to_owned(),
        _ => format!("The columns are {}.", columns[..columns.len().min(40)].join(", ")),
    }
}

fn function_hint(name: &str) -> String {
    let own = FUNCTIONS.map(|(call, _)| call.split('(').next().unwrap_or(call));
    did_you_mean(nearest(name, own.into_iter().chain(COMMON_FUNCTIONS.split(' '))))
        .unwrap_or_else(|| format!("Beside SQLite's own, the functions are {}.", own.join(", ")))
}

fn arguments_hint(problem: &str) -> String {
    let name = problem.rsplit(' ').next().unwrap_or_default().trim_end_matches(')');
    let call = FUNCTIONS.iter().find(|(call, _)| call.starts_with(name));
    call.map_or_else(|| "It is one of SQLite's own functions.".to_owned(), |(call, _)| format!("Write {call}."))
}

fn did_you_mean(name: Option<&str>) -> Option<String> {
    name.map(|name| format!("Did you mean {name}?"))
}

/// The candidate that a slip of the fingers would explain.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (typed, most) = (typed.to_lowercase(), (typed.len() / 3).clamp(1, 3));
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= most);
    let (distance, best) = near.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name)).min()?;
    (distance <= most).then_some(best)
}

fn find_word(query: &str, word: &str) -> Option<usize> {
    let is_inside = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone =
        |at: &usize| !query[..*at].ends_with(is_inside) && !query[at + word.len()..].starts_with(is_inside);
    query.match_indices(word).map(|(at, _)| at).find(stands_alone).filter(|_| !word.is_empty())
}
