use finding::Area::{Heap, Metaspace, Native, Threads};
use finding::Category::{Healthy, Leak, Undetermined};

use crate::samples::{WRAPPED_ERROR, export_table, histogram, native_memory};
use crate::{assert_says, diagnose, verdict};

#[test]
fn histograms_show_a_leak_only_as_a_series() {
    assert_eq!(verdict(&[histogram(90_000, 1)]), (Undetermined, None));
    assert_eq!(verdict(&[histogram(10_000, 1), histogram(10_100, 1)]), (Healthy, None));
    let grown = diagnose(&[histogram(10_000, 1), histogram(30_000, 1)]);
    assert_eq!((grown.verdict.category, grown.verdict.area), (Leak, Some(Heap)));
    assert!(grown.verdict.headline.contains("shop.Session"));
}

#[test]
fn warm_up_is_no_leak() {
    assert_eq!(verdict(&[10_000, 30_000, 30_200, 30_100].map(|sessions| histogram(sessions, 1))), (Healthy, None));
}

#[test]
fn tables_are_ordered_by_uptime_and_kept_apart_by_pid() {
    let (early, late) = (histogram(10_000, 1), histogram(30_000, 1));
    assert_eq!(verdict(&[format!("90.5 s\n{late}"), format!("10.5 s\n{early}")]).0, Leak);
    assert_eq!(verdict(&[early, late.replace("4242:", "4243:")]).0, Undetermined);
}

#[test]
fn growing_loaders_explain_a_metaspace_error() {
    let diagnosis = diagnose(&[WRAPPED_ERROR, &histogram(10_000, 10), &histogram(10_000, 50)]);
    assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (Leak, Some(Metaspace)));
    assert_says(&diagnosis, &["shop.PluginLoader", "only hides the leak"]);
}

#[test]
fn growth_of_another_area_is_a_conflict_and_no_explanation() {
    let diagnosis = diagnose(&[WRAPPED_ERROR, &histogram(10_000, 1), &histogram(30_000, 1)]);
    assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (Undetermined, Some(Metaspace)));
    assert!(diagnosis.warnings[0].contains("disagrees"));
}

#[test]
fn native_memory_names_the_category_that_grew() {
    let compiler = diagnose(&[native_memory(1000, 20), native_memory(900_000, 20)]);
    assert_eq!(compiler.verdict.area, Some(Native));
    assert_says(&compiler, &["Compiler (878 MiB)"]);
    let refused = "java.lang.OutOfMemoryError: unable to create new native thread";
    assert_eq!(verdict(&[refused, &native_memory(1000, 20), &native_memory(1000, 4000)]), (Leak, Some(Threads)));
}

#[test]
fn exports_are_counted_by_class_and_place() {
    let one = diagnose(&[export_table(300)]);
    assert_eq!(one.verdict.category, Undetermined);
    assert_says(&one, &["300 hudson.CloseProofOutputStream", "exported by org.example.plugin.Step.start"]);
    assert_eq!(verdict(&[export_table(300), export_table(900)]).0, Leak);
}
