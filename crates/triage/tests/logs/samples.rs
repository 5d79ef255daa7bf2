//! One small file of each format.

pub const WRAPPED_ERROR: &str = "\
Picked up JAVA_TOOL_OPTIONS: -Xmx2g -XX:MaxMetaspaceSize=256m -XX:+HeapDumpOnOutOfMemoryError
Exception in thread \"loader-3\" java.lang.IllegalStateException: plugin failed
\tat app.Plugins.load(Plugins.java:40)
Caused by: java.lang.OutOfMemoryError: Metaspace
\tat java.base/java.lang.ClassLoader.defineClass1(Native Method)
\tat app.PluginLoader.findClass(PluginLoader.java:21)
";

pub const VANISHED_DAEMON: &str = "\
Daemon pid: 5120
* What went wrong:
Gradle build daemon disappeared unexpectedly (it may have been killed or may have crashed)
";

pub const KERNEL_KILL: &str = "\
[901.100] VM Thread invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0
[901.101] memory: usage 2097152kB, limit 2097152kB, failcnt 40
[901.102] [  pid  ]   uid  tgid total_vm      rss rss_anon rss_file rss_shmem pgtables_bytes swapents oom_score_adj name
[901.103] [   5001]  1000  5001    90000    25600    25600        0         0   409600        0             0 node
[901.104] [   5120]  1000  5120  1500000   486400   486400        0         0  4096000        0             0 java
[901.105] Memory cgroup out of memory: Killed process 5120 (java) total-vm:6000000kB, anon-rss:1945600kB, file-rss:0kB
[901.106] oom_reaper: reaped process 5120 (java), now anon-rss:0kB, file-rss:0kB, shmem-rss:0kB
";

pub const POD_DESCRIPTION: &str = "\
Name:  billing-0
Containers:
  proxy:
    State:          Running
    Limits:
      memory:  64Mi
  billing:
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
    Restart Count:  3
    Limits:
      memory:  2Gi
    Requests:
      memory:  1Gi
    Environment:
      JAVA_OPTS:  -Xmx2g
Events:  <none>
";

pub const POD_JSON: &str = r#"{
  "apiVersion": "v1",
  "spec": {"containers": [
    {"name": "billing", "env": [{"name": "JAVA_OPTS", "value": "-Xmx2g"}], "resources": {"limits": {"memory": "2Gi"}}}
  ]},
  "status": {"containerStatuses": [
    {"name": "billing", "restartCount": 3, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}
  ]}
}
"#;

pub const POD_YAML: &str = "\
$ kubectl get pod billing-0 -o yaml
apiVersion: v1
kind: Pod
spec:
  containers:
  - env:
    - name: JAVA_OPTS
      value: -Xmx2g
    name: billing
    resources:
      limits:
        memory: 2Gi
status:
  containerStatuses:
  - lastState:
      terminated:
        exitCode: 137
        reason: OOMKilled
    name: billing
    restartCount: 3
";

pub const DOCKER_INSPECT: &str = r#"[
  {
    "Name": "/billing",
    "State": {
      "OOMKilled": true,
      "ExitCode": 137
    },
    "HostConfig": {"Memory": 2147483648},
    "Config": {"Env": ["JAVA_OPTS=-Xmx2g"]}
  }
]
"#;

pub const HS_ERR: &str = "\
#
# There is insufficient memory for the Java Runtime Environment to continue.
# Native memory allocation (mmap) failed to map 67108864 bytes for committing reserved memory.
#  Out of Memory Error (os_linux.cpp:2832), pid=7001, tid=7009
#
---------------  T H R E A D  ---------------
Current thread (0x00007f0000001000):  JavaThread \"main\" [_thread_in_vm, id=7009]
jvm_args: -Xmx4g
---------------  S Y S T E M  ---------------
rlimit (soft/hard): STACK 8192k/infinity , NPROC 4096/4096 , AS infinity/infinity , DATA infinity/infinity
MemTotal:       16777216 kB
MemAvailable:    8388608 kB
CommitLimit:     8388608 kB
Committed_AS:    4194304 kB
Virtual Size: 6291456K (peak: 6291456K)
Resident Set Size: 2097152K (peak: 2097152K)
Memory: 4k page, physical 16777216k(8000000k free), swap 0k(0k free)
END.
";

pub fn histogram(sessions: u64, loaders: u64) -> String {
    format!(
        "4242:
 num     #instances         #bytes  class name (module)
-------------------------------------------------------
   1:  {sessions}  {}  [B (java.base@21)
   2:  {sessions}  {}  shop.Session
   3:  {}  200000  java.lang.Class (java.base@21)
   4:  {loaders}  800  shop.PluginLoader
Total  1  1
",
        1000 * sessions,
        32 * sessions,
        2000 + 3 * loaders
    )
}

pub fn native_memory(compiler_kib: u64, threads: u64) -> String {
    format!(
        "4242:

Native Memory Tracking:

Total: reserved=9000000KB, committed=2000000KB
-                 Java Heap (reserved=1048576KB, committed=1048576KB)
                            (mmap: reserved=1048576KB, committed=1048576KB)
-                    Thread (reserved=40000KB, committed=4000KB)
                            (thread #{threads})
-                  Compiler (reserved={compiler_kib}KB, committed={compiler_kib}KB)
"
    )
}

pub fn export_table(listeners: u64) -> String {
    let entry = |id| {
        format!(
            "#{id} (ref.1) : object=log of type=x type=hudson.CloseProofOutputStream interfaces=[java.io.OutputStream]
  Created at Tue Mar 04 11:20:07 UTC 2025
\tat hudson.remoting.ExportTable$Entry.<init>(ExportTable.java:130)
\tat java.base/java.io.ObjectOutputStream.writeObject(ObjectOutputStream.java:350)
\tat org.example.plugin.Step.start(Step.java:77)
"
        )
    };
    "Master to agent\n".to_owned() + &(1..=listeners).map(entry).collect::<String>()
}

/// A GC log of forty old collections, a second apart, in a heap of 1000 MiB. `line` gets the number and the floor.
pub fn gc_log(floor: impl Fn(u64) -> u64, line: impl Fn(u64, u64) -> String) -> String {
    (0..40).map(|at| line(at, floor(at)) + "\n").collect()
}

pub fn unified_line(at: u64, floor: u64) -> String {
    let young =
        format!("[{}.000s][info][gc] GC({}) Pause Young (Allocation Failure) 990M->980M(1000M) 1.5ms", at + 1, 2 * at);
    format!(
        "{young}\n[{}.500s][info][gc] GC({}) Pause Full (Ergonomics) 990M->{floor}M(1000M) 20.5ms",
        at + 1,
        2 * at + 1
    )
}

pub fn rising(at: u64) -> u64 {
    100 + 15 * at
}

pub fn all() -> Vec<String> {
    let fixed =
        [WRAPPED_ERROR, VANISHED_DAEMON, KERNEL_KILL, POD_DESCRIPTION, POD_JSON, POD_YAML, DOCKER_INSPECT, HS_ERR];
    let series = [
        histogram(10_000, 1) + &histogram(30_000, 1),
        native_memory(1000, 20) + &native_memory(900_000, 20),
        export_table(3),
    ];
    let gc_logs = crate::gc_dialects::DIALECTS.iter().map(|(_, line)| gc_log(rising, line));
    fixed.into_iter().map(str::to_owned).chain(series).chain(gc_logs).collect()
}
