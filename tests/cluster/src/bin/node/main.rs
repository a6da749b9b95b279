//! One node of the room server: `node [ADDR] [NATS_URL] [NAME]`.
//!
//! A node knows only its own clients. What they say goes to NATS, and what comes from NATS goes to the room's members.

mod bus;

use framewire::{Frame, Heartbeat};
use framewire_cluster::{LAYOUT, ToClient, ToServer};
use framewire_mio::{Config, Event, Net, Peer, Sender};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Keeps one client from filling the queue to NATS, which all share.
const SAYS_PER_SECOND: u32 = 20;

/// What the loop keeps for each connection.
#[derive(Default)]
struct Member {
    room: Option<u32>,
    name: String,
    /// What it has said in the present second.
    said: u32,
}

struct Node {
    name: String,
    rooms: HashMap<u32, HashSet<Peer>>,
    bus: tokio::sync::mpsc::Sender<bus::Post>,
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let [addr, nats, name] =
        ["127.0.0.1:7001", "127.0.0.1:4222", "node"].map(|default| args.next().unwrap_or(default.into()));
    let mut net = Net::<Member>::with_data()?;
    let (remote, heard) = net.channel(bus::QUEUE);
    let mut node = Node { name, rooms: HashMap::new(), bus: bus::start(&nats, remote)? };

    let heartbeat = Heartbeat::OFF.with_read_idle(Duration::from_secs(30));
    println!("listening on {}", net.listen(addr, Config { heartbeat, ..LAYOUT.into() })?.addr());
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                Event::Frame(frame) => {
                    if let Err(error) = node.serve(frame, &mut out) {
                        out.send(&ToClient::Refused(&error.to_string()))?;
                    }
                }
                // What arrives after the first `QUEUE` posts wakes the loop again.
                Event::Woken => {
                    for (room, frame) in heard.try_iter().take(bus::QUEUE) {
                        if let Err(error) = node.deliver(room, &frame, &mut out) {
                            eprintln!("skipped a post from NATS: {error}");
                        }
                    }
                }
                Event::Timer(_) => _ = out.data().map(|member| member.said = 0),
                // The proxy's health checks join no room, and stay out of the log.
                Event::Closed(closed) => {
                    if let Some(room) = node.leave(&mut out) {
                        eprintln!("{} left room {room}: {closed}", out.peer());
                    }
                }
                Event::AcceptFailed(error) => eprintln!("cannot accept: {error}"),
                _ => {}
            }
        }
    }
}

impl Node {
    fn serve(&mut self, frame: Frame, out: &mut Sender<Member>) -> Result<()> {
        match frame.decode()? {
            ToServer::Join(room, name) => {
                self.leave(out);
                self.rooms.entry(room).or_default().insert(out.peer());
                let member = out.data().ok_or("no such peer")?;
                (member.room, member.name) = (Some(room), name.into());
                out.send(&ToClient::Joined(&self.name))?;
            }
            ToServer::Say(text) => {
                let member = out.data().ok_or("no such peer")?;
                let room = member.room.ok_or("join a room first")?;
                if member.said == SAYS_PER_SECOND {
                    return Err("too many messages in one second".into());
                }
                let mut frame = Vec::new();
                LAYOUT.encode(&ToClient::Said(&member.name, text), &mut frame)?;
                self.bus.try_send((room, frame)).map_err(|_| "the other nodes are out of reach")?;
                member.said += 1;
                if member.said == 1 {
                    out.after(Duration::from_secs(1));
                }
            }
            ToServer::Ping => out.send(&ToClient::Pong)?,
        }
        Ok(())
    }

    /// Forwards a frame from NATS to this node's members of `room`, without decoding it.
    fn deliver(&self, room: u32, frame: &[u8], out: &mut Sender<Member>) -> Result<()> {
        let (frame, _) = LAYOUT.split(frame)?.ok_or("the frame is cut off")?;
        for &member in self.rooms.get(&room).into_iter().flatten() {
            out.to(member).send(&frame)?;
        }
        Ok(())
    }

    /// Takes a client out of its room, if it is in one, and forgets a room that is empty.
    fn leave(&mut self, out: &mut Sender<Member>) -> Option<u32> {
        let room = out.data()?.room.take()?;
        let members = self.rooms.get_mut(&room)?;
        members.remove(&out.peer());
        if members.is_empty() {
            self.rooms.remove(&room);
        }
        Some(room)
    }
}
