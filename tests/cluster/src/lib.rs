//! The protocol of the room server, in QFramework framing.

use framewire::{Layout, Wire};

/// Frames are kept small, since each one that is said goes to a whole room.
pub const LAYOUT: Layout = Layout::QFRAMEWORK.with_max_body(1024);

/// What a client sends.
#[derive(Debug, Wire)]
#[wire(big_endian)]
pub enum ToServer<'a> {
    /// Enters a room under a name, and leaves any other.
    #[wire(id = 1)]
    Join(u32, &'a str),
    /// Says a text to the room.
    #[wire(id = 2)]
    Say(&'a str),
    /// Keeps the connection open, at the proxy too.
    #[wire(id = 3)]
    Ping,
}

/// What a node sends.
#[derive(Debug, Wire)]
#[wire(big_endian)]
pub enum ToClient<'a> {
    /// The client is in the room, on the node of this name.
    #[wire(id = 1)]
    Joined(&'a str),
    /// A name, and what it said.
    #[wire(id = 2)]
    Said(&'a str, &'a str),
    /// Answers a ping.
    #[wire(id = 3)]
    Pong,
    /// Why the client's frame had no effect.
    #[wire(id = 4)]
    Refused(&'a str),
}
