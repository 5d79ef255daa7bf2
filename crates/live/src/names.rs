//! What people call a JVM.

/// Text in the main class or jar, and its name. These serve one build at a time and may enlist other JVMs.
const BUILD_DAEMONS: [(&str, &str); 9] = [
    ("daemon.bootstrap.GradleDaemon", "Gradle daemon"),
    ("KotlinCompileDaemon", "Kotlin daemon"),
    ("A-server.jar", "Bazel server"),
    ("MavenDaemon", "Maven daemon"),
    ("mvndaemon.mvnd.daemon", "Maven daemon"),
    ("sbt-launch", "sbt server"),
    ("xsbt.boot.Boot", "sbt server"),
    ("bloop.BloopServer", "Bloop server"),
    ("MillDaemonMain", "Mill daemon"),
];

const OTHERS: [(&str, &str); 14] = [
    ("GradleWorkerMain", "Gradle worker"),
    ("GradleWrapperMain", "Gradle client"),
    ("gradle-wrapper.jar", "Gradle client"),
    ("gradle-cli-main", "Gradle client"),
    ("launcher.GradleMain", "Gradle client"),
    ("JavaBuilder_deploy.jar", "Bazel worker"),
    ("jenkins.war", "Jenkins"),
    ("hudson.remoting", "Jenkins agent"),
    ("catalina.startup.Bootstrap", "Tomcat"),
    ("classworlds.launcher.Launcher", "Maven"),
    ("com.intellij.idea.Main", "IntelliJ IDEA"),
    ("org.eclipse.equinox.launcher", "Eclipse"),
    ("bootstrap.Elasticsearch", "Elasticsearch"),
    ("kafka.Kafka", "Kafka"),
];

/// The main class or jar. The arguments after it may hold secrets.
pub fn main_of(command: &str) -> &str {
    let first = command.split(' ').next().unwrap_or_default();
    // Only a path can hold a space, and then the archive's suffix shows where it ends.
    let ends = [".jar", ".war"].iter().filter_map(|suffix| Some(command.find(suffix)? + suffix.len()));
    let archive = ends.min().and_then(|end| command.get(..end));
    let is_path = first.starts_with(['/', '.']) || first.contains('\\');
    archive.filter(|archive| is_path && archive.len() > first.len() && !archive.contains(" -")).unwrap_or(first)
}

pub fn readable(main: &str) -> String {
    if let Some((_, name)) = BUILD_DAEMONS.iter().chain(&OTHERS).find(|(text, _)| main.contains(text)) {
        return (*name).to_owned();
    }
    let file = main.rsplit(['/', '\\']).next().unwrap_or(main);
    let is_file = [".jar", ".war", ".java"].iter().any(|suffix| file.ends_with(suffix));
    let name = if is_file { file } else { file.rsplit('.').next().unwrap_or(file) };
    if name.is_empty() { "JVM" } else { name }.to_owned()
}

pub fn is_build_daemon(main: &str) -> bool {
    BUILD_DAEMONS.iter().any(|(text, _)| main.contains(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_the_main_class_alone() {
        for (command, name) in [
            ("org.gradle.launcher.daemon.bootstrap.GradleDaemon 9.3.1", "Gradle daemon"),
            ("org.jetbrains.kotlin.daemon.KotlinCompileDaemon --daemon-runFilesPath /x", "Kotlin daemon"),
            ("/home/a/.cache/bazel/install/0f/A-server.jar --max_idle_secs=10800", "Bazel server"),
            ("/opt/Build Tools/jenkins.war --httpPort=8080", "Jenkins"),
            ("org.apache.catalina.startup.Bootstrap start", "Tomcat"),
            ("com.shop.Unpack jenkins.war", "Unpack"),
            ("shop/com.shop.Unpack a.jar", "Unpack"),
            ("target/shop-1.2.jar --password=x", "shop-1.2.jar"),
            ("", "JVM"),
        ] {
            assert_eq!(readable(main_of(command)), name);
        }
    }
}
