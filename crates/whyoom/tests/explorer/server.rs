//! A running `whyoom open`, and dumps for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use hprof::Address;
use hprof::builder::DumpBuilder;
use tempfile::TempDir;

pub const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Ends its process when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Explorer {
    pub url: String,
    _process: Running,
    pub folder: TempDir,
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

/// `shop.Shop.orders` holds that many orders of 64 KiB.
fn dump(orders: usize) -> Vec<u8> {
    let mut dump = DumpBuilder::new();
    dump.written_ms += orders as u64 * 1000;
    let mut order = || {
        let (note, data) = (dump.string(MARKUP), dump.zeros(64 << 10));
        dump.instance("shop.Order", &[("note", note.into()), ("data", data.into())])
    };
    let orders: Vec<Address> = (0..orders).map(|_| order()).collect();
    let (list, odd) = (dump.list(&orders), dump.instance(MARKUP, &[]));
    dump.set_static("shop.Shop", "orders", list.into());
    dump.thread(MARKUP, &[], &[("shop.Shop.main", &[odd])]);
    dump.finish()
}

impl Explorer {
    pub fn of_a_leak() -> Self {
        let folder = TempDir::new().unwrap();
        for (name, orders) in [("before.hprof", 60), ("after.hprof", 400)] {
            std::fs::write(folder.path().join(name), dump(orders)).unwrap();
        }
        Self::start(folder, &["before.hprof", "after.hprof"])
    }

    pub fn start(folder: TempDir, evidence: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_whyoom"));
        command.args(["open", "--no-browser", "--no-cache"]).args(evidence).current_dir(folder.path());
        let mut process = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let url = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, _process: process, folder }
    }

    /// The status and the body, once the page no longer shows progress.
    pub fn get(&self, page: &str) -> (u16, String) {
        let ask = || agent().get(format!("{}{page}", self.url)).call().unwrap();
        let mut response = std::iter::repeat_with(ask).find(|response| response.status() != 202).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }
}
