//! Runs honest and faulty clients against a server for some seconds, and judges the server. See `run`.

mod faulty;
mod honest;
mod protocol;
mod server;

use honest::{CLIENTS, Crowd};
use server::Server;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SECOND: Duration = Duration::from_secs(1);

/// A shorter run does not reach the server's timeouts and a steady state.
const SHORTEST: u32 = 30;

/// The KiB by which memory may rise from the second quarter of the run to the last. Over ten minutes, that is a leak
/// of 50 bytes for each connection or 2 for each call.
const MAX_GROWTH: u64 = 2048;

fn main() -> ExitCode {
    let argument = std::env::args().nth(1).unwrap_or_default();
    let result = match argument.parse() {
        Ok(seconds @ SHORTEST..) => soak(seconds),
        _ if argument == "serve" => server::serve(),
        _ => Err(format!("the argument is a number of seconds, at least {SHORTEST}").into()),
    };
    result.inspect_err(|error| eprintln!("failed: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn soak(seconds: u32) -> Result<()> {
    let server = Server::start()?;
    let descriptors_before = server.descriptors()?;
    let mut crowd = Crowd::gather(&server.rooms)?;
    let warm_up = crowd.latencies.len();

    let (rooms, end) = (server.rooms.clone(), Instant::now() + seconds * SECOND);
    let faulty = thread::spawn(move || faulty::run(&rooms, end));
    let (mut memory, descriptors_during) = (Vec::new(), server.descriptors()? - descriptors_before);
    for second in 1..=seconds {
        for _ in 0..4 {
            crowd.run(SECOND / 4)?;
            memory.push(server.memory()?);
        }
        if second % 30 == 0 {
            println!("{second} s: {} calls, {} KiB", crowd.calls, server.memory()?);
        }
    }
    crowd.leave()?;
    let faulty = faulty.join().map_err(|_| "the faulty clients panicked")??;

    let start = Instant::now();
    while server.descriptors()? != descriptors_before && start.elapsed() < 20 * SECOND {
        thread::sleep(SECOND / 10);
    }
    let descriptors_after = server.descriptors()?;
    let closes = server.stop()?;

    // Each full queue is a burst of tens of MiB that goes back within seconds. A leak raises the floor between them.
    let floors = Vec::from_iter(memory.chunks(memory.len() / 4).flat_map(|quarter| quarter.iter().min()));
    let peak = memory.iter().max().unwrap_or(&0);
    let latencies = &mut crowd.latencies[warm_up..];
    latencies.sort_unstable();
    let [p50, p99, p999, max] = [500, 990, 999, 1000].map(|rank| latencies[(latencies.len() - 1) * rank / 1000]);
    println!("honest: {CLIENTS} at once, {} connections, {} calls", crowd.connections, crowd.calls);
    println!("lost: no call, and none between the {} broadcasts received", crowd.broadcasts);
    println!("latency: p50 {p50:.0?}, p99 {p99:.2?}, p99.9 {p999:.2?}, max {max:.2?}");
    println!("faulty: {faulty} connections");
    println!("closes at the server: {}", closes.join(", "));
    println!("server's memory in KiB: least in each quarter {floors:?}, peak {peak}");
    println!("server's descriptors: {descriptors_before} before, {descriptors_after} after");

    let is_met = |reason: &&str| closes.iter().any(|line| line.starts_with(reason));
    let checks = [
        (descriptors_during >= CLIENTS * 99 / 100, "the clients were not all connected at once"),
        (crowd.broadcasts >= CLIENTS, "broadcasts did not arrive"),
        (faulty::REASONS.iter().all(is_met), "some kind of faulty client was never closed"),
        (*floors[3] <= floors[1] + MAX_GROWTH, "memory grew"),
        (descriptors_after == descriptors_before, "descriptors did not return"),
    ];
    let failures = Vec::from_iter(checks.iter().filter(|check| !check.0).map(|check| check.1));
    if !failures.is_empty() {
        return Err(failures.join("; ").into());
    }
    println!("passed");
    Ok(())
}
