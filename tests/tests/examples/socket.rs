//! Blocking sockets that play an example's peer.

use framewire::{Layout, ToFrame};
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

/// Turns a hang into a failure. No test depends on how much of it is used.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Socket {
    pub stream: TcpStream,
    layout: Layout,
    input: Vec<u8>,
}

impl Socket {
    pub fn new(stream: TcpStream, layout: Layout) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self { stream, layout, input: Vec::new() }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, frame: &impl ToFrame) {
        self.write(&encode(self.layout, frame));
    }

    /// The bytes of the next frame, or `None` if the peer has closed between frames.
    #[track_caller]
    pub fn next_frame(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some((_, rest)) = self.layout.split(&self.input).unwrap() {
                let rest = self.input.split_off(self.input.len() - rest.len());
                return Some(std::mem::replace(&mut self.input, rest));
            }
            let mut chunk = [0; 16 << 10];
            match self.stream.read(&mut chunk).map_err(|error| error.kind()) {
                Ok(0) | Err(ErrorKind::ConnectionReset) => {
                    assert_eq!(self.input, b"", "the stream ended inside a frame");
                    return None;
                }
                result => self.input.extend(&chunk[..result.unwrap()]),
            }
        }
    }

    #[track_caller]
    pub fn read(&mut self) -> Vec<u8> {
        self.next_frame().expect("the peer has closed")
    }

    #[track_caller]
    pub fn expect(&mut self, frame: &impl ToFrame) {
        assert_eq!(self.read(), encode(self.layout, frame));
    }

    /// The next frame as an `M`, which borrows from `bytes`.
    #[track_caller]
    pub fn receive<'a, M: framewire::FromFrame<'a>>(&mut self, bytes: &'a mut Vec<u8>) -> M {
        *bytes = self.read();
        self.layout.split(bytes).unwrap().unwrap().0.decode().unwrap()
    }
}

pub fn encode(layout: Layout, frame: &impl ToFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    layout.encode(frame, &mut bytes).unwrap();
    bytes
}

/// A server that the test plays.
pub struct Mock {
    listener: TcpListener,
    pub addr: String,
}

impl Mock {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { addr: listener.local_addr().unwrap().to_string(), listener }
    }

    /// An address where nothing listens. It is a connection's own, so no other test is given it while that lasts.
    pub fn closed_port(&self) -> (String, TcpStream) {
        let holder = TcpStream::connect(&self.addr).unwrap();
        (holder.local_addr().unwrap().to_string(), holder)
    }

    pub fn accept(&self, layout: Layout) -> Socket {
        // The standard library's `accept` has no timeout.
        let (listener, (sender, accepted)) = (self.listener.try_clone().unwrap(), std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(listener.accept().unwrap().0));
        Socket::new(accepted.recv_timeout(PATIENCE).expect("nobody connected"), layout)
    }
}
