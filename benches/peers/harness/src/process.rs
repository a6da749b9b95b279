//! Servers as child processes on loopback, and what Linux says they cost.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

/// How long a server may keep its load waiting.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// Keeps this process and its children on one core, where times are steadier, and lets them open many sockets.
pub fn prepare() -> io::Result<()> {
    let mut core = CpuSet::new();
    core.set(sched_getcpu());
    sched_setaffinity(None, &core)?;
    let files = getrlimit(Resource::Nofile);
    Ok(setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?)
}

/// A running server, which ends when this is dropped.
pub struct Server {
    child: Child,
    /// Where it listens.
    pub address: SocketAddr,
}

impl Server {
    /// Runs `command`, a program beside this one and its arguments, with a free address added, until it listens.
    pub fn start(command: &[&str]) -> io::Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let program = env::current_exe()?.with_file_name(command[0]);
        let child = Command::new(program).args(&command[1..]).arg(address.to_string()).stdout(Stdio::null()).spawn()?;
        let (server, start) = (Self { child, address }, Instant::now());
        while let Err(error) = TcpStream::connect(address) {
            if start.elapsed() > PATIENCE {
                return Err(error);
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(server)
    }

    /// The CPU time of its main thread, in the kernel and out of it. Every server here has just that thread.
    pub fn cpu_ns(&self) -> f64 {
        number(&self.proc_file("schedstat"), 0)
    }

    /// Its CPU time outside the kernel. Linux samples this at each timer tick, so it takes seconds to settle.
    pub fn user_ns(&self) -> f64 {
        let stat = self.proc_file("stat");
        let (_, after_name) = stat.rsplit_once(')').expect("the name is in parentheses");
        number(after_name, 11) * 1e9 / rustix::param::clock_ticks_per_second() as f64
    }

    /// Its resident memory, which leaves out the kernel's socket buffers.
    pub fn resident_bytes(&self) -> f64 {
        let totals = self.proc_file("smaps_rollup");
        let (_, rss) = totals.split_once("\nRss:").expect("the totals include Rss");
        number(rss, 0) * 1024.0
    }

    fn proc_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).expect("the server is running")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn number(text: &str, index: usize) -> f64 {
    text.split_whitespace().nth(index).and_then(|word| word.parse().ok()).expect("proc(5) puts a number here")
}
