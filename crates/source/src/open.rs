//! Peels a file down to the inputs in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::archive::{Archive, Member, is_java_library};
use crate::input::{Content, DiskFile, HEAD, Input, Label};
use crate::ledger::{Ledger, check_nesting, lock};
use crate::lookahead::Lookahead;
use crate::wrapper::Wrapper;
use crate::{Error, Reader, Stored, fingerprint, invalid};

/// Opens a file, or standard input for `-`. An archive gives an input for each file in it; there is at least one.
pub fn open(path: &Path) -> Result<Vec<Input>, Error> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let label = Label { name: name.clone(), file: None, fingerprint: None };
    let inputs = if is_stdin { open_pipe(label, Box::new(io::stdin())) } else { open_file(label, path) };
    inputs.map_err(|cause| Error { name, cause })
}

fn open_file(label: Label, path: &Path) -> io::Result<Vec<Input>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder, not a file"));
    }
    if !metadata.is_file() || has_false_size(&file) {
        return open_pipe(label, Box::new(file));
    }
    let on_disk = DiskFile { path: path.to_owned(), len: metadata.len() };
    let fingerprint = Some(fingerprint::of_file(&metadata, &Stored::in_file(file, on_disk.len))?);
    let ledger = Ledger::default();
    ledger.count_packed(on_disk.len);
    let label = Label { file: Some(on_disk.clone()), fingerprint, ..label };
    unpack(label, Content::File(on_disk, Vec::new()), Arc::new(ledger), 0)
}

/// Files under /proc and /sys report a size that has nothing to do with their content.
#[cfg(target_os = "linux")]
fn has_false_size(file: &File) -> bool {
    rustix::fs::fstatfs(file).is_ok_and(|disk| disk.f_blocks == 0) && file.metadata().is_ok_and(|it| it.len() <= 4096)
}

#[cfg(not(target_os = "linux"))]
fn has_false_size(_: &File) -> bool {
    false
}

fn open_pipe(label: Label, pipe: Reader) -> io::Result<Vec<Input>> {
    let ledger = Arc::new(Ledger::default());
    unpack(label, Content::Pipe(Some(Box::new(Counted(pipe, ledger.clone())))), ledger, 0)
}

/// A pipe's size is known only as far as it was read.
struct Counted(Reader, Arc<Ledger>);

impl Read for Counted {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.0.read(buf).inspect(|&count| self.1.count_packed(count as u64))
    }
}

fn unpack(label: Label, content: Content, ledger: Arc<Ledger>, depth: usize) -> io::Result<Vec<Input>> {
    let (input, depth) = peel(label, content, ledger, depth)?;
    let Some(archive) = Archive::recognise(&input.head) else { return Ok(vec![input]) };
    // A compressed archive is unpacked once, and all its members are read from that copy.
    let bytes = lock(&input.content).store(&input.ledger)?;
    let members = archive.members(&bytes, &input.ledger)?;
    if is_java_library(&members) {
        return Ok(vec![input]);
    }
    unpack_members(&input, members, depth + 1)
}

fn peel(label: Label, mut content: Content, ledger: Arc<Ledger>, depth: usize) -> io::Result<(Input, usize)> {
    let (mut reader, mut peeled) = (Lookahead::new(content.access(&ledger)?.into_reader()), Vec::new());
    let head: Arc<[u8]> = loop {
        check_nesting(depth + peeled.len())?;
        let head = reader.peek(HEAD)?;
        let head = &head[..head.len().min(HEAD)];
        let Some(wrapper) = Wrapper::recognise(head, &ledger) else { break head.into() };
        reader = Lookahead::new(wrapper.peel(Box::new(reader), &ledger)?);
        peeled.push(wrapper);
    };
    let (warnings, depth) = (ledger.warnings(), depth + peeled.len());
    if head.is_empty() && !peeled.is_empty() && !warnings.is_empty() {
        return Err(invalid(format!("nothing in it is readable: {}", warnings.join("; "))));
    }
    ledger.count_head(head.len())?;
    match &mut content {
        Content::File(_, wrappers) | Content::Range(_, wrappers) => wrappers.extend(peeled),
        Content::Pipe(_) if head.len() < HEAD => content = Content::Range(Stored::in_memory(head.to_vec()), Vec::new()),
        Content::Pipe(pipe) => *pipe = Some(Box::new(reader)),
    }
    Ok((Input { label, head, ledger, content: Arc::new(Mutex::new(content)) }, depth))
}

/// A member that cannot be read is left out, with a warning on the first that can.
fn unpack_members(archive: &Input, members: Vec<Member>, depth: usize) -> io::Result<Vec<Input>> {
    const MAX_NAMED: usize = 5;
    let (mut inputs, mut faults) = (Vec::new(), Vec::new());
    for (position, member) in members.into_iter().enumerate() {
        match unpack_member(archive, position, &member, depth) {
            Ok(inner) => inputs.extend(inner),
            Err(fault) if fault.kind() != io::ErrorKind::InvalidData => return Err(fault),
            Err(fault) => faults.push(format!("{} is skipped: {fault}", member.name.escape_debug())),
        }
    }
    if faults.len() > MAX_NAMED {
        let more = faults.split_off(MAX_NAMED).len();
        faults.push(format!("and {more} more of the archive's files"));
    }
    let Some(first) = inputs.first() else {
        let reasons = [vec!["the archive holds no readable file".to_owned()], archive.ledger.warnings(), faults];
        return Err(invalid(reasons.concat().join("; ")));
    };
    faults.into_iter().for_each(|fault| first.ledger.warn(fault));
    Ok(inputs)
}

fn unpack_member(archive: &Input, position: usize, member: &Member, depth: usize) -> io::Result<Vec<Input>> {
    let wrappers = member.method.map_err(invalid)?.map(Wrapper::Compressed).into_iter().collect();
    let label = Label {
        name: format!("{}/{}", archive.name(), member.name),
        file: archive.label.file.clone(),
        fingerprint: archive.fingerprint().map(|whole| fingerprint::of_member(whole, position, &member.name)),
    };
    unpack(label, Content::Range(member.packed.clone(), wrappers), Arc::new(archive.ledger.member()), depth)
}
