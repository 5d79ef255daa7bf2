use parquet::file::reader::SerializedFileReader;
use parquet::record::{Row, RowAccessor};

use crate::{Desk, shop};

fn rows(desk: &Desk, table: &str) -> Vec<Row> {
    let file = std::fs::File::open(desk.0.path().join(format!("out/{table}.parquet"))).unwrap();
    SerializedFileReader::new(file).unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_files_agree_with_the_queries_and_every_row_has_the_id() {
    let desk = Desk::with(shop("note"));
    desk.text(&["export", "a.hprof", "-o", "out", "--id", "web-1"]);
    let ask = |query: &str| desk.json(&["query", "a.hprof", query])["rows"][0][0].clone();
    for table in ["objects", "refs", "classes"] {
        let rows = rows(&desk, table);
        assert_eq!(ask(&format!("SELECT count(*) FROM {table}")), rows.len());
        assert!(rows.iter().all(|row| row.get_string(0).unwrap() == "web-1"));
    }
    let bytes: i64 = rows(&desk, "objects").iter().map(|row| row.get_long(3).unwrap()).sum();
    assert_eq!(ask("SELECT sum(shallow) FROM objects"), bytes);
    assert_eq!(rows(&desk, "findings")[0].get_string(8).unwrap(), "shop.Till.orders");
    desk.assert_refuses(&["export", "a.hprof", "-o", "out"], "already exists");
}
