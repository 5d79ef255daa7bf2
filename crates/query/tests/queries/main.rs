mod mistakes;
mod oql;
mod sql;

use std::sync::Arc;

use heap::{Address, Heap, Value};
use hprof::builder::DumpBuilder;
use whyoom_query::{Database, Error, Interrupt};

/// A till with two orders of one customer, a weakly held order, and one that is garbage.
struct Shop {
    heap: Arc<Heap>,
    database: Database,
    orders: Address,
    customer: Address,
}

fn shop() -> Shop {
    let mut dump = DumpBuilder::new();
    let (name, street) = (dump.string("Ada"), dump.string("Mill Lane"));
    let customer = dump.instance("shop.Customer", &[("name", name.into()), ("address", street.into())]);
    let mut order = |class: &str, number, customer: Address| {
        dump.instance(class, &[("number", Value::Int(number)), ("customer", customer.into())])
    };
    let [first, weak, _garbage] =
        [(1, customer), (3, Address::NULL), (4, customer)].map(|(n, by)| order("shop.Order", n, by));
    dump.define("shop.RushOrder", "shop.Order", Address::NULL, &[]);
    let second = dump.instance("shop.RushOrder", &[("number", Value::Int(2)), ("customer", customer.into())]);
    let orders = dump.list(&[first, second]);
    let reference = dump.instance("java.lang.ref.WeakReference", &[("referent", weak.into())]);
    dump.set_static("shop.Till", "orders", orders.into());
    dump.thread("clerk", &[], &[("shop.Till.ring", &[reference])]);
    let loader = dump.instance("java.lang.ClassLoader", &[]);
    dump.define("plugin.Main", "java.lang.Object", loader, &[]);
    dump.root(loader);
    let input = source::Input::from_bytes("shop.hprof", dump.finish());
    let heap = Arc::new(Heap::open(&input, &heap::Options::default()).unwrap());
    Shop { database: Database::new(heap.clone()), heap, orders, customer }
}

impl Shop {
    /// The rows, as `a,b; c,d`.
    fn ask(&self, query: &str) -> String {
        let table =
            self.database.run(query, 1000, &Interrupt::default()).unwrap_or_else(|error| panic!("{query}: {error}"));
        let line = |row: &Vec<_>| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        table.rows.iter().map(line).collect::<Vec<_>>().join("; ")
    }

    fn refuse(&self, query: &str) -> Error {
        self.database.run(query, 1000, &Interrupt::default()).expect_err(query)
    }
}
