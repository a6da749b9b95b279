//! A loop and the plain sockets that it talks to, all driven from the test's own thread.

use framewire::layout::{Counts, Field, Order, Width};
use framewire::{Frame, Layout, Ticket};
use framewire_mio::{Closed, Config, Event, Limits, Net, Peer, Sender};
use socket2::{Domain, Socket, Type};
use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

pub const MIB: usize = 1 << 20;

/// How long a test waits before it fails.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// A timeout that a test waits for, and one that it never meets.
pub const SOON: Duration = Duration::from_millis(50);
pub const NEVER: Duration = Duration::from_secs(3600);

/// `| length of the body: u32 | id: u16 | seq: u8 |`. The `seq` is narrow so that it wraps.
pub const LAYOUT: Layout =
    Layout::new(Order::Big, Counts::Body, &[Field::length(Width::U32), Field::id(Width::U16), Field::seq(Width::U8)])
        .with_max_body(16 * MIB);
pub const HEADER: usize = 7;

/// A header of [`LAYOUT`], made without the code under test.
pub fn header(len: usize, id: u16, seq: u8) -> Vec<u8> {
    [&(len as u32).to_be_bytes()[..], &id.to_be_bytes(), &[seq]].concat()
}

pub fn frame(id: u16, body: &[u8]) -> Vec<u8> {
    [&header(body.len(), id, 0), body].concat()
}

/// Bytes in which a gap or a repeat shows.
pub fn pattern(len: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(len / 251 + 1);
    bytes.truncate(len);
    bytes
}

/// Settings whose timeouts a slow machine cannot reach.
pub fn patient() -> Config {
    Config { connect_timeout: NEVER, frame_timeout: NEVER, send_timeout: NEVER, close_timeout: NEVER, ..LAYOUT.into() }
}

/// A port that refuses connections. The socket keeps others from taking it.
pub fn closed_port() -> (Socket, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let addr = socket.local_addr().unwrap().as_socket().unwrap();
    (socket, addr)
}

pub fn echo(event: &Event<'_>, out: &mut Sender<'_, u32>) {
    if let Event::Frame(frame) = event {
        out.send(frame).unwrap();
    }
}

/// The other end of a connection.
pub struct Far {
    /// `None` once it has hung up.
    stream: Option<TcpStream>,
    outbox: Vec<u8>,
    pub written: usize,
    pub inbox: Vec<u8>,
    /// The most that it writes and reads in a turn.
    pub write_step: usize,
    pub read_step: usize,
    /// How its input ended.
    pub ended: Option<Result<(), ErrorKind>>,
}

impl Far {
    fn new(stream: TcpStream) -> Self {
        stream.set_nonblocking(true).unwrap();
        stream.set_nodelay(true).unwrap();
        let (outbox, inbox) = Default::default();
        Self { stream: Some(stream), outbox, written: 0, inbox, write_step: MIB, read_step: MIB, ended: None }
    }

    pub fn stream(&self) -> &TcpStream {
        self.stream.as_ref().expect("it has not hung up")
    }

    /// Writes what the socket takes now, and the rest in later turns.
    pub fn send(&mut self, bytes: &[u8]) {
        self.outbox.extend_from_slice(bytes);
        self.write();
    }

    pub fn has_sent_all(&self) -> bool {
        self.written == self.outbox.len()
    }

    pub fn shut_write(&self) {
        assert!(self.has_sent_all());
        self.stream().shutdown(Shutdown::Write).unwrap();
    }

    pub fn hang_up(&mut self) {
        self.stream = None;
    }

    pub fn reset(&mut self) {
        socket2::SockRef::from(self.stream()).set_linger(Some(Duration::ZERO)).unwrap();
        self.hang_up();
    }

    fn write(&mut self) -> usize {
        let rest = &self.outbox[self.written..];
        let Some(mut stream) = self.stream.as_ref().filter(|_| !rest.is_empty()) else { return 0 };
        let len = stream.write(&rest[..rest.len().min(self.write_step)]).unwrap_or(0);
        self.written += len;
        len
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let Some(mut stream) = self.stream.as_ref().filter(|_| self.read_step > 0 && self.ended.is_none()) else {
            return 0;
        };
        let before = self.inbox.len();
        match stream.read(&mut buffer[..self.read_step]) {
            Ok(0) => self.ended = Some(Ok(())),
            Ok(len) => self.inbox.extend_from_slice(&buffer[..len]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => self.ended = Some(Err(error.kind())),
        }
        self.inbox.len() - before
    }
}

type Handler = Box<dyn FnMut(&Event<'_>, &mut Sender<'_, u32>)>;

pub struct Rig {
    pub net: Net<u32>,
    /// Where [`join`](Self::join) connects.
    pub addr: SocketAddr,
    pub fars: Vec<Far>,
    /// Each event in a word or two, and what the events carried.
    pub story: Vec<(Peer, String)>,
    pub frames: Vec<(u32, Vec<u8>)>,
    pub replies: Vec<(Ticket, Result<Vec<u8>, String>)>,
    pub closes: Vec<Closed>,
    handler: Handler,
    buffer: Vec<u8>,
}

impl Rig {
    /// A loop that listens.
    pub fn new(config: Config) -> Self {
        Self::with_limits(config, Limits::default())
    }

    pub fn with_limits(config: Config, limits: Limits) -> Self {
        let mut net = Net::with_limits(limits).unwrap();
        let addr = net.listen("127.0.0.1:0", config).unwrap().addr();
        let (fars, story, frames, replies, closes) = Default::default();
        Self { net, addr, fars, story, frames, replies, closes, handler: Box::new(|_, _| {}), buffer: vec![0; MIB] }
    }

    pub fn on(&mut self, handler: impl FnMut(&Event<'_>, &mut Sender<'_, u32>) + 'static) {
        self.handler = Box::new(handler);
    }

    /// Adds a far end that connects to the loop. Its small buffers make the system hold little for it.
    pub fn knock(&mut self) {
        let socket = Socket::new(Domain::for_address(self.addr), Type::STREAM, None).unwrap();
        socket.set_recv_buffer_size(128 << 10).unwrap();
        socket.set_send_buffer_size(128 << 10).unwrap();
        socket.connect(&self.addr.into()).unwrap();
        self.fars.push(Far::new(socket.into()));
    }

    /// As [`knock`](Self::knock), and waits until the loop has accepted it.
    pub fn join(&mut self) -> Peer {
        let start = self.story.len();
        let newcomer = |rig: &Self| rig.story[start..].iter().find(|line| line.1 == "accepted").map(|line| line.0);
        self.knock();
        self.until(|rig| newcomer(rig).is_some());
        newcomer(self).unwrap()
    }

    /// Adds a far end that `listener` accepts, once the loop has connected to it.
    pub fn pick_up(&mut self, listener: &TcpListener) {
        let connects = |rig: &Self| rig.story.iter().filter(|line| line.1 == "connected").count();
        let before = connects(self);
        self.until(|rig| connects(rig) > before);
        self.fars.push(Far::new(listener.accept().unwrap().0));
    }

    /// Sends to a peer that does not read, until a MiB stays queued. Returns the bytes that were sent.
    pub fn clog(&mut self, peer: Peer) -> Vec<u8> {
        let (body, mut sent) = (pattern(MIB), Vec::new());
        self.until(|rig| {
            let is_clogged = rig.net.counters().queued_bytes >= MIB;
            if !is_clogged {
                rig.net.to(peer).send(&Frame::new(9, &body)).unwrap();
                sent.extend_from_slice(&frame(9, &body));
            }
            is_clogged
        });
        // More than the system's buffers may still grow by.
        for _ in 0..8 {
            self.net.to(peer).send(&Frame::new(9, &body)).unwrap();
            sent.extend_from_slice(&frame(9, &body));
        }
        sent
    }

    /// Lets each far end write and read, and then the loop poll once.
    pub fn turn(&mut self) {
        let moved: usize = self.fars.iter_mut().map(|far| far.write() + far.read(&mut self.buffer)).sum();
        self.poll(Some(Duration::from_millis((moved == 0).into())));
    }

    pub fn poll(&mut self, timeout: Option<Duration>) {
        self.net.poll(timeout).unwrap();
        while let Some((event, mut out)) = self.net.next_event() {
            (self.handler)(&event, &mut out);
            let words = match &event {
                Event::Accepted(_) => "accepted".into(),
                Event::Frame(frame) => format!("frame {}", frame.header.id),
                Event::Reply(_) => "reply".into(),
                Event::Timer(_) => "timer".into(),
                Event::Closed(closed) => format!("closed: {}", closed.reason.name()),
                Event::Disconnected(closed) => format!("disconnected: {}", closed.reason.name()),
                Event::AcceptFailed(error) => format!("cannot accept: {error}"),
                event => format!("{event:?}").to_lowercase(),
            };
            self.story.push((out.peer(), words));
            match event {
                Event::Frame(frame) => self.frames.push((frame.header.id, frame.body.to_vec())),
                Event::Reply(reply) => {
                    let outcome = reply.outcome.map(|frame| frame.body.to_vec()).map_err(|error| format!("{error:?}"));
                    self.replies.push((reply.ticket, outcome));
                }
                Event::Closed(closed) | Event::Disconnected(closed) => self.closes.push(closed),
                _ => {}
            }
        }
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            let latest = &self.story[self.story.len().saturating_sub(8)..];
            assert!(start.elapsed() < PATIENCE, "still waiting after {latest:?}, with {:?}", self.net);
            self.turn();
        }
    }

    /// Runs until `count` links have ended.
    #[track_caller]
    pub fn until_closes(&mut self, count: usize) {
        self.until(|rig| rig.closes.len() >= count);
    }

    /// Gives what must not happen the chance to.
    pub fn idle(&mut self) {
        (0..20).for_each(|_| self.turn());
    }

    /// The number of polls without a timeout that it takes to reach a timer. A loop that spins needs thousands.
    pub fn polls_while_waiting(&mut self, span: Duration) -> usize {
        let start = self.story.len();
        self.net.sender().after(span);
        let reaches_timer = |_: &usize| {
            self.poll(None);
            self.story[start..].iter().any(|line| line.1 == "timer")
        };
        (1..).find(reaches_timer).unwrap()
    }

    /// The events of one peer. How often it drains is up to the system.
    pub fn story_of(&self, peer: Peer) -> Vec<&str> {
        self.story.iter().filter(|line| line.0 == peer && line.1 != "drained").map(|line| &*line.1).collect()
    }

    /// Checks that an [`echo`] server serves the far end with this index.
    #[track_caller]
    pub fn assert_echoes(&mut self, far: usize) {
        let ping = frame(77, b"ping");
        self.fars[far].inbox.clear();
        self.fars[far].send(&ping);
        self.until(|rig| rig.fars[far].inbox.len() >= ping.len());
        assert_eq!(self.fars[far].inbox, ping);
    }
}
