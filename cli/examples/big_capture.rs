//! Writes a large SimpleRPC capture for `speed.sh`, and prints how many frames it holds.
//!
//! `big_capture FRAMES.jsonl SHAPE BYTES OUT` replays the frames of a recorded session. In the shape `sessions` each
//! frame starts a packet, and each replay is a connection. In `bulk`, one connection fills every segment.

#[path = "../tests/command/pcap.rs"]
mod pcap;

use std::{
    env,
    fs::{self, File},
    io::{BufWriter, Write},
    net::{Ipv4Addr, SocketAddr},
};

use anyhow::{Context, Result, bail};
use pcap::{Connection, ETHERNET};

const SEGMENT: usize = 1448;

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [source, shape, size, path] = &args[..] else {
        bail!("usage: big_capture FRAMES.jsonl sessions|bulk BYTES OUT")
    };
    let mut frames = Vec::new();
    for line in fs::read_to_string(source)?.lines() {
        let line: serde_json::Value = serde_json::from_str(line)?;
        let bytes = const_hex::decode(line["hex"].as_str().context("a line has no `hex`")?)?;
        frames.push((usize::from(line["direction"] == "to_client"), bytes));
    }
    let (size, is_bulk) = (size.parse()?, shape == "bulk");
    let connect = |number: u32| {
        let client =
            SocketAddr::from((Ipv4Addr::from(0x0a00_0100 + number / 20_000), 40_000 + (number % 20_000) as u16));
        Connection::new(client, ([10, 0, 0, 1], 8888).into(), number.wrapping_mul(0x9e37_79b9))
    };

    let mut out = BufWriter::new(File::create(path)?);
    out.write_all(&pcap::header(ETHERNET))?;
    let (mut tcp, mut unsent) = (connect(0), [Vec::new(), Vec::new()]);
    let (mut packets, mut written, mut count, mut replays) = (tcp.open(), 0, 0, 0);
    loop {
        let is_last = written >= size;
        for (side, frame) in &frames {
            let unsent = &mut unsent[*side];
            unsent.extend(frame);
            let ready = unsent.len() - if is_bulk && !is_last { unsent.len() % SEGMENT } else { 0 };
            packets.extend(unsent.drain(..ready).as_slice().chunks(SEGMENT).map(|chunk| tcp.send(*side, chunk)));
        }
        replays += 1;
        if is_last {
            packets.extend(tcp.close());
        } else if !is_bulk {
            packets.extend(tcp.close());
            tcp = connect(replays);
            packets.extend(tcp.open());
        }
        for packet in packets.drain(..) {
            let record = pcap::record(ETHERNET, count, &packet);
            out.write_all(&record)?;
            (written, count) = (written + record.len(), count + 1);
        }
        if is_last {
            println!("{}", replays as usize * frames.len());
            return Ok(out.flush()?);
        }
    }
}
