//! The server, in a process of its own so that Linux accounts for it alone.

use crate::Result;
use crate::protocol::{Download, Echo, LAYOUT, News};
use framewire::Frame;
use framewire_mio::{Config, Event, Net};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, io, thread};

/// Each room is a listener. Every half second the next room gets a broadcast.
const ROOMS: usize = 20;

/// The frame and send timeouts, which are the only settings that differ from the defaults. A short run meets them too.
pub const TIMEOUT: Duration = Duration::from_secs(5);

/// Prints each room's address, serves until its input ends, and prints its closes by reason.
pub fn serve() -> Result<()> {
    let mut net = Net::new()?;
    let config = Config { frame_timeout: TIMEOUT, send_timeout: TIMEOUT, ..LAYOUT.into() };
    let rooms = (0..ROOMS).map(|_| net.listen("127.0.0.1:0", config.clone())).collect::<io::Result<Vec<_>>>()?;
    rooms.iter().for_each(|room| println!("{}", room.addr()));
    let (stop, _stopped) = net.channel(1);
    thread::spawn(move || stop.send(io::stdin().read(&mut [0]).is_ok()));
    net.sender().every(Duration::from_millis(500));

    let (mut news, mut ticks) = ([0; ROOMS], 0);
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                Event::Accepted(room) => {
                    let index = rooms.iter().position(|&known| known == room).ok_or("an unknown listener")?;
                    out.send(&News(news[index]))?;
                }
                Event::Frame(frame) => match (frame.decode::<Echo>(), frame.decode::<Download>()) {
                    (Ok(echo), _) => out.answer(&frame, &echo, &echo)?,
                    (_, Ok(_)) => (0..400).try_for_each(|_| out.send(&Frame::new(4, &[7; 60_000])))?,
                    _ => out.close(),
                },
                Event::Timer(_) => {
                    ticks += 1;
                    news[ticks % ROOMS] += 1;
                    out.broadcast_to(rooms[ticks % ROOMS], &News(news[ticks % ROOMS]))?;
                }
                Event::AcceptFailed(error) => return Err(error.into()),
                Event::Woken => {
                    for (reason, count) in net.counters().closes {
                        // Nobody reads this after a failed run.
                        _ = writeln!(io::stdout(), "{reason} {count}");
                    }
                    return Ok(());
                }
                _ => {}
            }
        }
    }
}

/// A running server, which ends when this is dropped.
pub struct Server {
    child: Child,
    output: io::Lines<BufReader<ChildStdout>>,
    pub rooms: Vec<SocketAddr>,
}

impl Server {
    pub fn start() -> Result<Self> {
        let mut child =
            Command::new(env::current_exe()?).arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(child.stdout.take().ok_or("the server has no output")?).lines();
        let rooms = output.by_ref().take(ROOMS).map(|line| Ok(line?.parse()?)).collect::<Result<Vec<_>>>()?;
        if rooms.len() < ROOMS {
            return Err("the server did not start".into());
        }
        Ok(Self { child, output, rooms })
    }

    pub fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.child.id()))?.count())
    }

    /// Its resident memory in KiB, which leaves out the kernel's socket buffers.
    pub fn memory(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let (_, rest) = status.split_once("VmRSS:").ok_or("the server has ended")?;
        Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
    }

    /// Ends it, and returns a line for each reason for which it closed peers.
    pub fn stop(mut self) -> Result<Vec<String>> {
        let status = self.child.wait()?;
        if status.success() { Ok(self.output.collect::<io::Result<_>>()?) } else { Err(status.to_string().into()) }
    }
}
