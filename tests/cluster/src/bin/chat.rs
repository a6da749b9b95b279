//! A client of the room server, which says each line of its input: `chat [ADDR] [ROOM] [NAME]`.
//!
//! When its node dies it connects again, and the proxy picks another.

use framewire::Heartbeat;
use framewire_cluster::{LAYOUT, ToClient, ToServer};
use framewire_mio::{Config, Event, Net, Reconnect, State};
use std::time::Duration;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let [addr, room, name] = ["127.0.0.1:7000", "1", "guest"].map(|default| args.next().unwrap_or(default.into()));
    let room = room.parse().map_err(|error| format!("`{room}` is no room number: {error}"))?;

    let mut net = Net::new()?;
    let heartbeat = Heartbeat::game_framework(&ToServer::Ping, Duration::from_secs(10))?;
    let node = net.connect(addr, Config { heartbeat, reconnect: Some(Reconnect::default()), ..LAYOUT.into() }).peer();
    let (remote, input) = net.channel(64);
    std::thread::spawn(move || std::io::stdin().lines().map(Some).chain([None]).try_for_each(|line| remote.send(line)));

    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                // Each link starts clean, on a node that has never heard of this client.
                Event::Connected => out.send(&ToServer::Join(room, &name))?,
                Event::Frame(frame) => match frame.decode()? {
                    ToClient::Joined(node) => println!("joined on {}", node.escape_debug()),
                    ToClient::Said(name, text) => println!("{}: {}", name.escape_debug(), text.escape_debug()),
                    ToClient::Refused(cause) => println!("refused: {}", cause.escape_debug()),
                    ToClient::Pong => {}
                },
                Event::Disconnected(closed) => println!("reconnecting: {closed}"),
                Event::Closed(_) => return Ok(()),
                _ => {}
            }
        }
        // Lines wait while there is no link, and so always follow the `Join`.
        while net.to(node).state() == State::Connected
            && let Ok(line) = input.try_recv()
        {
            let Some(line) = line.transpose()? else {
                net.to(node).close();
                break;
            };
            if let Err(error) = net.to(node).send(&ToServer::Say(&line)) {
                println!("not sent: {error}");
            }
        }
    }
}
