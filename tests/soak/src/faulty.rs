//! Clients that misbehave, on plain sockets.

use crate::protocol::{Download, Echo, LAYOUT};
use crate::server::TIMEOUT;
use framewire::ToFrame;
use socket2::SockRef;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

/// The reasons for which the server must have closed some of them.
pub const REASONS: [&str; 5] = ["frame_timeout", "io", "protocol", "queue_full", "send_timeout"];

fn encode(frame: &impl ToFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    LAYOUT.encode(frame, &mut bytes).expect("it fits the layout");
    bytes
}

/// Makes up to 50 faulty connections a second until `end`, and returns how many it made.
pub fn run(rooms: &[SocketAddr], end: Instant) -> io::Result<usize> {
    let call = encode(&Echo { serial: 0, text: &"x".repeat(50_000) });
    let (mut held, mut count) = (VecDeque::new(), 0);
    while Instant::now() < end {
        let mut stream = TcpStream::connect(rooms[fastrand::usize(..rooms.len())])?;
        stream.set_write_timeout(Some(Duration::from_millis(20)))?;
        let part = &call[..fastrand::usize(1..call.len())];
        // The server may hang up at any point, so a failed write is no fault.
        let stays = match count % 400 {
            // Calls without reading, until the server stops reading too.
            turn if turn % 100 == 0 => {
                _ = (0..400).try_for_each(|_| stream.write_all(&call));
                true
            }
            // Asks for more than a queue holds, and reads none of it.
            50 => stream.write_all(&encode(&Download(0))).is_ok(),
            // Stalls inside a frame.
            turn if turn % 10 == 1 => stream.write_all(part).is_ok(),
            turn if turn % 2 == 0 => {
                SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
                _ = stream.write_all(part);
                false
            }
            _ => {
                let garbage = Vec::from_iter((0..fastrand::usize(1..2000)).map(|_| fastrand::u8(..)));
                stream.write_all(&garbage).is_ok()
            }
        };
        if stays {
            held.push_back((Instant::now(), stream));
        }
        while held.front().is_some_and(|(since, _)| since.elapsed() > 3 * TIMEOUT) {
            held.pop_front();
        }
        count += 1;
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(count)
}
