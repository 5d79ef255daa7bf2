//! Next steps that several Bazel verdicts share.

pub(super) const SWEEP: &str = "Find the function that holds the memory: `whyoom bazel sweep -- build //...`";

pub(super) const DUMP: &str =
    "Rerun with `--heap_dump_on_oom` and give whyoom the .hprof file in the output base: it has files and lines.";

pub(super) const FLAGS: &str = "By hand: run at several heap limits, some of which pass, with the startup flags \
    `--host_jvm_args=-Xmx2g --host_jvm_args=-Xlog:gc:file=RUN/gc.log` and the build flags \
    `--profile=RUN/profile.gz --record_full_profiler_data --noslim_profile`.";
