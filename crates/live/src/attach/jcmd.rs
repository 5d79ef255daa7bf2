//! Where attaching means injecting a thread, as on Windows, the JDK's own tool does it.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{POLL, Patience, Request, Wait};
use crate::{Error, Jvm};

pub(super) fn prepare(jvm: &Jvm, _: &Patience) -> Result<(), Error> {
    jvm.status().map(drop)
}

fn tool(jvm: &Jvm) -> PathBuf {
    let name = format!("jcmd{}", std::env::consts::EXE_SUFFIX);
    let counters = jvm.counters().unwrap_or_default();
    let its_own = counters.text("java.property.java.home").map(|home| Path::new(home).join("bin").join(&name));
    its_own.filter(|tool| tool.is_file()).unwrap_or_else(|| name.into())
}

pub(super) fn ask(request: Request<'_>, wait: &mut Wait<'_>) -> Result<String, Error> {
    let tool = tool(wait.jvm);
    let failed = || Error::io("run the JDK's", &tool);
    let words = match request {
        Request::Command(command) => command.to_owned(),
        Request::Dump(file) => format!("GC.heap_dump '{}'", file.display()),
    };
    let mut output = tempfile::tempfile().map_err(failed())?;
    let mut command = Command::new(&tool);
    command.args([wait.jvm.pid.to_string(), words]).stdin(Stdio::null());
    command.stdout(output.try_clone().map_err(failed())?).stderr(output.try_clone().map_err(failed())?);
    let mut child = command.spawn().map_err(failed())?;
    let status = loop {
        if let Some(status) = child.try_wait().map_err(failed())? {
            break status;
        }
        if let Err(error) = wait.go_on() {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(error);
        }
        std::thread::sleep(POLL);
    };
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut bytes)).map_err(failed())?;
    let text = String::from_utf8_lossy(&bytes);
    let reply = text.split_once('\n').map_or(&*text, |(_pid, reply)| reply);
    if status.success() { Ok(reply.to_owned()) } else { Err(wait.refused(reply)) }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;
    use crate::Attached;

    #[test]
    #[ignore = "needs a JDK"]
    fn jcmd_runs_commands_and_writes_dumps() {
        let folder = tempfile::tempdir().unwrap();
        let (source, dump) = (folder.path().join("Idle.java"), folder.path().join("a dump.hprof"));
        let body = "System.out.println(); System.in.read();";
        std::fs::write(
            &source,
            format!("class Idle {{ public static void main(String[] a) throws Exception {{ {body} }} }}"),
        )
        .unwrap();
        let mut java = Command::new("java");
        java.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).arg("-Xmx64m").arg(source);
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();

        let jvm = Jvm::open(child.id()).unwrap();
        let patience = Patience { timeout: std::time::Duration::from_secs(120), ..Patience::default() };
        prepare(&jvm, &patience).unwrap();
        let attached = Attached { jvm: &jvm, patience: &patience };
        let flags = ask(Request::Command("VM.flags"), &mut attached.wait("flags", &|| 0)).unwrap();
        ask(Request::Dump(&dump), &mut attached.wait("dump", &|| 0)).unwrap();
        child.wait().unwrap();
        assert!(flags.starts_with("-XX:") && flags.contains("MaxHeapSize=67108864"), "{flags}");
        assert!(dump.is_file());
    }
}
