//! Crash texts that look alike.

use whyoom_bazel::{Crash, CrashKind};

const OUT_OF_MEMORY: &str = "Analyzing: 9 targets\nFATAL: bazel ran out of memory and crashed. Printing stack trace:\n";
const INTERNAL: &str = "Analyzing: 9 targets\nINFO: Analyzed 9 targets\n\
    FATAL: bazel crashed due to an internal error. Printing stack trace:\n";

fn find(banner: &str, trace: &str) -> Option<Crash> {
    Crash::find(&format!("{banner}{trace}"))
}

fn in_starlark(cause: &str) -> Crash {
    let trace = format!(
        "net.starlark.java.eval.Starlark$UncheckedEvalError: OutOfMemoryError thrown during Starlark evaluation \
         (@@dep+//app:bin)\n\tat <starlark>.join(<builtin>:0)\n\tat <starlark>._flatten(C:/my ws/defs.bzl:12)\n\
         \tat <starlark>._impl(/ws/rules.bzl:40)\nCaused by: java.lang.OutOfMemoryError: {cause}\n"
    );
    find(OUT_OF_MEMORY, &trace).unwrap()
}

#[test]
fn the_last_straw_has_its_label_and_innermost_line() {
    let crash = in_starlark("Java heap space");
    assert_eq!((crash.kind, crash.in_analysis, crash.line), (CrashKind::HeapExhausted, true, 7));
    assert_eq!(crash.label.as_deref(), Some("@@dep+//app:bin"));
    let frame = crash.frame.unwrap();
    assert_eq!((&*frame.function, &*frame.file, frame.line), ("_flatten", "C:/my ws/defs.bzl", 12));
}

#[test]
fn the_cause_decides_the_kind() {
    assert_eq!(in_starlark("Overflow: String length out of range").kind, CrashKind::ValueTooLong);
    let thrashing = "java.lang.OutOfMemoryError: GcThrashingDetector forcing exit: the tenured space";
    assert_eq!(find(OUT_OF_MEMORY, thrashing).unwrap().kind, CrashKind::GcThrashing);
    assert_eq!(find(OUT_OF_MEMORY, "").unwrap().kind, CrashKind::HeapExhausted);
}

#[test]
fn an_oversized_action_names_its_own_target_and_aspect() {
    let trace = "java.lang.RuntimeException: Unrecoverable error while evaluating node 'ActionLookupData{\
        actionLookupKey=[]#//tools:doc.bzl%manual ConfiguredTargetKey{label=//lib:core, config=K[1]} {}, \
        actionIndex=0}' (requested by nodes 'ConfiguredTargetKey{label=//app:bin, config=K[1]}')\n\
        Caused by: java.lang.IllegalStateException: failed to write string\n\
        Caused by: com.google.protobuf.CodedOutputStream$OutOfSpaceException: ran out of space.\n";
    let crash = find(INTERNAL, trace).unwrap();
    assert_eq!((crash.kind, crash.in_analysis), (CrashKind::ActionTooLarge, false));
    assert_eq!((crash.label.unwrap(), crash.aspect.unwrap()), ("//lib:core".into(), "//tools:doc.bzl%manual".into()));
}

#[test]
fn other_crashes_are_not_claimed() {
    assert_eq!(find(INTERNAL, "java.lang.NullPointerException"), None);
    assert_eq!(find(OUT_OF_MEMORY, "java.lang.OutOfMemoryError: unable to create native thread"), None);
    assert_eq!(find("ERROR: Javac failed\n", "java.lang.OutOfMemoryError: Java heap space"), None);
}
