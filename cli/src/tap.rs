//! `framewire tap`: threads relay the bytes and pass on copies, so nothing that decoding does can touch the traffic.

use std::{
    collections::HashMap,
    io::{self, Read, Write},
    mem,
    net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};

use crate::{
    console::Console,
    protocol::{self, Direction, Protocol},
    show::{self, Printer},
    stream::{Origin, Stream},
};

/// How far the view may fall behind. Past that, bytes are relayed but not shown.
const MAX_BEHIND: usize = 64 << 20;

/// What a queued copy costs beside its bytes.
const OVERHEAD: usize = 128;

/// Each connection takes two threads and two sockets.
const MAX_OPEN: usize = 1000;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Where clients connect: HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// The real server: HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDR")]
    upstream: String,
    /// Take only this many connections, and exit when they have ended
    #[arg(long, value_name = "N")]
    connections: Option<u64>,
    #[command(flatten)]
    view: show::Args,
    #[command(flatten)]
    protocol: protocol::Args,
}

enum Event {
    Opened { connection: u64, client: SocketAddr, server: SocketAddr, time: Option<Duration> },
    Bytes(Half, Vec<u8>, Option<Duration>),
    Missed(Half, u64),
    Ended(Half),
    Note(String),
    Fault(String),
}

type Half = (u64, Direction);

pub fn run(args: &Args, console: &mut Console) -> Result<()> {
    let protocol = Protocol::new(&args.protocol)?;
    let upstream = resolve(&args.upstream).context("--upstream")?;
    let listener = TcpListener::bind(&resolve(&args.listen).context("--listen")?[..]);
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    let local = listener.local_addr()?;
    let is_local = |it: &SocketAddr| it.ip() == local.ip() || local.ip().is_unspecified() && it.ip().is_loopback();
    ensure!(!upstream.iter().any(|it| it.port() == local.port() && is_local(it)), "--upstream is the tap itself");
    console.note(format_args!("listening on {local}"))?;

    let (sender, events) = mpsc::channel();
    let behind = Arc::new(AtomicUsize::new(0));
    let (relay, count) = (Arc::new(Relay { upstream, events: sender, behind: behind.clone() }), args.connections);
    thread::Builder::new().spawn(move || relay.accept(&listener, count.unwrap_or(u64::MAX)))?;

    let (mut printer, mut streams) = (Printer::new(&args.view, &protocol, console)?, HashMap::new());
    loop {
        let event = match events.try_recv() {
            Ok(event) => event,
            Err(_) => {
                printer.console.flush()?;
                let Ok(event) = events.recv() else { return printer.finish() };
                event
            }
        };
        match event {
            Event::Opened { connection, client, server, time } => {
                printer.saw_time(time);
                printer.connection(connection, client, server);
            }
            Event::Bytes(half, bytes, time) => {
                stream(&mut streams, half).push(&bytes, time, &mut printer)?;
                behind.fetch_sub(bytes.len() + OVERHEAD, Relaxed);
            }
            Event::Missed(half, len) => {
                stream(&mut streams, half).gap(len, "were relayed faster than they could be shown", &mut printer)?;
            }
            Event::Ended(half) => streams.remove(&half).map_or(Ok(()), |mut stream| stream.end(&mut printer))?,
            Event::Note(message) => printer.console.note(message)?,
            Event::Fault(message) => printer.console.fault(message)?,
        }
    }
}

fn stream(streams: &mut HashMap<Half, Stream>, half: Half) -> &mut Stream {
    streams.entry(half).or_insert_with(|| Stream::new(Origin { connection: Some(half.0), direction: Some(half.1) }))
}

fn resolve(address: &str) -> Result<Vec<SocketAddr>> {
    if let Ok(port) = address.parse::<u16>() {
        return Ok(vec![(Ipv4Addr::LOCALHOST, port).into()]);
    }
    Ok(address.to_socket_addrs().with_context(|| format!("`{address}` is not a port or a known HOST:PORT"))?.collect())
}

fn now() -> Option<Duration> {
    SystemTime::UNIX_EPOCH.elapsed().ok()
}

/// What the relaying threads share. Each connection holds a reference.
struct Relay {
    upstream: Vec<SocketAddr>,
    events: mpsc::Sender<Event>,
    /// The cost of the copies that are not yet shown.
    behind: Arc<AtomicUsize>,
}

impl Relay {
    fn accept(self: Arc<Self>, listener: &TcpListener, count: u64) {
        for connection in 0..count {
            let started = listener.accept().and_then(|(client, address)| {
                if Arc::strong_count(&self) > MAX_OPEN {
                    return Err(io::Error::other(format!("{MAX_OPEN} are open already")));
                }
                let relay = self.clone();
                thread::Builder::new().spawn(move || {
                    if let Err(cause) = relay.serve(connection, &client, address) {
                        relay.tell(Event::Fault(format!("connection {connection}: {cause:#}")));
                    }
                })
            });
            if let Err(cause) = started {
                self.tell(Event::Fault(format!("a connection is refused: {cause}")));
                // A lack of descriptors would otherwise make this spin.
                thread::sleep(Duration::from_millis(100));
            }
        }
    }

    fn serve(&self, connection: u64, client: &TcpStream, address: SocketAddr) -> Result<()> {
        let mut server = Err(anyhow::anyhow!("--upstream has no address"));
        for address in &self.upstream {
            let connect = || TcpStream::connect_timeout(address, CONNECT_TIMEOUT);
            server = server.or_else(|_| connect().with_context(|| format!("cannot connect to {address}")));
        }
        let server = server?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        self.tell(Event::Opened { connection, client: address, server: server.peer_addr()?, time: now() });
        thread::scope(|scope| {
            thread::Builder::new()
                .spawn_scoped(scope, || self.pump((connection, Direction::ToClient), &server, client))?;
            self.pump((connection, Direction::ToServer), client, &server);
            Ok(())
        })
    }

    fn pump(&self, half: Half, mut from: &TcpStream, mut to: &TcpStream) {
        let (mut buffer, mut missed) = (vec![0; 64 << 10], 0);
        let (how, cause) = loop {
            let bytes = match from.read(&mut buffer) {
                Ok(0) => break (Shutdown::Write, None),
                Ok(len) => &buffer[..len],
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Err(cause) => break (Shutdown::Both, Some(cause)),
            };
            // The copy goes first, so that no reply can be shown before its request.
            if self.behind.load(Relaxed) < MAX_BEHIND {
                self.behind.fetch_add(bytes.len() + OVERHEAD, Relaxed);
                self.tell_missed(half, mem::take(&mut missed));
                self.tell(Event::Bytes(half, bytes.into(), now()));
            } else {
                missed += bytes.len() as u64;
            }
            if let Err(cause) = to.write_all(bytes) {
                // The other direction may still have bytes to deliver.
                break (Shutdown::Write, Some(cause));
            }
        };
        _ = to.shutdown(how);
        self.tell_missed(half, missed);
        self.tell(Event::Ended(half));
        if let Some(cause) = cause {
            self.tell(Event::Note(format!("connection {}: {cause}", half.0)));
        }
    }

    fn tell_missed(&self, half: Half, len: u64) {
        if len > 0 {
            self.tell(Event::Missed(half, len));
        }
    }

    /// Nobody listens once the command is ending.
    fn tell(&self, event: Event) {
        _ = self.events.send(event);
    }
}
