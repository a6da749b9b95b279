//! What the loop has promised one peer's user, to be checked against its wires.

use super::far::{self, Far, Note, PING};
use super::world::Wire;
use crate::{Closed, Reason};
use framewire::{Error, Ticket};
use std::time::Duration;

#[derive(Default)]
pub struct Ledger {
    /// The listener that accepted it.
    pub door: Option<usize>,
    pub pings: bool,
    /// The wire of the link that the user has heard of.
    pub wire: Option<usize>,
    /// The frames that the present link took, and the bytes of all that were sent since the last report.
    pub taken: Vec<Note>,
    pub sent_bytes: usize,
    /// Each pending call, with its request's serial and its deadline.
    pub calls: Vec<(Ticket, u32, Duration)>,
    pub cancelled: Vec<Ticket>,
    pub links_ended: u32,
    pub paused: bool,
    pub awaits_drained: bool,
    pub closed_by_us: bool,
    pub aborted: bool,
}

impl Ledger {
    /// Checks that `wire` got the frames that the link took, each once and in order, and returns how many are whole.
    pub fn check_order(&self, wire: &Wire) -> usize {
        let (mut rest, mut whole) = (&wire.written[..], 0);
        while let Some((note, _)) = far::parse(rest) {
            rest = &rest[note.size()..];
            if note != PING {
                assert_eq!(Some(&note), self.taken.get(whole), "frame {whole} on the wire");
                whole += 1;
            }
        }
        whole
    }

    /// Checks the report of a link's end, and starts afresh.
    pub fn close_link(&mut self, closed: &Closed, wire: &Wire, far: &Far) {
        assert_eq!(self.calls, [], "calls outlive their link");
        let whole = self.check_order(wire);
        let extra = (wire.written.len() + closed.unsent).checked_sub(self.sent_bytes).expect("bytes have vanished");
        assert_eq!(if self.pings { extra % PING.size() } else { extra }, 0, "bytes are counted twice");
        let all_written = whole == self.taken.len();
        let is_true = match closed.reason {
            Reason::Local => self.closed_by_us && all_written && (wire.far_shut || wire.written.is_empty()),
            Reason::Aborted => self.aborted,
            Reason::PeerClosed => {
                wire.far_shut && all_written && far.owed.iter().map(Note::size).sum::<usize>() <= far.held.len()
            }
            Reason::Protocol(Error::CutOff { .. }) => wire.far_shut && !far.held.is_empty(),
            Reason::Protocol(_) => far.sent_garbage && far.owed.is_empty(),
            Reason::Io(_) => wire.has_failed(),
            Reason::ConnectFailed(_) => self.door.is_none() && self.wire.is_none() && wire.written.is_empty(),
            Reason::FrameTimeout => !far.owed.is_empty() || far.sent_garbage,
            Reason::SendTimeout | Reason::QueueFull => closed.unsent > 0,
            Reason::Idle(_) => self.pings,
            Reason::CloseTimeout => self.closed_by_us || wire.has_failed(),
            Reason::OutOfMemory => true,
        };
        assert!(is_true, "nothing caused {closed:?}");
        let Self { door, pings, closed_by_us, aborted, links_ended, .. } = *self;
        *self = Self { door, pings, closed_by_us, aborted, links_ended: links_ended + 1, ..Self::default() };
    }
}
