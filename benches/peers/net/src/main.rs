//! Servers under load on loopback. A figure is the server's CPU time for one message.

mod load;

use harness::process::{self, Server};
use harness::{Bench, OURS, wanted};
use load::Crowd;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

/// Each contender's name and command.
type Contenders = [(&'static str, &'static [&'static str]); 2];

const ECHO: Contenders = [(OURS, &["echo"]), ("tokio", &["tokio-server", "echo"])];
const BROADCAST: Contenders = [(OURS, &["broadcast"]), ("tokio", &["tokio-server", "broadcast"])];
const DIGEST: Contenders = [(OURS, &["framewire-server", "digest"]), ("tokio", &["tokio-server", "digest"])];
const HEARTBEAT: Contenders = [(OURS, &["framewire-server", "heartbeat"]), ("tokio", &["tokio-server", "heartbeat"])];

const TURN: Duration = Duration::from_millis(200);
const ROUNDS: usize = 10;
const MANY: usize = 10_000;

fn main() -> io::Result<()> {
    process::prepare()?;
    contest("net/pingpong-1", ECHO, 1, 1, |crowd| crowd.echo(TURN))?;
    contest("net/pingpong-100", ECHO, 100, 1, |crowd| crowd.echo(TURN))?;
    contest("net/pipelined-100x64", ECHO, 100, 64, |crowd| crowd.echo(TURN))?;
    contest("net/broadcast-all", BROADCAST, 100, 1, |crowd| crowd.broadcast(100, TURN))?;
    contest("net/broadcast-one", BROADCAST, 100, 1, |crowd| crowd.broadcast(1, TURN))?;
    idle_memory("memory/idle-10000")?;
    user_time("user-time/100-connections", 100)?;
    user_time("user-time/10000-connections", MANY)?;
    heartbeats("heartbeat/10000-peers")?;
    pieces("pieces/1MiB", 1 << 20)?;
    pieces("pieces/16MiB", 16 << 20)
}

fn contest(
    workload: &str,
    contenders: Contenders,
    connections: usize,
    depth: usize,
    turn: fn(&mut Crowd) -> io::Result<usize>,
) -> io::Result<()> {
    let mut bench = Bench::default();
    for (name, command) in entered(workload, contenders) {
        let server = Server::start(command)?;
        let mut crowd = Crowd::connect(server.address, connections, depth)?;
        bench.sample(workload, name, move || per_message(|| server.cpu_ns(), || turn(&mut crowd)).expect(name));
    }
    bench.run(ROUNDS);
    Ok(())
}

/// Resident bytes for each connection that has echoed 1 KiB and gone quiet.
fn idle_memory(workload: &str) -> io::Result<()> {
    let frame = load::frame(1024);
    // message-io knows only its own header, a varint.
    let varint_frame = [&[0x80, 0x08], &frame[4..]].concat();
    let contenders = [(ECHO[0], &frame), (ECHO[1], &frame), (("message-io", &["message-io-server"]), &varint_frame)];
    for ((name, command), frame) in entered(workload, contenders) {
        let server = Server::start(command)?;
        let open = || {
            let mut stream = load::connect(server.address)?;
            stream.write_all(frame)?;
            load::expect(&mut stream, frame).map(|()| stream)
        };
        let _first = open()?;
        let before = server.resident_bytes();
        let _idle = (0..MANY).map(|_| open()).collect::<io::Result<Vec<_>>>()?;
        thread::sleep(TURN);
        harness::report(workload, name, (server.resident_bytes() - before) / MANY as f64);
    }
    Ok(())
}

/// Ping-pong without the kernel's share. It is one long run each, since the best of several would only pick luck.
fn user_time(workload: &str, connections: usize) -> io::Result<()> {
    for (name, command) in entered(workload, ECHO) {
        let server = Server::start(command)?;
        let mut crowd = Crowd::connect(server.address, connections, 1)?;
        crowd.echo(TURN)?;
        harness::report(workload, name, per_message(|| server.user_ns(), || crowd.echo(Duration::from_secs(12)))?);
    }
    Ok(())
}

/// The cost of one ping. The servers run one after the other, because pings do not wait for their turn.
fn heartbeats(workload: &str) -> io::Result<()> {
    for (name, command) in entered(workload, HEARTBEAT) {
        let server = Server::start(command)?;
        let mut crowd = Crowd::connect(server.address, MANY, 0)?;
        let mut listen = move || crowd.listen(&net::PING, 2 * net::PING_INTERVAL);
        // These pings piled up while the crowd was connecting.
        listen()?;
        let mut bench = Bench::default();
        bench.sample(workload, name, move || per_message(|| server.cpu_ns(), &mut listen).expect(name));
        bench.run(5);
    }
    Ok(())
}

/// The cost of each TCP segment of one large frame.
fn pieces(workload: &str, size: usize) -> io::Result<()> {
    let mut bench = Bench::default();
    for (name, command) in entered(workload, DIGEST) {
        let server = Server::start(command)?;
        let mut stream = load::connect(server.address)?;
        let frame = load::frame(size);
        let reply = [&8_u32.to_be_bytes(), &frame[4..8], &net::digest(&frame[8..])].concat();
        let mut send = move || {
            for piece in frame.chunks(1460) {
                stream.write_all(piece)?;
                thread::yield_now();
            }
            load::expect(&mut stream, &reply).map(|()| frame.chunks(1460).len())
        };
        bench.sample(workload, name, move || per_message(|| server.cpu_ns(), &mut send).expect(name));
    }
    bench.run(ROUNDS);
    Ok(())
}

/// The contenders, or none if this run leaves the workload out.
fn entered<T>(workload: &str, contenders: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    contenders.into_iter().filter(|_| wanted(workload))
}

fn per_message(clock: impl Fn() -> f64, work: impl FnOnce() -> io::Result<usize>) -> io::Result<f64> {
    let start = clock();
    let messages = work()?;
    Ok((clock() - start) / messages as f64)
}
