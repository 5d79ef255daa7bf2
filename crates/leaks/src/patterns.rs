//! Advice for well-known leaks. It only adds words to a holder that has been found without it.
//!
//! To add a pattern, add an entry to the table and a line to the test.

use finding::{Area, Finding, Holder, Remedy};

struct Pattern {
    /// It applies if any of these occurs in the holder's name or on its path, from the holder down.
    signs: &'static [&'static str],
    /// If set, it must be this that leaks.
    area: Option<Area>,
    advice: &'static str,
}

const fn anywhere(signs: &'static [&'static str], advice: &'static str) -> Pattern {
    Pattern { signs, area: None, advice }
}

const fn for_loaders(signs: &'static [&'static str], advice: &'static str) -> Pattern {
    Pattern { signs, area: Some(Area::Metaspace), advice }
}

/// The first that applies wins, so the specific come before the general.
const PATTERNS: &[Pattern] = &[
    for_loaders(
        &["org.sqlite.JDBC"],
        "The SQLite driver registers itself in each new loader, as under KSP with Room: update the processor, or deregister the driver after each run.",
    ),
    anywhere(
        &["java.sql.DriverManager"],
        "Call DriverManager.deregisterDriver when the code is unloaded, or load the driver once in a parent loader.",
    ),
    anywhere(
        &["ApplicationShutdownHooks"],
        "A shutdown hook stays until the JVM ends: call Runtime.removeShutdownHook when its work is done.",
    ),
    anywhere(&["DeleteOnExitHook"], "File.deleteOnExit keeps each name until the JVM ends: delete the file yourself."),
    for_loaders(
        &["Thread.contextClassLoader", "Thread.inheritedAccessControlContext"],
        "A new thread inherits its creator's context loader: stop it with the job, or start it from long-lived code.",
    ),
    anywhere(&["java.util.Timer"], "Cancel the Timer when its owner stops; cancelled tasks stay queued until purge()."),
    anywhere(
        &["jdk.internal.ref.CleanerImpl"],
        "A cleaning action that reaches its own object, even through a class's static, never runs: call clean() when done, and give the action only what it must close.",
    ),
    anywhere(&["com.sun.jmx.mbeanserver"], "Call MBeanServer.unregisterMBean when the code that registered it stops."),
    anywhere(
        &["java.util.logging.Level$KnownLevel"],
        "A subclass of Level is registered for good: use a standard level, or define it in a parent loader.",
    ),
    anywhere(
        &["java.util.logging.Logger", "java.util.logging.LogManager"],
        "Loggers live as long as the JVM: call removeHandler, and close the handler, when its code is unloaded.",
    ),
    anywhere(
        &["sun.security.jca", "javax.crypto.JceSecurity"],
        "Create the security provider once, and call Security.removeProvider when its code is unloaded.",
    ),
    anywhere(
        &["java.beans.PropertyChangeSupport"],
        "Call removePropertyChangeListener when the listener's owner is done.",
    ),
    anywhere(
        &["java.io.ObjectOutputStream", "java.io.ObjectInputStream"],
        "An object stream remembers all that went through it: have the writer call reset() between messages.",
    ),
    for_loaders(&["java.beans.", "com.sun.beans."], "Call Introspector.flushCaches when the code is unloaded."),
    for_loaders(
        &["java.io.ObjectStreamClass"],
        "Serialization caches classes: update the JDK, whose newer builds hold them weakly.",
    ),
    for_loaders(
        &["WorkflowScript", "CpsGroovyShell", "CpsFlowExecution"],
        "A finished pipeline's script is still referenced: update the Pipeline plugins, and keep no closure or step of a build in a static or a listener.",
    ),
    anywhere(
        &["hudson.remoting.ExportTable"],
        "Objects exported to an agent stay until it releases them: find the exporter on the agent's dumpExportTable page, and reconnect the agent meanwhile.",
    ),
    for_loaders(
        &["GroovyClassLoader", "org.codehaus.groovy.reflection", "MetaClassRegistryImpl"],
        "A GroovyClassLoader keeps every class that it compiles: reuse compiled scripts, or call clearCache, or use a loader per script and close it.",
    ),
    for_loaders(
        &["classValueMap", "java.lang.ClassValue"],
        "A ClassValue lasts as long as the class that it was asked about: store only JDK types or weak references in it, or call remove.",
    ),
    anywhere(
        &["java.util.WeakHashMap"],
        "A WeakHashMap holds its values strongly, so a value that reaches its own key never goes: wrap the value in a WeakReference, or remove the entry.",
    ),
    anywhere(
        &["java.util.concurrent.ThreadPoolExecutor.workQueue", "DelayedWorkQueue"],
        "Tasks arrive faster than they run: bound the executor's queue and make producers wait, and remove cancelled tasks.",
    ),
    for_loaders(
        &["WebappClassLoader"],
        "Undo the registration, and stop the application's threads, in ServletContextListener.contextDestroyed.",
    ),
    for_loaders(
        &["org.gradle."],
        "The Gradle daemon outlives each build: undo the registration in a BuildService's close(). `gradle --stop` frees the memory meanwhile.",
    ),
    for_loaders(
        &["org.jetbrains.kotlin."],
        "The Kotlin daemon loads compiler plugins anew for each compilation: the plugin must undo what it registers. Stopping the daemon frees the memory meanwhile.",
    ),
];

const THREAD_LOCAL_IN_POOL: &str =
    "A pooled thread outlives the code that set its ThreadLocal: call remove() in a finally block.";

pub fn advice(finding: &Finding) -> Option<&'static str> {
    let holder = finding.holders.first()?;
    if holder.remedy == Some(Remedy::RemoveThreadLocal) {
        return Some(THREAD_LOCAL_IN_POOL);
    }
    let applies = |pattern: &&Pattern| {
        pattern.area.is_none_or(|area| finding.area == Some(area))
            && pattern.signs.iter().any(|sign| shows(holder, sign))
    };
    PATTERNS.iter().find(applies).map(|pattern| pattern.advice)
}

fn shows(holder: &Holder, sign: &str) -> bool {
    let mut below = holder.path.iter().skip_while(|step| !step.holder);
    holder.name.contains(sign) || below.any(|step| step.reference.contains(sign) || step.class.contains(sign))
}

#[cfg(test)]
mod tests {
    use finding::{Confidence, Step};

    use super::*;

    fn advice_for(name: &str, class: &str, area: Area) -> &'static str {
        let step =
            Step { reference: name.into(), class: class.into(), address: "0x8".into(), holder: true, repeats: 0 };
        let mut finding = Finding::new("any", "any", Confidence::Likely, Some(area));
        finding.holders.push(Holder { name: name.into(), path: vec![step], remedy: None, description: String::new() });
        advice(&finding).unwrap_or("none")
    }

    #[test]
    fn each_pattern_is_recognised() {
        let cases = [
            ("java.sql.DriverManager.registeredDrivers", "org.sqlite.JDBC", "KSP"),
            ("java.sql.DriverManager.registeredDrivers", "org.h2.Driver", "deregisterDriver"),
            ("java.lang.ApplicationShutdownHooks.hooks", "app.Hook", "removeShutdownHook"),
            ("java.io.DeleteOnExitHook.files", "java.lang.String", "delete the file"),
            ("java.lang.Thread.contextClassLoader", "app.Loader", "inherits"),
            ("thread refresh", "java.util.TimerThread", "Cancel the Timer"),
            ("jdk.internal.ref.CleanerImpl.activeList", "app.Closer", "clean()"),
            ("com.sun.jmx.mbeanserver.Repository.domainTb", "app.Stats", "unregisterMBean"),
            ("java.util.logging.Level$KnownLevel.nameToLevels", "app.Audit", "standard level"),
            ("java.util.logging.Logger$ConfigurationData.handlers", "app.Handler", "removeHandler"),
            ("sun.security.jca.ProviderList.configs", "app.Provider", "removeProvider"),
            ("app.Model.changes", "java.beans.PropertyChangeSupport", "removePropertyChangeListener"),
            ("app.Link.out", "java.io.ObjectOutputStream", "reset()"),
            ("java.beans.ThreadGroupContext.beanInfoCache", "app.Info", "flushCaches"),
            ("java.io.ObjectStreamClass$Caches.localDescs", "app.Dto", "Serialization"),
            ("app.Listeners.all", "WorkflowScript", "Pipeline"),
            ("hudson.remoting.ExportTable.table", "app.Pipe", "dumpExportTable"),
            ("groovy.lang.GroovyClassLoader.classCache", "class Job1", "clearCache"),
            ("java.lang.Class.classValueMap", "app.Codec", "ClassValue"),
            ("app.Mapper.shapes", "java.util.WeakHashMap", "own key"),
            ("app.Mail.senders", "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", "bound"),
            ("app.Shared.users", "org.apache.catalina.loader.ParallelWebappClassLoader", "contextDestroyed"),
            ("app.Shared.users", "org.gradle.internal.classloader.VisitableURLClassLoader", "gradle --stop"),
            ("org.jetbrains.kotlin.cli.Plugins.loaded", "app.Plugin", "Kotlin daemon"),
        ];
        assert_eq!(cases.len(), PATTERNS.len());
        for (name, class, words) in cases {
            assert!(advice_for(name, class, Area::Metaspace).contains(words), "{name} with {class}");
        }
    }

    #[test]
    fn advice_about_loaders_is_not_given_for_the_heap() {
        assert_eq!(advice_for("org.gradle.Cache.entries", "java.util.HashMap", Area::Heap), "none");
    }
}
