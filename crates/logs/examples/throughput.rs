//! Measures how fast a log is read: `cargo run --release -p whyoom-logs --example throughput -- [FILE]`.
//! Without a file it reads 2 GB of a made-up server log, which it never holds in memory.

use std::fs::File;
use std::io::{self, Read};
use std::time::Instant;

const BYTES: u64 = 2_000_000_000;

struct Repeating {
    block: Vec<u8>,
    at: usize,
}

impl Read for Repeating {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.block[self.at..]).read(buffer)?;
        self.at = (self.at + count) % self.block.len();
        Ok(count)
    }
}

fn server_log() -> Repeating {
    let mut text = String::new();
    for n in 0..20_000u64 {
        let (time, id) = (format!("2025-03-04 11:{:02}:{:02}.{:03}", n / 600, n / 10 % 60, n % 997), n * 7919);
        text +=
            &format!("{time} INFO  [http-exec-{}] c.e.shop.Orders - GET /orders/{id} took {} ms\n", n % 200, n % 89);
        if n % 50 == 0 {
            text += "java.lang.IllegalStateException: the order is closed\n";
            text += &"\tat com.example.shop.OrderService.place(OrderService.java:112)\n".repeat(20);
        }
    }
    text += "Caused by: java.lang.OutOfMemoryError: Metaspace\n";
    Repeating { block: text.into_bytes(), at: 0 }
}

fn main() -> io::Result<()> {
    let start = Instant::now();
    let (log, bytes) = match std::env::args_os().nth(1) {
        Some(path) => (whyoom_logs::read(File::open(&path)?)?, std::fs::metadata(&path)?.len()),
        None => (whyoom_logs::read(server_log().take(BYTES))?, BYTES),
    };
    let speed = bytes as f64 / 1e6 / start.elapsed().as_secs_f64();
    println!("{} lines, {} kinds of sign, {speed:.0} MB/s", log.lines, log.signs.len());
    Ok(())
}
