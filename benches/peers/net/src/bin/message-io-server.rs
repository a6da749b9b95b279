//! `message-io-server ADDR`: an echo server on message-io's lowest API. It is the peer with the least idle memory.

use message_io::network::{NetEvent, Transport, split};
use std::{env, io};

fn main() -> io::Result<()> {
    let (network, mut processor) = split();
    network.listen(Transport::FramedTcp, env::args().nth(1).expect("usage: message-io-server ADDR"))?;
    loop {
        processor.process_poll_event(None, |event| {
            if let NetEvent::Message(peer, body) = event {
                network.send(peer, body);
            }
        });
    }
}
