//! `framewire-server MODE ADDR`: the servers for which the transport has no example.

use framewire::{Frame, Heartbeat, Layout};
use framewire_mio::{Config, Event, Net};
use std::env;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, mode, address] = &Vec::from_iter(env::args())[..] else { panic!("usage: framewire-server MODE ADDR") };
    let config = match mode.as_str() {
        "digest" => Layout::QFRAMEWORK.with_max_body(net::LARGEST).into(),
        "heartbeat" => {
            let heartbeat = Heartbeat::OFF.with_ping(&Frame::new(1, b""), net::PING_INTERVAL)?;
            Config { heartbeat, ..Layout::QFRAMEWORK.into() }
        }
        _ => panic!("unknown mode {mode}"),
    };
    let mut server = Net::new()?;
    server.listen(address, config)?;
    loop {
        server.poll(None)?;
        while let Some((event, mut out)) = server.next_event() {
            if let Event::Frame(frame) = event {
                out.send(&Frame::new(frame.header.id, &net::digest(frame.body)))?;
            }
        }
    }
}
