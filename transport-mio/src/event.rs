//! What the loop reports, and the handles that it gives out.

use framewire::{Error, Frame, Reply};
use std::{fmt, io, net::SocketAddr};

/// What happened. The [`Sender`](crate::Sender) beside it tells to which peer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A listener has a new peer.
    Accepted(Listener),
    /// An outgoing connection is up. With [`Reconnect`](crate::Reconnect) this comes for each link, so log in here.
    Connected,
    /// A frame that ends no call. It borrows the read buffer until the next event.
    Frame(Frame<'a>),
    /// The end of a call. If it is [`Lost`](framewire::CallError::Lost), the peer's next [`Closed`](Self::Closed) or
    /// [`Disconnected`](Self::Disconnected) has the reason.
    Reply(Reply<'a>),
    /// A peer that was [backed up](crate::Sender::is_backed_up), or full for `try_send`, can take more.
    Drained,
    /// A link or an attempt has ended, with its calls, and [`Reconnect`](crate::Reconnect) will try again.
    Disconnected(Closed),
    /// The peer has ended, with its calls. This is its last event.
    Closed(Closed),
    /// A timer is due.
    Timer(Timer),
    /// A [`Remote`](crate::Remote) has sent something, so drain the receivers. There is no peer.
    Woken,
    /// A listener turns connections away, for want of descriptors or at the limit. It goes on, and reports this at most
    /// every ten seconds. There is no peer.
    AcceptFailed(io::Error),
}

/// The end of a link.
#[non_exhaustive]
pub struct Closed {
    /// Why it ended.
    pub reason: Reason,
    /// The bytes of frames that were sent since the last such report but never reached the socket. Unless the reason is
    /// [`Local`](Reason::Local), bytes that did reach it may be lost too, as with any TCP connection.
    pub unsent: usize,
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unsent {
            0 => self.reason.fmt(f),
            unsent => write!(f, "{}, with {unsent} bytes unsent", self.reason),
        }
    }
}

/// The same words as `Display`, since this is what an error returned from `main` prints.
impl fmt::Debug for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Closed {}

/// Why a link ended.
#[derive(Debug)]
#[non_exhaustive]
pub enum Reason {
    /// We called [`close`](crate::Sender::close) or [`shutdown`](crate::Net::shutdown), the queue drained, and the
    /// peer closed too.
    Local,
    /// We called [`abort`](crate::Sender::abort).
    Aborted,
    /// The peer closed between frames. One that only shuts its writing side first gets all that was queued by then, but
    /// no answer that comes later.
    PeerClosed,
    /// The peer closed inside a frame, broke the layout, or left calls out of step.
    Protocol(Error),
    /// The heartbeat's [`ReadIdle`](Error::ReadIdle) or [`WriteIdle`](Error::WriteIdle) limit passed.
    Idle(Error),
    /// The connection could not be made. A timeout has the kind [`TimedOut`](io::ErrorKind::TimedOut).
    ConnectFailed(io::Error),
    /// The socket failed, most often by a reset.
    Io(io::Error),
    /// See [`Config::frame_timeout`](crate::Config::frame_timeout).
    FrameTimeout,
    /// See [`Config::send_timeout`](crate::Config::send_timeout).
    SendTimeout,
    /// See [`Config::close_timeout`](crate::Config::close_timeout).
    CloseTimeout,
    /// See [`Config::queue_limit`](crate::Config::queue_limit).
    QueueFull,
    /// See [`Limits::buffer_memory`](crate::Limits::buffer_memory).
    OutOfMemory,
}

impl Reason {
    /// Whether one side closed in good order: [`Local`](Self::Local) or [`PeerClosed`](Self::PeerClosed).
    pub fn is_clean(&self) -> bool {
        matches!(self, Self::Local | Self::PeerClosed)
    }

    /// A short name, for metrics.
    pub fn name(&self) -> &'static str {
        self.words().0
    }

    fn words(&self) -> (&'static str, &dyn fmt::Display) {
        match self {
            Self::Local => ("local", &"closed by this side"),
            Self::Aborted => ("aborted", &"aborted by this side"),
            Self::PeerClosed => ("peer_closed", &"closed by the peer"),
            Self::Protocol(error) => ("protocol", error),
            Self::Idle(error) => ("idle", error),
            Self::ConnectFailed(error) => ("connect_failed", error),
            Self::Io(error) => ("io", error),
            Self::FrameTimeout => ("frame_timeout", &"the peer did not finish a frame in time"),
            Self::SendTimeout => ("send_timeout", &"the peer has stopped reading"),
            Self::CloseTimeout => ("close_timeout", &"the peer did not read the rest and close in time"),
            Self::QueueFull => ("queue_full", &"the peer cannot keep up: its queue is full"),
            Self::OutOfMemory => ("out_of_memory", &"buffer memory ran out, and this peer held the most"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let context = if matches!(self, Self::ConnectFailed(_)) { "cannot connect: " } else { "" };
        write!(f, "{context}{}", self.words().1)
    }
}

/// The state of a peer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Its name is being looked up, or its socket is connecting.
    Connecting,
    /// Frames flow.
    Connected,
    /// It waits to reconnect, or its connection could not be made and [`Event::Closed`] is being reported.
    Failed,
    /// Its queue is draining, and no more frames are taken or delivered.
    Closing,
    /// It has ended.
    Closed,
}

/// A handle to one connection. It never reaches a later peer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer {
    pub(crate) index: u32,
    pub(crate) generation: u32,
}

impl Peer {
    /// The peer of events that have none. No slot has this index.
    pub(crate) const NONE: Self = Self { index: u32::MAX, generation: 0 };

    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NONE => f.write_str("no peer"),
            Self { index, generation } => write!(f, "peer {index}.{generation}"),
        }
    }
}

/// A handle to a listening socket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Listener {
    pub(crate) index: usize,
    pub(crate) addr: SocketAddr,
}

impl Listener {
    /// The address that it is bound to, with the port that the system chose for port 0.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }
}

/// A handle to a timer. It is never used again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timer {
    /// First, so that timers with one deadline fire in the order that they were set.
    pub(crate) serial: u64,
    pub(crate) index: usize,
}
