//! Unpacks on a thread of its own, while the caller parses or writes.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

use crate::Reader;

const CHUNK: usize = 256 << 10;
/// As much as one batch of gzip members, so that the next batch inflates while this one is used.
const CHUNKS_PER_THREAD: usize = 16;

pub(crate) struct ReadAhead {
    /// An empty chunk marks the end.
    filled: Receiver<io::Result<Vec<u8>>>,
    spent: Sender<Vec<u8>>,
    chunk: Vec<u8>,
    position: usize,
    ended: bool,
}

impl ReadAhead {
    pub fn new(reader: Reader) -> io::Result<Self> {
        let (deliver, filled) = mpsc::sync_channel(CHUNKS_PER_THREAD * rayon::current_num_threads());
        let (spent, reusable) = mpsc::channel();
        thread::Builder::new().name("unpack".into()).spawn(move || pump(reader, &deliver, &reusable))?;
        Ok(Self { filled, spent, chunk: Vec::new(), position: 0, ended: false })
    }
}

fn pump(mut reader: Reader, deliver: &SyncSender<io::Result<Vec<u8>>>, reusable: &Receiver<Vec<u8>>) {
    loop {
        let mut chunk = reusable.try_recv().unwrap_or_default();
        chunk.resize(CHUNK, 0);
        let read = reader.read(&mut chunk);
        if read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
            continue;
        }
        let is_last = !matches!(read, Ok(1..));
        chunk.truncate(*read.as_ref().unwrap_or(&0));
        if deliver.send(read.map(|_| chunk)).is_err() || is_last {
            return;
        }
    }
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.chunk.len() && !self.ended {
            let next = self.filled.recv().map_err(|_| io::Error::other("unpacking stopped early"))??;
            (self.position, self.ended) = (0, next.is_empty());
            // Once the thread has finished, nobody wants the buffer.
            self.spent.send(std::mem::replace(&mut self.chunk, next)).ok();
        }
        Ok(&self.chunk[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buf)?;
        self.consume(count);
        Ok(count)
    }
}
