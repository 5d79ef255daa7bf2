//! Each rule for naming a holder and reaching a verdict, on a tiny dump.

use finding::{Area, Category, Diagnosis, Remedy};
use heap::{Address, Heap, Options, Value, ValueType};
use hprof::builder::DumpBuilder;
use whyoom_leaks::{Mismatch, census, diagnose, mismatch};

const FAILING: &str = "java.lang.OutOfMemoryError.<init>";

fn heap(build: impl FnOnce(&mut DumpBuilder)) -> Heap {
    let mut dump = DumpBuilder::new();
    build(&mut dump);
    Heap::open(&source::Input::from_bytes("test.hprof", dump.finish()), &Options::default()).unwrap()
}

fn alone(build: impl FnOnce(&mut DumpBuilder)) -> Diagnosis {
    diagnose(&heap(build), |_| Vec::new()).unwrap()
}

/// Diagnoses the dumps that `build` gives for each of `sizes`.
fn series(sizes: &[usize], build: impl Fn(&mut DumpBuilder, usize)) -> Diagnosis {
    let (last, earlier) = sizes.split_last().unwrap();
    let earlier = earlier.iter().map(|size| census(&heap(|dump| build(dump, *size))).unwrap()).collect();
    diagnose(&heap(|dump| build(dump, *last)), |_| earlier).unwrap()
}

fn holders(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.findings[0].holders.iter().map(|holder| holder.name.as_str()).collect()
}

fn orders(dump: &mut DumpBuilder, count: usize) -> Vec<Address> {
    let mut order = |_| {
        let lines = dump.zeros(10_000);
        dump.instance("shop.Order", &[("lines", lines.into())])
    };
    (0..count).map(&mut order).collect()
}

fn keep(dump: &mut DumpBuilder, field: &str, elements: &[Address]) -> Address {
    let list = dump.list(elements);
    dump.set_static("shop.Shop", field, list.into());
    list
}

/// Each in a loader of its own. Gives the loaders and the plugins.
fn plugins(dump: &mut DumpBuilder, count: usize) -> (Vec<Address>, Vec<Address>) {
    dump.define("shop.Loader", "java.lang.ClassLoader", Address::NULL, &[]);
    let mut plugin = |_| {
        let loader = dump.instance("shop.Loader", &[]);
        dump.define("shop.Plugin", "java.lang.Object", loader, &[]);
        (loader, dump.instance("shop.Plugin", &[]))
    };
    (0..count).map(&mut plugin).unzip()
}

#[test]
fn the_holder_is_the_nearest_field_above_the_container() {
    let diagnosis = alone(|dump| {
        let orders = orders(dump, 100);
        let list = dump.list(&orders);
        let till = dump.instance("shop.Till", &[("open", list.into())]);
        dump.set_static("shop.Shop", "till", till.into());
    });
    assert_eq!((holders(&diagnosis), diagnosis.verdict.category), (vec!["shop.Till.open"], Category::Undetermined));
    let frees = diagnosis.findings[0].frees.unwrap();
    assert_eq!((frees.objects, frees.bytes), (202, 100 * (10_016 + 16) + 416 + 24));
}

#[test]
fn both_of_two_holders_are_named() {
    let diagnosis = alone(|dump| {
        let orders = orders(dump, 100);
        keep(dump, "open", &orders);
        keep(dump, "audited", &orders);
        keep(dump, "latest", &orders[..5]);
    });
    assert_eq!(holders(&diagnosis), ["shop.Shop.open", "shop.Shop.audited"]);
}

#[test]
fn a_field_beats_the_frame_that_failed() {
    let diagnosis = alone(|dump| {
        let orders = orders(dump, 100);
        let list = keep(dump, "open", &orders);
        dump.thread("main", &[], &[(FAILING, &[]), ("shop.Shop.add", &[list, orders[0]])]);
    });
    assert_eq!((holders(&diagnosis), diagnosis.verdict.category), (vec!["shop.Shop.open"], Category::Undetermined));
    assert!(diagnosis.findings[0].details[0].contains("thread main in shop.Shop.add"));
}

#[test]
fn a_spike_belongs_to_the_outermost_frame_that_holds_it() {
    let diagnosis = alone(|dump| {
        let orders = orders(dump, 100);
        let list: &[Address] = &[dump.list(&orders)];
        let frames = [
            (FAILING, &[][..]),
            ("java.util.ArrayList.grow", list),
            ("shop.Report.fill", list),
            ("shop.Report.build", list),
            ("shop.Shop.main", &[]),
        ];
        dump.thread("main", &[], &frames);
    });
    assert_eq!((holders(&diagnosis), diagnosis.verdict.category), (vec!["frame shop.Report.build"], Category::Spike));
}

#[test]
fn a_field_of_the_object_that_main_runs_is_no_spike() {
    let diagnosis = alone(|dump| {
        let orders = orders(dump, 100);
        let sessions = dump.list(&orders);
        let server = dump.instance("shop.Server", &[("sessions", sessions.into())]);
        dump.thread("main", &[], &[(FAILING, &[]), ("shop.Server.serve", &[server]), ("shop.Shop.main", &[])]);
    });
    assert_eq!(
        (holders(&diagnosis), diagnosis.verdict.category),
        (vec!["shop.Server.sessions"], Category::Undetermined)
    );
}

#[test]
fn a_thread_local_is_named_after_the_field_of_its_key() {
    let diagnosis = alone(|dump| {
        let entry_class = "java.lang.ThreadLocal$ThreadLocalMap$Entry";
        dump.define(entry_class, "java.lang.ref.WeakReference", Address::NULL, &[("value", ValueType::Object)]);
        let key = dump.instance("java.lang.ThreadLocal", &[]);
        dump.set_static("shop.Shop", "basket", key.into());
        for number in 0..20 {
            let orders = orders(dump, 5);
            let list = dump.list(&orders);
            let entry = dump.instance(entry_class, &[("referent", key.into()), ("value", list.into())]);
            let table = dump.array(&[entry]);
            dump.thread(&format!("worker-{number}"), &[("threadLocals", table.into())], &[]);
        }
    });
    assert_eq!(holders(&diagnosis), ["shop.Shop.basket"]);
    assert_eq!(diagnosis.findings[0].holders[0].remedy, Some(Remedy::RemoveThreadLocal));
}

#[test]
fn a_thread_that_holds_a_loader_in_two_ways_is_the_holder() {
    let with_target = |holds_plugin: bool| {
        alone(|dump| {
            let (loaders, plugins) = plugins(dump, 10);
            for (number, (loader, plugin)) in loaders.into_iter().zip(plugins).enumerate() {
                let target = if holds_plugin { plugin } else { Address::NULL };
                dump.thread(
                    &format!("poll-{number}"),
                    &[("contextClassLoader", loader.into()), ("target", target.into())],
                    &[],
                );
            }
        })
    };
    assert_eq!(holders(&with_target(false)), ["java.lang.Thread.contextClassLoader"]);
    assert_eq!(holders(&with_target(true)), ["thread poll-*"]);
}

#[test]
fn the_current_loader_is_a_remainder_and_no_second_holder() {
    let diagnosis = alone(|dump| {
        let (_, plugins) = plugins(dump, 10);
        keep(dump, "listeners", &plugins);
        dump.set_static("shop.Shop", "current", plugins[9].into());
    });
    assert_eq!(holders(&diagnosis), ["shop.Shop.listeners"]);
    assert_eq!(diagnosis.findings[0].frees.unwrap().loaders, 9);
}

#[test]
fn a_small_leak_of_loaders_ranks_above_a_large_steady_list() {
    let diagnosis = series(&[4, 12], |dump, size| {
        let (orders, (_, plugins)) = (orders(dump, 500), plugins(dump, size));
        keep(dump, "catalog", &orders);
        keep(dump, "listeners", &plugins);
    });
    assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (Category::Leak, Some(Area::Metaspace)));
    assert_eq!(holders(&diagnosis), ["shop.Shop.listeners"]);
    assert!(diagnosis.cleared[0].starts_with("shop.Shop.catalog holds 4.8 MiB"), "{:?}", diagnosis.cleared);
}

#[test]
fn a_third_dump_tells_a_warmed_cache_from_a_leak() {
    let category = |sizes: &[usize]| {
        let fill = |dump: &mut DumpBuilder, size| {
            let orders = orders(dump, size);
            keep(dump, "recent", &orders);
        };
        series(sizes, fill).verdict.category
    };
    assert_eq!([category(&[100, 300]), category(&[100, 300, 500])], [Category::Leak; 2]);
    assert_eq!([category(&[100, 110]), category(&[100, 300, 301])], [Category::Healthy; 2]);
}

#[test]
fn a_soft_cache_does_not_count_as_growth() {
    let diagnosis = series(&[100, 600], |dump, size| {
        let orders = orders(dump, size);
        let soft = |order: Address| dump.instance("java.lang.ref.SoftReference", &[("referent", order.into())]);
        let references: Vec<Address> = orders.into_iter().map(soft).collect();
        keep(dump, "recent", &references);
    });
    assert_eq!(diagnosis.verdict.category, Category::Healthy);
    assert!(diagnosis.cleared.iter().any(|sentence| sentence.contains("5.7 MiB is held only by soft references")));
}

#[test]
fn dumps_of_other_programs_and_repeats_are_recognised() {
    let of = |class: &str, number: i32| {
        let heap = heap(|dump| {
            dump.written_ms += number as u64;
            let loader = dump.instance("java.lang.ClassLoader", &[]);
            dump.define(class, "java.lang.Object", loader, &[]);
            dump.set_static(class, "number", Value::Int(number));
        });
        census(&heap).unwrap()
    };
    assert_eq!(mismatch(&of("shop.Shop", 1), &of("shop.Shop", 1)), Some(Mismatch::SameDump));
    assert_eq!(mismatch(&of("shop.Shop", 1), &of("bank.Bank", 2)), Some(Mismatch::OtherProgram));
    assert_eq!(mismatch(&of("shop.Shop", 1), &of("shop.Shop", 2)), None);
}

#[test]
fn one_stalled_owner_among_many_is_named_by_its_field() {
    let with_backlogs = |backlog: fn(usize) -> usize| {
        alone(|dump| {
            let mut connection = |at| {
                let orders = orders(dump, backlog(at));
                let outbox = dump.list(&orders);
                dump.instance("shop.Connection", &[("outbox", outbox.into())])
            };
            let connections: Vec<Address> = (0..50).map(&mut connection).collect();
            keep(dump, "connections", &connections);
        })
    };
    assert_eq!(holders(&with_backlogs(|at| if at == 7 { 200 } else { 0 })), ["shop.Connection.outbox"]);
    assert_eq!(holders(&with_backlogs(|_| 4)), ["shop.Shop.connections"]);
}
