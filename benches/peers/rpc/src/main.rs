//! Typed calls with timeouts over one loopback connection: a login each way. A figure is the CPU time of the client
//! and the server together, for one call. `rpc serve CONTENDER ADDR` is the server.

mod with_framewire;
mod with_prost;
mod with_tarpc;

use framewire_benches::data::{Login, VARIED};
use framewire_benches::sum;
use harness::process::{self, Server};
use harness::{Bench, thread_cpu_ns, wanted};
use std::error::Error;
use std::net::SocketAddr;
use std::time::Duration;
use std::{env, io};
use tokio::runtime::{Builder, Runtime};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Every call has this timeout, which never fires.
const TIMEOUT: Duration = Duration::from_secs(600);

/// Servers never answer a login of this version.
const IGNORED: i32 = -1;

trait Client: Sized + 'static {
    const NAME: &str;

    fn connect(address: SocketAddr) -> Result<Self>;

    /// Makes a call for each login, `in_flight` at a time, and returns the checksum of the replies.
    fn call_all(&mut self, logins: &'static [Login], in_flight: usize) -> Result<u64>;
}

/// A client that can leave calls unanswered.
trait Backlog: Client {
    fn leave_pending(&mut self, calls: usize) -> Result<()>;
}

fn main() -> Result<()> {
    if let [_, "serve", contender, address] = Vec::from_iter(env::args().map(|arg| &*arg.leak()))[..] {
        return match contender {
            with_framewire::Caller::NAME => with_framewire::serve(address.parse()?),
            with_prost::Caller::NAME => with_prost::serve(address.parse()?),
            with_tarpc::Caller::NAME => with_tarpc::serve(address.parse()?),
            _ => Err(format!("unknown contender {contender}").into()),
        };
    }
    process::prepare()?;
    let mut bench = Bench::default();
    for (workload, calls, in_flight) in [("rpc/sequential", 4096, 1), ("rpc/pipelined", 65_536, 64)] {
        enter::<with_framewire::Caller>(&mut bench, workload, calls, in_flight, |_| Ok(()))?;
        enter::<with_prost::Caller>(&mut bench, workload, calls, in_flight, |_| Ok(()))?;
        enter::<with_tarpc::Caller>(&mut bench, workload, calls, in_flight, |_| Ok(()))?;
    }
    let workload = "calls/100000-pending";
    enter::<with_framewire::Caller>(&mut bench, workload, 65_536, 64, |client| client.leave_pending(100_000))?;
    enter::<with_prost::Caller>(&mut bench, workload, 65_536, 64, |client| client.leave_pending(100_000))?;
    bench.run(20);
    Ok(())
}

fn enter<C: Client>(
    bench: &mut Bench,
    workload: &str,
    calls: usize,
    in_flight: usize,
    prepare: fn(&mut C) -> Result<()>,
) -> Result<()> {
    if !wanted(workload) {
        return Ok(());
    }
    let server = Server::start(&["rpc", "serve", C::NAME])?;
    let mut client = C::connect(server.address)?;
    prepare(&mut client)?;
    let logins = &VARIED.logins[..calls];
    let expected: u64 = logins.iter().map(|login| sum!(Login, login)).sum();
    bench.sample(workload, C::NAME, move || {
        let start = server.cpu_ns() + thread_cpu_ns();
        assert_eq!(client.call_all(logins, in_flight).expect(C::NAME), expected, "wrong replies from {}", C::NAME);
        (thread_cpu_ns() + server.cpu_ns() - start) / calls as f64
    });
    Ok(())
}

fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}
