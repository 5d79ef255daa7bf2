use std::io::{Cursor, read_to_string};

use crate::{Desk, shop};

#[test]
fn it_holds_what_it_lists_and_no_text_from_the_heap() {
    let desk = Desk::with(shop("hunter2"));
    let listed = desk.json(&["bundle", ".", "-o", "issue.zip"]);
    let mut archive = zip::ZipArchive::new(Cursor::new(desk.read("issue.zip"))).unwrap();
    let members = listed["members"].as_array().unwrap();
    assert_eq!((members.len(), archive.len()), (7, 7));
    for member in members {
        let name = member["name"].as_str().unwrap();
        let text = read_to_string(archive.by_name(name).unwrap()).unwrap();
        let expected = if name == "README.txt" { "paths.txt" } else { "Order" };
        assert!(
            member["bytes"] == text.len() && text.contains(expected) && !text.contains("hunter2"),
            "{name}: {text}"
        );
    }
}

#[test]
fn a_log_alone_gives_a_bundle_too() {
    let desk = Desk::new();
    desk.write("app.log", b"java.lang.OutOfMemoryError: Metaspace\n");
    let listing = desk.text(&["bundle", "app.log", "-o", "issue.zip"]);
    assert!(listing.contains("diagnosis.md") && !listing.contains("histogram"), "{listing}");
    desk.assert_refuses(&["bundle", "app.log", "-o", "app.log"], "one of the inputs");
}
