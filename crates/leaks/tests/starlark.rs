//! Built dumps in the layouts of Bazel 7 and 9.

use finding::{Category, Confidence, Diagnosis};
use hprof::builder::DumpBuilder;
use hprof::{Address, Value};

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Seven,
    Nine,
    Unknown,
}

struct Server {
    dump: DumpBuilder,
    version: Version,
    values: Vec<Address>,
    definitions: Vec<Address>,
}

fn class(name: &str) -> String {
    match name.strip_prefix('*') {
        Some(name) => format!("net.starlark.java.{name}"),
        None => format!("com.google.devtools.build.lib.{name}"),
    }
}

impl Server {
    /// With six rules that keep `each` bytes apiece.
    fn new(version: Version, each: usize) -> Self {
        let mut server = Self { dump: DumpBuilder::new(), version, values: Vec::new(), definitions: Vec::new() };
        for rule in ["a", "b", "c", "d", "e", "f"] {
            let data = server.dump.zeros(each);
            let info = server.info("SmallInfo", data);
            server.target(rule, "small", &[info], &[]);
        }
        server
    }

    fn object(&mut self, name: &str, references: &[(&str, Address)], texts: &[(&str, &str)]) -> Address {
        let mut values: Vec<(&str, Value)> = references.iter().map(|(field, to)| (*field, (*to).into())).collect();
        values.extend(texts.iter().map(|(field, text)| (*field, self.dump.string(text).into())));
        self.dump.instance(&class(name), &values)
    }

    fn by_version(&self, seven: &'static str, nine: &'static str) -> &'static str {
        if self.version == Version::Seven { seven } else { nine }
    }

    fn location(&mut self, file: &str, line: i32) -> Address {
        let file = self.dump.string(file);
        self.dump.instance(&class("*syntax.Location"), &[("file", file.into()), ("line", Value::Int(line))])
    }

    fn function(&mut self, name: &str) -> Address {
        let location = self.location(&format!("/ws/{name}.bzl"), 5);
        let resolved =
            self.object("*syntax.Resolver$Function", &[("location", location)], &[("name", &format!("_{name}"))]);
        self.object("*eval.StarlarkFunction", &[("rfn", resolved)], &[])
    }

    fn key(&mut self, name: &str) -> Address {
        let path = self.object("vfs.PathFragment", &[], &[("normalizedPath", "pkg")]);
        let package = self.object("cmdline.PackageIdentifier", &[("pkgName", path)], &[]);
        let label = self.object("cmdline.Label", &[("packageIdentifier", package)], &[("name", name)]);
        self.object("skyframe.ConfiguredTargetKey", &[("label", label)], &[])
    }

    fn info(&mut self, name: &str, data: Address) -> Address {
        let key = self.object("packages.StarlarkProvider$Key", &[], &[("exportedName", name)]);
        let provider =
            self.object("packages.StarlarkProvider", &[(self.by_version("key", "keyOrIdentityToken"), key)], &[]);
        let (table, location) = (self.dump.array(&[data]), self.location("/ws/infos.bzl", 11));
        self.object("packages.StarlarkInfo", &[("provider", provider), ("table", table), ("location", location)], &[])
    }

    fn with_rule_name(&mut self, name: &str, references: &[(&str, Address)], field: &str, rule: &str) -> Address {
        let id = self.object("packages.RuleClassId", &[], &[("name", rule)]);
        match self.version {
            Version::Seven => self.object(name, references, &[(field, rule)]),
            Version::Nine => self.object(name, &[references, &[("ruleClassId", id)]].concat(), &[]),
            Version::Unknown => self.object(name, &[references, &[("kind", id)]].concat(), &[]),
        }
    }

    /// Defines the rule and analyses one target of it.
    fn target(&mut self, rule: &str, name: &str, infos: &[Address], actions: &[Address]) {
        let function = [("configuredTargetFunction", self.function(rule))];
        let definition = self.with_rule_name("packages.RuleClass", &function, "name", rule);
        self.definitions.push(definition);
        let fields = [("providers", self.dump.array(infos)), ("actionLookupKey", self.key(name))];
        let target = self.with_rule_name("analysis.RuleConfiguredTarget", &fields, "ruleClassString", rule);
        let fields = [("configuredTarget", target), ("actions", self.dump.array(actions))];
        let value = self.object("skyframe.RuleConfiguredTargetValue", &fields, &[]);
        self.values.push(value);
    }

    fn aspect(&mut self, name: &str, info: Address) {
        let [defined, used] =
            [(); 2].map(|()| self.object("packages.StarlarkAspectClass", &[], &[("exportedName", name)]));
        let fields = [
            (self.by_version("aspectClass", "aspectClassOrIdentityToken"), defined),
            ("implementation", self.function(name)),
        ];
        let definition = self.object("packages.StarlarkDefinedAspect", &fields, &[]);
        self.definitions.push(definition);
        let descriptor = self.object("packages.AspectDescriptor", &[("aspectClass", used)], &[]);
        let aspect = self.object("packages.Aspect", &[("aspectDescriptor", descriptor)], &[]);
        let value = self.object("analysis.AspectValue", &[("aspect", aspect), ("providers", info)], &[]);
        self.values.push(value);
    }

    fn evaluating(&mut self, function: &str, local: Address) {
        let called = [("fn", self.function(function))];
        let frame = self.object("*eval.StarlarkThread$Frame", &called, &[]);
        let callstack = self.dump.list(&[frame]);
        let thread = self.object("*eval.StarlarkThread", &[("callstack", callstack)], &[]);
        self.dump.thread("evaluator", &[], &[(&class("*eval.Starlark.fastcall"), &[thread, local])]);
    }

    fn crash(mut self, limit: &str) -> Diagnosis {
        let flag = format!("--host_jvm_args=-Xmx{limit}");
        let option = self.object("Option", &[], &[("commandLineForm", &flag)]);
        let options = self.dump.list(&[option]);
        let parsed = self.object("OptionsParserImpl", &[("parsedOptions", options)], &[]);
        let parser = self.object("OptionsParser", &[("impl", parsed)], &[]);
        let graph = self.dump.array(&[&self.values[..], &self.definitions].concat());
        let runtime = self.object("runtime.BlazeRuntime", &[("graph", graph), ("startupOptionsProvider", parser)], &[]);
        self.dump.root(runtime);

        let [origin, method, file] = ["<starlark>", "_last", "/ws/last.bzl"].map(|text| self.dump.string(text).into());
        let fields =
            [("declaringClass", origin), ("methodName", method), ("fileName", file), ("lineNumber", Value::Int(3))];
        let element = self.dump.instance("java.lang.StackTraceElement", &fields);
        let trace = self.dump.array(&[element]);
        let error = self.object("*eval.Starlark$UncheckedEvalError", &[("stackTrace", trace)], &[]);
        self.dump.thread("main", &[], &[(&class("bugreport.BugReport.dumpHeap"), &[error])]);
        let input = source::Input::from_bytes("bazel.hprof", self.dump.finish());
        whyoom_leaks::diagnose(&heap::Heap::open(&input, &heap::Options::default()).unwrap(), |_| Vec::new()).unwrap()
    }
}

fn holders(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.findings.iter().flat_map(|finding| &finding.holders).map(|holder| holder.name.as_str()).collect()
}

fn freed_mib(diagnosis: &Diagnosis) -> u64 {
    diagnosis.findings[0].frees.unwrap().bytes >> 20
}

#[test]
fn a_shared_depset_is_blamed_on_the_rule_that_filled_it() {
    for version in [Version::Seven, Version::Nine] {
        let mut server = Server::new(version, 1000);
        let data = server.dump.zeros(4 * MIB);
        let depset = server.dump.array(&[data]);
        let wider = server.dump.array(&[depset]);
        let [made, passed_on] = [depset, wider].map(|depset| server.info("NodeInfo", depset));
        server.target("dependent", "user", &[passed_on], &[]);
        server.target("hoard", "big", &[made], &[]);
        server.evaluating("busy", depset);
        let diagnosis = server.crash("5m");

        let finding = &diagnosis.findings[0];
        assert_eq!((diagnosis.verdict.category, finding.confidence), (Category::Leak, Confidence::Proven));
        assert_eq!((holders(&diagnosis), freed_mib(&diagnosis)), (vec!["starlark _hoard"], 4));
        assert!(finding.holders[0].description.starts_with("/ws/hoard.bzl:5 (rule hoard)"));
        assert!(finding.holders[0].path.iter().any(|step| step.holder && step.class.ends_with("TargetValue")));
        assert_eq!(finding.details[0], "4.0 MiB is in provider NodeInfo, built at /ws/infos.bzl:11");
        assert_eq!(finding.details[1], "Heaviest targets: //pkg:big (4.0 MiB).");
        assert!(diagnosis.cleared[0].starts_with("_last is a bystander") && diagnosis.cleared[1].ends_with("_busy."));
    }
}

#[test]
fn actions_and_aspects_count() {
    for version in [Version::Seven, Version::Nine] {
        let mut server = Server::new(version, 1000);
        let (arguments, data) = (server.dump.zeros(4 * MIB), server.dump.zeros(3 * MIB));
        let action = server.object("actions.AbstractAction", &[("commandLines", arguments)], &[("mnemonic", "Link")]);
        server.target("link", "bin", &[], &[action]);
        let info = server.info("LintInfo", data);
        server.aspect("lint", info);
        let diagnosis = server.crash("8m");
        assert_eq!(holders(&diagnosis), ["starlark _link", "starlark _lint"]);
        assert_eq!(diagnosis.findings[0].details[0], "4.0 MiB is in Link actions");
    }
}

#[test]
fn an_even_spread_means_a_small_heap() {
    let diagnosis = Server::new(Version::Nine, MIB).crash("7m");
    assert_eq!(diagnosis.verdict.category, Category::Undersized);
    let accused = diagnosis.findings.iter().filter(|finding| finding.confidence > Confidence::Possible);
    assert_eq!(accused.flat_map(|finding| &finding.holders).count(), 0);
}

#[test]
fn a_running_call_with_most_of_the_heap_is_no_bystander() {
    let mut server = Server::new(Version::Seven, 1000);
    let scratch = server.dump.zeros(4 * MIB);
    server.evaluating("greedy", scratch);
    let diagnosis = server.crash("5m");
    assert_eq!(diagnosis.verdict.category, Category::Spike);
    assert_eq!((holders(&diagnosis), freed_mib(&diagnosis)), (vec!["starlark _greedy"], 4));
}

#[test]
fn a_heap_that_emptied_points_at_the_failing_call() {
    let diagnosis = Server::new(Version::Seven, MIB).crash("1g");
    assert_eq!((diagnosis.verdict.category, holders(&diagnosis)[0]), (Category::Spike, "starlark _last"));
}

#[test]
fn an_unknown_layout_gets_the_ordinary_diagnosis_and_a_warning() {
    let diagnosis = Server::new(Version::Unknown, 2 * MIB).crash("14m");
    assert!(holders(&diagnosis).iter().all(|name| !name.starts_with("starlark")));
    assert!(diagnosis.warnings.iter().any(|warning| warning.contains("ordinary diagnosis")));
}
