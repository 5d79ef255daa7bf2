//! Which sockets on this machine a process has connected to. Sockets go by their inode in Linux's procfs;
//! elsewhere none are found.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub struct Connections {
    /// Sockets that need no second look.
    settled: HashSet<u64>,
}

impl Connections {
    /// What we hold ourselves is inherited, such as the output that an IDE reads, and was not opened by the command.
    pub fn new() -> Self {
        Self { settled: held_by(std::process::id()).collect() }
    }

    /// The serving ends of the connections that these processes have opened since the last call.
    pub fn new_far_ends(&mut self, pids: &[u32]) -> Vec<u64> {
        let held = pids.iter().flat_map(|pid| held_by(*pid));
        let fresh: Vec<u64> = held.filter(|inode| !self.settled.contains(inode)).collect();
        // The tables are slow to read, and every JVM keeps a Unix socket that never connects.
        let table = |name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default();
        let tcp =
            LazyCell::new(|| ["tcp6", "tcp"].map(table).concat().lines().filter_map(Tcp::parse).collect::<Vec<_>>());
        let udp = LazyCell::new(|| ["udp6", "udp"].map(table).concat());
        let mut far_ends = Vec::new();
        for inode in fresh {
            // One that is in no table, or has no peer, may connect yet.
            let is_settled = if let Some(peer) = unix_peer(inode) {
                far_ends.extend(peer);
                peer.is_some()
            } else if let Some(socket) = tcp.iter().find(|socket| socket.inode == inode) {
                far_ends.extend(socket.listener_among(&tcp));
                true
            } else {
                udp.contains(&format!(" {inode} "))
            };
            self.settled.extend(is_settled.then_some(inode));
        }
        far_ends
    }
}

pub fn holds_any(pid: u32, sockets: &HashSet<u64>) -> bool {
    !sockets.is_empty() && held_by(pid).any(|inode| sockets.contains(&inode))
}

fn held_by(pid: u32) -> impl Iterator<Item = u64> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let targets = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    targets.filter_map(|target| target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok())
}

struct Tcp {
    local: SocketAddr,
    remote: SocketAddr,
    is_listening: bool,
    inode: u64,
}

impl Tcp {
    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [_, local, remote, state, _, _, _, _, _, inode, ..] = fields[..] else { return None };
        Some(Self {
            local: address(local)?,
            remote: address(remote)?,
            is_listening: state == "0A",
            inode: inode.parse().ok()?,
        })
    }

    /// The socket on this machine that accepted this one's call. Whoever calls us has not served us.
    fn listener_among(&self, all: &[Self]) -> Option<u64> {
        let called = self.remote.ip();
        let is_here = called.is_loopback() || called == self.local.ip();
        let listeners =
            all.iter().filter(|other| is_here && other.is_listening && other.local.port() == self.remote.port());
        let matching = listeners.filter(|other| other.local.ip() == called || other.local.ip().is_unspecified());
        matching.min_by_key(|other| other.local.ip().is_unspecified()).map(|listener| listener.inode)
    }
}

/// The kernel prints an address as 32-bit words in the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let word = |at: usize| Some(u32::from_str_radix(host.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..host.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(bytes) => IpAddr::from(Ipv4Addr::from(bytes)),
        Err(_) => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?))
}

/// Asks the kernel as sock_diag(7) describes, since procfs does not tell. `None` if it is no Unix socket.
#[cfg(target_os = "linux")]
fn unix_peer(inode: u64) -> Option<Option<u64>> {
    use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

    const BY_FAMILY: u16 = 20;
    const REQUEST: u16 = 1;
    const SHOW_PEER: u32 = 4;
    const PEER_ATTRIBUTE: u16 = 2;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<u8>>();
    let header = [words(&[40]), BY_FAMILY.to_ne_bytes().to_vec(), REQUEST.to_ne_bytes().to_vec(), words(&[0, 0])];
    let (any_state, no_cookie) = (u32::MAX, u32::MAX);
    let question = words(&[any_state, u32::try_from(inode).ok()?, SHOW_PEER, no_cookie, no_cookie]);
    let request = [header.concat(), vec![AddressFamily::UNIX.as_raw() as u8, 0, 0, 0], question].concat();
    let socket = rustix::net::socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )
    .ok()?;
    rustix::net::send(&socket, &request, SendFlags::empty()).ok()?;
    let mut reply = [0; 256];
    rustix::net::recv(&socket, &mut reply, RecvFlags::DONTWAIT).ok()?;
    let has_peer = reply[34..36] == PEER_ATTRIBUTE.to_ne_bytes();
    let peer = Some(u32::from_ne_bytes(*reply[36..].first_chunk()?).into()).filter(|peer| has_peer && *peer != 0);
    (reply[4..6] == BY_FAMILY.to_ne_bytes()).then_some(peer)
}

#[cfg(not(target_os = "linux"))]
fn unix_peer(_: u64) -> Option<Option<u64>> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::os::fd::AsFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    fn inode(socket: impl AsFd) -> u64 {
        rustix::fs::fstat(socket).unwrap().st_ino
    }

    #[test]
    fn a_call_leads_to_the_listener_and_not_back() {
        let [called, idle, called_before] = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let _inherited = TcpStream::connect(called_before.local_addr().unwrap()).unwrap();
        let mut connections = Connections::new();
        let caller = TcpStream::connect(called.local_addr().unwrap()).unwrap();
        let _accepted = called.accept().unwrap();
        let far_ends = connections.new_far_ends(&[std::process::id()]);
        assert!(far_ends.contains(&inode(&called)));
        assert!([inode(&idle), inode(&called_before), inode(&caller)].iter().all(|other| !far_ends.contains(other)));
    }

    #[test]
    fn a_unix_socket_leads_to_its_peer() {
        let (near, far) = UnixStream::pair().unwrap();
        assert_eq!(unix_peer(inode(&near)), Some(Some(inode(&far))));
    }
}
