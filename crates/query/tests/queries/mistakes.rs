use crate::shop;

#[test]
fn a_wrong_query_gets_its_position_and_a_suggestion() {
    let shop = shop();
    let cases = [
        ("SELECT clas FROM objects", (1, 8), "Did you mean class?"),
        ("SELECT 'é',\n  numbr FROM \"shop.Order\"", (2, 3), "Did you mean number?"),
        ("SELECT * FROM object", (1, 15), "Did you mean objects?"),
        ("SELECT * FROM Customer", (1, 15), "\"shop.Customer\""),
        ("SELECT * FROM references", (1, 15), "refs"),
        ("SELECT class FORM objects", (1, 14), "Did you mean FROM?"),
        ("SELECT retaind(address) FROM objects", (1, 8), "Did you mean retained?"),
        ("SELECT field(address, 'nmae') FROM objects", (1, 24), "Did you mean name?"),
        ("SELECT field(address) FROM objects", (1, 8), "field(address, 'name')"),
        ("SELECT * FROM objects WHERE class = \"byte[]\"", (1, 37), "'byte[]'"),
        ("SELECT * FROM objects WHERE", (1, 28), "For example"),
        ("SELECT 1; SELECT 2", (1, 9), "one at a time"),
        ("SELECT * FROM shop.Ordr", (1, 15), "\"shop.Order\""),
        ("SELECT o.@retainedHeapSiz FROM shop.Order o", (1, 10), "@retainedHeapSize"),
        ("SELECT count(*) FROM shop.Order", (1, 8), "SELECT count(*) FROM \"shop.Order\""),
        ("SELECT * FROM shop.Order ORDER BY number", (1, 26), "FROM \"shop.Order\" ORDER BY number"),
        ("SELECT * FROM ${snapshot}.getClasses()", (1, 15), "SELECT * FROM classes"),
    ];
    for (query, place, suggestion) in cases {
        let error = shop.refuse(query);
        assert_eq!(error.position.map(|at| (at.line, at.column)), Some(place), "{query}: {error}");
        assert!(error.suggestion.as_ref().is_some_and(|text| text.contains(suggestion)), "{query}: {error}");
    }
}
