use whyoom_query::Interrupt;

use crate::shop;

#[test]
fn a_class_is_a_table_of_its_fields() {
    let shop = shop();
    let orders = r#"SELECT number, strength, text(field(customer, 'name')) FROM "shop.Order" ORDER BY 1"#;
    assert_eq!(shop.ask(orders), "1,strong,Ada; 3,weak,null; 4,unreachable,Ada");
    let customers = r#"SELECT address, text("Customer.address") FROM "shop.Customer""#;
    assert_eq!(shop.ask(customers), format!("{},Mill Lane", shop.customer));
    assert_eq!(shop.ask(r#"SELECT max(length) FROM "byte[]""#), "9");
}

#[test]
fn functions_read_objects() {
    let shop = shop();
    let query = format!(
        "SELECT size(a), field(element(field(a, 'elementData'), 1), 'number'), text(dominator(a)), retained(a), \
         size(0x8) FROM (SELECT '{}' a)",
        shop.orders
    );
    let retained = shop.heap.retained(shop.heap.find(shop.orders).unwrap());
    assert_eq!(shop.ask(&query), format!("2,2,shop.Till,{retained},null"));
}

#[test]
fn the_small_tables_list_threads_loaders_and_roots() {
    let shop = shop();
    assert_eq!(shop.ask("SELECT name, method FROM threads JOIN frames ON thread = address"), "clerk,shop.Till.ring");
    assert_eq!(shop.ask("SELECT c.name, kind FROM loaders l JOIN classes c ON loader = l.address JOIN roots r ON r.address = l.address"), "plugin.Main,JNI global");
    assert_eq!(shop.ask("SELECT objects, unreachable_objects FROM classes WHERE name = 'shop.Order'"), "2,1");
    assert_eq!(shop.ask("SELECT field, class_of(target) FROM refs WHERE strength = 'weak'"), "referent,shop.Order");
}

/// A unary plus hides a column from the planner.
#[test]
fn lookups_and_orders_agree_with_a_plain_scan() {
    let shop = shop();
    let pairs = [
        ("objects", "address"),
        ("objects", "class"),
        ("objects", "dominator"),
        ("objects", "class_address"),
        ("refs", "source"),
        ("refs", "target"),
        ("classes", "superclass"),
    ];
    for (table, column) in pairs {
        let join = |sign| {
            format!(
                "SELECT count(*), sum(b.rowid % 1000) FROM {table} a CROSS JOIN {table} b ON {sign}b.{column} = a.{column}"
            )
        };
        assert_eq!(shop.ask(&join("")), shop.ask(&join("+")), "{table}.{column}");
        assert_ne!(
            shop.ask(&format!("EXPLAIN QUERY PLAN {}", join(""))),
            shop.ask(&format!("EXPLAIN QUERY PLAN {}", join("+")))
        );
    }
    for keys in ["class", "strength", "dominator", "class, strength", "strength, class"] {
        let group = |sign| format!("SELECT {keys}, count(*), sum(shallow) FROM objects GROUP BY {sign}{keys}");
        assert_eq!(shop.ask(&group("")), shop.ask(&group("+")), "{keys}");
        assert!(!shop.ask(&format!("EXPLAIN QUERY PLAN {}", group(""))).contains("B-TREE"), "{keys}");
    }
}

#[test]
fn a_falling_order_does_not_bring_back_the_sort_of_all_objects() {
    let shop = shop();
    let plan = shop.ask("EXPLAIN QUERY PLAN SELECT class, count(*) FROM objects GROUP BY 1 ORDER BY 2 DESC");
    assert!(!plan.contains("FOR GROUP BY"), "{plan}");
    let falling = |sign| shop.ask(&format!("SELECT class FROM objects GROUP BY {sign}class ORDER BY {sign}class DESC"));
    assert_eq!(falling(""), falling("+"));
}

#[test]
fn an_address_may_be_written_without_quotes() {
    let shop = shop();
    assert_eq!(shop.ask(&format!(r#"SELECT count(*) FROM "shop.Order" WHERE customer = {}"#, shop.customer)), "2");
    assert_eq!(shop.ask(&format!("SELECT class FROM objects WHERE address = {}", shop.customer)), "shop.Customer");
}

#[test]
fn the_limit_cuts_and_says_so() {
    let run = |limit| shop().database.run("VALUES (1), (2)", limit, &Interrupt::default()).unwrap();
    assert_eq!([1, 2].map(run).map(|table| (table.rows.len(), table.truncated)), [(1, true), (2, false)]);
}

#[test]
fn an_endless_query_can_be_interrupted() {
    let (shop, interrupt) = (shop(), Interrupt::default());
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
    let outcome = shop.database.stream(endless, &interrupt, |_, _| {
        interrupt.raise();
        std::ops::ControlFlow::Continue(())
    });
    assert!(outcome.unwrap_err().interrupted);
}

#[test]
fn nothing_can_be_written() {
    let (shop, folder) = (shop(), tempfile::tempdir().unwrap());
    let file = folder.path().join("copy.db").display().to_string();
    let queries = [
        "DELETE FROM objects",
        "CREATE TABLE t(a)",
        "PRAGMA temp_store = 2",
        &format!("ATTACH '{file}' AS a"),
        &format!("/**/ VACUUM INTO '{file}'"),
    ];
    for query in queries {
        assert_eq!(shop.refuse(query).message, "a dump can only be read", "{query}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
