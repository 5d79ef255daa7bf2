use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use whyoom_query::oql::{looks_like_oql, translate};

use crate::shop;

#[test]
fn the_common_forms_work() {
    let shop = shop();
    let cases = [
        ("SELECT o.number FROM shop.Order o", "1; 3"),
        ("SELECT number FROM INSTANCEOF shop.Order WHERE customer != null", "1; 2"),
        (r#"SELECT o.number FROM "shop\..*Order" o WHERE o.number / 2 > 0.5 AND o.number < 3"#, "2"),
        (r#"SELECT o.number FROM INSTANCEOF "shop\.Ord.*" o WHERE o.customer = null OR o.number IN (2, 9)"#, "3; 2"),
        ("SELECT DISTINCT toString(o.customer.name) AS who FROM INSTANCEOF shop.Order o WHERE o.number < 3", "Ada"),
        (r#"SELECT s.value.@length FROM java.lang.String s WHERE toString(s) LIKE "M.*e""#, "9"),
        (r#"SELECT s.@usedHeapSize FROM java.lang.String s WHERE toString(s) LIKE "Mill""#, ""),
        ("SELECT l.elementData[1].number, classof(l).@name FROM java.util.ArrayList l", "2,java.util.ArrayList"),
        ("SELECT inbounds(c).@length, dominators(c).size(), outbounds(c).@length FROM shop.Customer c", "2,2,3"),
        ("SELECT dominatorof(c).@clazz.@name FROM shop.Customer c", "java.lang.Object[]"),
        ("SELECT x.number FROM OBJECTS (SELECT OBJECTS inbounds(c) FROM shop.Customer c) x", "1; 2"),
        ("SELECT t.orders.size, t IMPLEMENTS org.eclipse.mat.snapshot.model.IClass FROM OBJECTS shop.Till t", "2,1"),
        ("SELECT o.number FROM (SELECT * FROM OBJECTS shop.RushOrder) o", "2"),
        ("SELECT o.number FROM shop.Order o WHERE o.customer IN (SELECT * FROM shop.Customer)", "1"),
        ("SELECT o.number FROM shop.RushOrder o UNION (SELECT toHex(o.number + 9) FROM shop.Order o)", "2; 0xa; 0xc"),
        (
            "SELECT toString(x) FROM OBJECTS (SELECT AS RETAINED SET * FROM shop.Customer) x WHERE x.coder = 0",
            "Ada; Mill Lane",
        ),
    ];
    for (query, rows) in cases {
        assert_eq!(shop.ask(query), rows, "{query}");
    }
}

#[test]
fn an_address_names_an_object() {
    let (shop, at) = (shop(), shop().customer);
    assert_eq!(shop.ask(&format!("SELECT c.@displayName FROM OBJECTS {at} c")), format!("shop.Customer @ {at}"));
    assert_eq!(shop.ask(&format!("SELECT o.number FROM shop.Order o WHERE o.customer.@objectAddress = {at}")), "1");
    assert!(shop.ask("SELECT OBJECTS o.customer FROM shop.RushOrder o").starts_with(&format!("{at},shop.Customer,")));
}

#[test]
fn deep_nesting_is_refused() {
    for opening in ["(", "- ", "toString(", "(SELECT * FROM a WHERE "] {
        let query = format!("SELECT * FROM a.B WHERE {}1{}", opening.repeat(5_000), ")".repeat(5_000));
        assert_eq!(translate(&query).unwrap_err().message, "the query is nested too deeply");
    }
}

const WORDS: &str = r#"SELECT FROM WHERE UNION OBJECTS INSTANCEOF DISTINCT AS RETAINED SET IN NOT LIKE IMPLEMENTS AND
    null s a.B toString inbounds count @length @ @é ( ) [ ] . , * / = - $ { " ' "x" 'é' 0x10 7L /* -- é GROUP ;"#;

fn check(query: &str) {
    looks_like_oql(query);
    if let Err(error) = translate(query) {
        assert!(error.position.is_some() && error.suggestion.is_some(), "{query}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_makes_the_translator_panic(
        words in prop::collection::vec(prop::sample::select(WORDS.split_whitespace().collect::<Vec<_>>()), 0..12),
        noise in any::<String>(),
    ) {
        for middle in [words.join(" "), words.concat(), noise] {
            check(&middle);
            check(&format!("SELECT {middle} FROM a.B s"));
            check(&format!("SELECT * FROM {middle}"));
            check(&format!("SELECT * FROM a.B s WHERE {middle}"));
        }
    }
}
