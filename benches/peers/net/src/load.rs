//! Clients for any server of QFramework frames. They check every byte that comes back.

use harness::process::PATIENCE;
use mio::{Events, Interest, Poll, Token};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

/// Four bytes of big-endian length, then `size` bytes, of which a QFramework server takes the first four as the id.
pub fn frame(size: usize) -> Vec<u8> {
    (size as u32).to_be_bytes().into_iter().chain((0..size).map(|at| (at * 37 + 11) as u8)).collect()
}

pub fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    // Closing with a reset leaves no TIME_WAIT socket to hold the port.
    socket2::SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
    // The server shares this core, and must accept before its backlog fills.
    thread::yield_now();
    Ok(stream)
}

pub fn expect(stream: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
    let mut reply = vec![0; bytes.len()];
    stream.read_exact(&mut reply)?;
    check(reply == bytes, "the reply is not the one expected")
}

/// Many connections under one poll.
pub struct Crowd {
    poll: Poll,
    events: Events,
    clients: Vec<Client>,
}

struct Client {
    stream: mio::net::TcpStream,
    sent: Vec<u8>,
    next_number: u32,
    received: Vec<u8>,
    /// The number that each sender's next broadcast must carry.
    due: Vec<u32>,
}

/// The size of a frame after its length.
const SIZE: usize = 32;
/// Where each frame carries its sender and its number.
const STAMP: std::ops::Range<usize> = 4..12;

impl Crowd {
    /// Opens `count` connections, each of which writes `depth` frames at a time.
    pub fn connect(address: SocketAddr, count: usize, depth: usize) -> io::Result<Self> {
        let poll = Poll::new()?;
        let mut clients = Vec::new();
        for index in 0..count {
            let stream = connect(address)?;
            stream.set_nonblocking(true)?;
            let mut stream = mio::net::TcpStream::from_std(stream);
            poll.registry().register(&mut stream, Token(index), Interest::READABLE)?;
            let sent = frame(SIZE).repeat(depth);
            clients.push(Client { stream, sent, next_number: 0, received: Vec::new(), due: Vec::new() });
        }
        // A broadcast reaches only those whom the server has accepted.
        thread::sleep(Duration::from_millis(100));
        Ok(Self { poll, events: Events::with_capacity(1024), clients })
    }

    /// Each client writes, awaits the echo and writes again, until `time` has passed. Returns the frames echoed.
    pub fn echo(&mut self, time: Duration) -> io::Result<usize> {
        let end = Instant::now() + time;
        self.clients.iter_mut().enumerate().try_for_each(|(index, client)| client.send(index))?;
        let (mut frames, mut waiting) = (0, self.clients.len());
        while waiting > 0 {
            let again = Instant::now() < end;
            self.receive(|index, client| {
                if client.received.len() < client.sent.len() {
                    return Ok(());
                }
                check(client.received == client.sent, "the echo differs from what was sent")?;
                frames += client.sent.len() / (4 + SIZE);
                client.received.clear();
                waiting -= usize::from(!again);
                if again { client.send(index) } else { Ok(()) }
            })?;
        }
        Ok(frames)
    }

    /// In each round `senders` clients write one frame and all await them all. Returns the frames delivered.
    pub fn broadcast(&mut self, senders: usize, time: Duration) -> io::Result<usize> {
        let (end, model, mut frames) = (Instant::now() + time, frame(SIZE), 0);
        self.clients.iter_mut().for_each(|client| client.due.resize(senders, 0));
        while frames == 0 || Instant::now() < end {
            self.clients[..senders].iter_mut().enumerate().try_for_each(|(index, client)| client.send(index))?;
            let mut waiting = self.clients.len();
            while waiting > 0 {
                self.receive(|_, client| {
                    if client.received.len() >= senders * model.len() {
                        check(client.received.len() == senders * model.len(), "more came back than was sent")?;
                        client.take_broadcasts(&model)?;
                        waiting -= 1;
                    }
                    Ok(())
                })?;
            }
            frames += senders * self.clients.len();
        }
        Ok(frames)
    }

    /// Reads copies of `ping` until `time` has passed, and returns how many came.
    pub fn listen(&mut self, ping: &[u8], time: Duration) -> io::Result<usize> {
        let (end, mut pings) = (Instant::now() + time, 0);
        while Instant::now() < end {
            self.receive(|_, client| {
                let whole = client.received.len() / ping.len();
                check(client.received.chunks_exact(ping.len()).all(|got| got == ping), "that was no ping")?;
                client.received.drain(..whole * ping.len());
                pings += whole;
                Ok(())
            })?;
        }
        Ok(pings)
    }

    /// Waits once, and shows `handle` each client that has received more.
    fn receive(&mut self, mut handle: impl FnMut(usize, &mut Client) -> io::Result<()>) -> io::Result<()> {
        self.poll.poll(&mut self.events, Some(PATIENCE))?;
        check(!self.events.is_empty(), "the server has gone silent")?;
        // Larger than any round, so that one read empties the socket.
        let mut buffer = [0; 8192];
        for event in &self.events {
            let client = &mut self.clients[event.token().0];
            match client.stream.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                Err(error) => return Err(error),
                Ok(0) => return Err(io::Error::other("the server closed a connection")),
                Ok(len) => client.received.extend_from_slice(&buffer[..len]),
            }
            handle(event.token().0, client)?;
        }
        Ok(())
    }
}

impl Client {
    fn send(&mut self, index: usize) -> io::Result<()> {
        for frame in self.sent.chunks_exact_mut(4 + SIZE) {
            frame[STAMP].copy_from_slice(&(index as u64 | u64::from(self.next_number) << 32).to_le_bytes());
            self.next_number += 1;
        }
        // The last round was answered, so the socket has room.
        self.stream.write_all(&self.sent)
    }

    fn take_broadcasts(&mut self, model: &[u8]) -> io::Result<()> {
        for frame in self.received.chunks_exact(model.len()) {
            let intact = frame[..STAMP.start] == model[..STAMP.start] && frame[STAMP.end..] == model[STAMP.end..];
            check(intact, "a broadcast differs from what was sent")?;
            let stamp = u64::from_le_bytes(frame[STAMP].try_into().expect("a stamp has eight bytes"));
            let (sender, number) = (stamp as u32 as usize, (stamp >> 32) as u32);
            check(self.due.get(sender) == Some(&number), "a broadcast was lost, repeated or out of order")?;
            self.due[sender] += 1;
        }
        self.received.clear();
        Ok(())
    }
}

fn check(condition: bool, otherwise: &'static str) -> io::Result<()> {
    if condition { Ok(()) } else { Err(io::Error::other(otherwise)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::TcpListener;

    type Fault = fn(&mut Vec<u8>);

    /// One client of a server that echoes each frame after `fault` has had its way.
    fn client_of(fault: Fault) -> Crowd {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || -> io::Result<()> {
            let (mut stream, _) = listener.accept()?;
            loop {
                let mut frame = vec![0; 4 + SIZE];
                stream.read_exact(&mut frame)?;
                fault(&mut frame);
                stream.write_all(&frame)?;
            }
        });
        Crowd::connect(address, 1, 1).unwrap()
    }

    #[test]
    fn only_a_faithful_server_gets_a_figure() {
        let time = Duration::from_millis(50);
        assert!(client_of(|_| {}).echo(time).unwrap() > 0);
        assert!(client_of(|_| {}).broadcast(1, time).unwrap() > 0);
        let faults: [Fault; 4] = [|f| f[3] ^= 1, |f| f[8] ^= 1, |f| f[35] ^= 1, |f| f.extend_from_within(..)];
        for fault in faults {
            assert!(client_of(fault).echo(time).is_err());
            assert!(client_of(fault).broadcast(1, time).is_err());
        }
    }
}
