//! Clients that check every answer and every broadcast. Any gap ends the run.

use crate::Result;
use crate::protocol::{Echo, LAYOUT, News};
use framewire_mio::{Event, Net, Peer, Reason};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

pub const CLIENTS: usize = 10_000;

/// Clients take turns at this rate, so each has one every two seconds.
const TURNS_PER_SECOND: f64 = 5000.0;

/// After one call in this many the client leaves, and a new one takes its place.
const CHURN: u32 = 50;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Client {
    seat: usize,
    /// The serial of the call under way, and when it was made.
    call: Option<(u32, Instant)>,
    news: Option<u32>,
    leaving: bool,
}

pub struct Crowd {
    net: Net<Client>,
    rooms: Vec<SocketAddr>,
    seats: Vec<Option<Peer>>,
    text: String,
    turns: usize,
    pub calls: u32,
    pub connections: usize,
    pub broadcasts: usize,
    /// From each call to its answer.
    pub latencies: Vec<Duration>,
}

/// The call with this serial. Most are short, and one in a thousand has up to 60 kB.
fn echo(text: &str, serial: u32) -> Echo<'_> {
    let mut rng = fastrand::Rng::with_seed(serial.into());
    let len = if rng.u32(..1000) == 0 { rng.usize(..60_000) } else { rng.usize(..200) };
    Echo { serial, text: &text[rng.usize(..1000)..][..len] }
}

impl Crowd {
    /// Connects all clients.
    pub fn gather(rooms: &[SocketAddr]) -> Result<Self> {
        let mut crowd = Self {
            net: Net::with_data()?,
            rooms: rooms.into(),
            seats: vec![None; CLIENTS],
            text: std::iter::repeat_with(fastrand::alphanumeric).take(61_000).collect(),
            turns: 0,
            calls: 0,
            connections: 0,
            broadcasts: 0,
            latencies: Vec::new(),
        };
        crowd.run(Duration::from_secs(3))?;
        crowd.finish_calls()?;
        Ok(crowd)
    }

    /// Takes the turns of `span`. Those that fall behind are made up for, so a stall does not lighten the load.
    pub fn run(&mut self, span: Duration) -> Result<()> {
        let (start, first) = (Instant::now(), self.turns);
        loop {
            let elapsed = start.elapsed().min(span);
            while self.turns < first + (elapsed.as_secs_f64() * TURNS_PER_SECOND) as usize {
                self.turn(self.turns % CLIENTS)?;
                self.turns += 1;
            }
            self.poll()?;
            if elapsed == span {
                return Ok(());
            }
        }
    }

    /// Waits for the last answers, and closes every client.
    pub fn leave(&mut self) -> Result<()> {
        self.finish_calls()?;
        for peer in Vec::from_iter(self.net.peers()) {
            self.net.to(peer).data().into_iter().for_each(|client| client.leaving = true);
        }
        self.net.shutdown(CALL_TIMEOUT);
        while !self.net.is_empty() {
            self.poll()?;
        }
        Ok(())
    }

    fn finish_calls(&mut self) -> Result<()> {
        while self.latencies.len() < self.calls as usize {
            self.poll()?;
        }
        Ok(())
    }

    fn join(&mut self, seat: usize) {
        let mut out = self.net.connect(self.rooms[seat % self.rooms.len()], LAYOUT);
        out.set_data(Client { seat, ..Client::default() });
        self.seats[seat] = Some(out.peer());
        self.connections += 1;
    }

    fn turn(&mut self, seat: usize) -> Result<()> {
        let Some(peer) = self.seats[seat] else {
            self.join(seat);
            return Ok(());
        };
        let mut out = self.net.to(peer);
        let client = out.data().ok_or("a client has vanished")?;
        if client.call.is_none() {
            client.call = Some((self.calls, Instant::now()));
            out.call(&echo(&self.text, self.calls), CALL_TIMEOUT)?;
            self.calls += 1;
        }
        Ok(())
    }

    fn poll(&mut self) -> Result<()> {
        let mut vacant = Vec::new();
        self.net.poll(Some(Duration::from_millis(1)))?;
        while let Some((event, mut out)) = self.net.next_event() {
            let client = out.data().ok_or("an event has no client")?;
            match event {
                Event::Connected | Event::Drained => {}
                Event::Frame(frame) => {
                    let News(number) = frame.decode()?;
                    if let Some(last) = client.news.replace(number) {
                        if number != last + 1 {
                            return Err(format!("broadcast {number} came after {last}").into());
                        }
                        self.broadcasts += 1;
                    }
                }
                Event::Reply(reply) => {
                    let (serial, made) = client.call.take().ok_or("a call ended twice")?;
                    self.latencies.push(made.elapsed());
                    if reply.decode::<Echo>()? != echo(&self.text, serial) || client.news.is_none() {
                        return Err(format!("call {serial} got a wrong answer, or one before the greeting").into());
                    }
                    if fastrand::u32(..CHURN) == 0 {
                        client.leaving = true;
                        vacant.push(client.seat);
                        out.close();
                    }
                }
                Event::Closed(closed)
                    if client.leaving && matches!(closed.reason, Reason::Local) && closed.unsent == 0 => {}
                event => return Err(format!("an honest client got {event:?}").into()),
            }
        }
        vacant.into_iter().for_each(|seat| self.join(seat));
        Ok(())
    }
}
