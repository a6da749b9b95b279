//! Settings and limits, each with the failure that it prevents.

use framewire::{Heartbeat, Layout};
use std::time::Duration;

/// The settings of a connection, or of all that a listener accepts. A [`Layout`] converts into the defaults.
///
/// ```
/// use framewire::Layout;
/// use framewire_mio::Config;
///
/// let config = Config { role: Some("p1".into()), ..Layout::SIMPLE_RPC.into() };
/// ```
#[derive(Debug, Clone)]
pub struct Config {
    /// The header, and with it the largest frame, which bounds what one peer's input can hold.
    pub layout: Layout,
    /// Pings and idle limits. Off by default, since a ping must be one that the peer knows.
    pub heartbeat: Heartbeat,
    /// The role id that goes before each SimpleRPC call to the server.
    pub role: Option<String>,
    /// Whether and how an outgoing connection is made again. Off by default.
    pub reconnect: Option<Reconnect>,
    /// A peer with this many bytes queued is closed by the next send, so one that cannot keep up with broadcasts
    /// cannot hold memory without bound. 16 MiB is many seconds of any game's traffic. At most 512 MiB counts.
    pub queue_limit: usize,
    /// The time to look a name up, and then to connect to each of its addresses. 10 s allows for three lost SYNs.
    pub connect_timeout: Duration,
    /// The time from a frame's first byte to its last, which stops a peer from holding a buffer by trickling. 30 s
    /// carries a 64 KiB frame at 18 kbit/s; raise it for large frames on slow links.
    pub frame_timeout: Duration,
    /// The time that a peer may take no bytes at all while some are queued. 30 s outlasts a stall of a mobile link.
    pub send_timeout: Duration,
    /// The time that [`close`](crate::Sender::close) waits for the queue to drain and the peer to close. 10 s.
    pub close_timeout: Duration,
    /// The silence after which TCP probes the peer, every quarter of that time, which finds a dead one where the
    /// protocol has no heartbeat. 60 s also keeps most NAT entries alive.
    pub keepalive: Option<Duration>,
}

impl From<Layout> for Config {
    fn from(layout: Layout) -> Self {
        Self {
            layout,
            heartbeat: Heartbeat::OFF,
            role: None,
            reconnect: None,
            queue_limit: 16 << 20,
            connect_timeout: Duration::from_secs(10),
            frame_timeout: Duration::from_secs(30),
            send_timeout: Duration::from_secs(30),
            close_timeout: Duration::from_secs(10),
            keepalive: Some(Duration::from_secs(60)),
        }
    }
}

/// How an outgoing connection is made again, until [`close`](crate::Sender::close).
///
/// The wait doubles with each failure in a row, and a random half of it is left out, so that clients do not return in
/// step. A link that lasts a second ends the row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reconnect {
    /// The first wait: 100 ms.
    pub first_wait: Duration,
    /// The longest wait: 10 s.
    pub longest_wait: Duration,
    /// The most retries in a row: no limit.
    pub retries: Option<u32>,
}

impl Default for Reconnect {
    fn default() -> Self {
        Self { first_wait: Duration::from_millis(100), longest_wait: Duration::from_secs(10), retries: None }
    }
}

/// The limits of a whole [`Net`](crate::Net).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// With this many peers, new connections are closed as they are accepted. 100,000 is more than one loop can serve
    /// while they are active.
    pub connections: usize,
    /// The bytes of all buffers that peers hold. Past it, the peer that holds the most is closed, so many peers
    /// that are each within their own limits cannot exhaust the machine together. 1 GiB.
    pub buffer_memory: usize,
    /// The work after one [`poll`](crate::Net::poll), counted as one for each event and for each KiB read or broadcast.
    /// What is left waits for the next poll, so a flood cannot hold up a game's frame or its timers. 16,384 is about a
    /// millisecond of the loop's own time; lower it if handlers are slow.
    pub budget: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 100_000, buffer_memory: 1 << 30, budget: 16_384 }
    }
}
