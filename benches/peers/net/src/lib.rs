//! What the servers and their load agree on.

use std::time::Duration;

/// The largest frame that a `digest` server takes.
pub const LARGEST: usize = 32 << 20;

/// How often a `heartbeat` server pings each peer.
pub const PING_INTERVAL: Duration = Duration::from_millis(250);

/// A ping on the wire: length 4, id 1.
pub const PING: [u8; 8] = [0, 0, 0, 4, 0, 0, 0, 1];

/// What a `digest` server answers to a frame with this body.
pub fn digest(body: &[u8]) -> [u8; 4] {
    let (words, _) = body.as_chunks();
    words.iter().fold(body.len() as u32, |sum, &word| sum.wrapping_add(u32::from_le_bytes(word))).to_be_bytes()
}
