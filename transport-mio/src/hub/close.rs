//! The ways that a link ends. All of them come to [`Hub::end`], once.

use super::Hub;
use crate::event::{Closed, Event, Peer, Reason};
use crate::peers::{Flag, Flags, Phase, Slot};
use framewire::{Error, Millis};
use std::time::Duration;
use std::{io, mem};

impl Hub {
    /// Closes at the user's wish: drains the queue, shuts our side, and waits for the peer's, for at most `timeout`.
    pub fn close(&mut self, peer: Peer, timeout: Duration) {
        self.spread();
        self.stop_dialling(peer);
        let Some(slot) = self.peers.get(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        let (deadline, was_closing, phase) = (self.after(timeout), slot.is_closing(), slot.phase);
        if matches!(phase, Phase::Waiting | Phase::Connecting) && slot.output.is_empty() {
            return self.end(peer, Reason::Local);
        }
        let Some(busy) = self.peers.busy(peer) else { return };
        busy.phase_by = Some(busy.phase_by.filter(|_| was_closing).map_or(deadline, |earlier| earlier.min(deadline)));
        self.drain(peer, Reason::Local);
        if phase == Phase::Waiting {
            self.dial(peer);
        }
    }

    pub fn abort(&mut self, peer: Peer) {
        self.stop_dialling(peer);
        self.end(peer, Reason::Aborted);
    }

    fn stop_dialling(&mut self, peer: Peer) {
        if let Some(dial) = self.peers.get_mut(peer).and_then(Slot::dial) {
            dial.stopped = true;
        }
    }

    /// Hears that the stream has ended, `partial` bytes into a frame. The peer may still read, so the queue drains.
    pub fn input_ended(&mut self, peer: Peer, partial: usize) {
        self.spread();
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        slot.flags.set(Flag::Ended, true);
        match (slot.phase, partial) {
            (Phase::Lingering, _) => self.finish_close(peer),
            (_, 0) => self.drain(peer, Reason::PeerClosed),
            (_, received) => self.drain(peer, Reason::Protocol(Error::CutOff { received })),
        }
    }

    /// Stops taking and delivering frames, and writes what is queued. The first reason holds.
    pub(super) fn drain(&mut self, peer: Peer, reason: Reason) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        slot.stop_taking_frames();
        if slot.phase == Phase::Open {
            slot.phase = Phase::Closing;
        }
        if let Some(busy) = self.peers.busy(peer) {
            busy.closing.get_or_insert(reason);
            busy.frame_by = None;
            self.pool.release(&mut busy.input);
        }
        self.disturbed = true;
        self.end_session(peer);
        self.flush(peer);
        self.enlist(peer);
        self.settle(peer);
    }

    /// Shuts our side of a link whose queue has drained.
    pub(super) fn linger(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        slot.phase = Phase::Lingering;
        if slot.flags.has(Flag::Ended) {
            self.finish_close(peer);
        } else if let Some(Err(error)) = slot.stream.as_ref().map(|stream| stream.shutdown_write()) {
            self.end(peer, Reason::Io(error));
        }
    }

    /// Ends a link for the reason that it began to close.
    pub(super) fn finish_close(&mut self, peer: Peer) {
        if let Some(reason) = self.peers.busy(peer).and_then(|busy| busy.closing.take()) {
            self.end(peer, reason);
        }
    }

    /// Ends a link for the peer's fault, after one try at writing what it is owed.
    pub fn fail(&mut self, peer: Peer, reason: Reason) {
        self.spread();
        self.flush(peer);
        self.end(peer, reason);
    }

    /// A socket that cannot be written may still hold the peer's last frames, such as why it hung up. So an open link
    /// only stops taking frames, and ends when reading it does, or else by the close timeout.
    pub(super) fn write_failed(&mut self, peer: Peer, error: io::Error) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase == Phase::Open) else {
            return self.end(peer, Reason::Io(error));
        };
        for flag in [Flag::Readable, Flag::Ending] {
            slot.flags.set(flag, true);
        }
        let timeout = slot.config().close_timeout;
        let deadline = self.after(timeout);
        self.drop_output(peer);
        if let Some(busy) = self.peers.busy(peer) {
            (busy.phase_by, busy.closing) = (Some(deadline), Some(Reason::Io(error)));
        }
        self.enlist(peer);
        self.settle(peer);
    }

    /// Counts all that a peer was sent and has not been written as unsent.
    fn drop_output(&mut self, peer: Peer) {
        let broadcasts = self.undelivered(peer);
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let unsent = slot.output.len() + broadcasts;
        self.pool.release(&mut slot.output);
        slot.stop_taking_frames();
        if let Some(busy) = self.peers.busy(peer) {
            (busy.unsent, busy.send_by) = (busy.unsent.saturating_add(unsent), None);
        }
    }

    /// Ends a link at once, and reports its calls and then itself. It stays dead until [`take_leave`](Self::take_leave),
    /// so a second cause in the meantime does nothing.
    pub fn end(&mut self, peer: Peer, reason: Reason) {
        if self.peers.get(peer).is_none_or(|slot| slot.phase == Phase::Dead) {
            return;
        }
        self.drop_output(peer);
        self.end_session(peer);
        let Some(slot) = self.peers.get_mut(peer) else { return };
        (slot.stream, slot.phase, slot.flags, slot.armed) = (None, Phase::Dead, Flags::default(), Millis::NEVER);
        if let Some(busy) = &mut slot.busy {
            self.pool.release(&mut busy.input);
            (busy.frame_by, busy.phase_by, busy.closing) = (None, None, None);
        }
        if let Some(dial) = slot.dial() {
            dial.link_ended(&reason, self.now);
        }
        self.notify(peer, Event::Closed(Closed { reason, unsent: 0 }));
    }

    /// Completes the report of a link's end as the user hears of it, and reconnects if that is due.
    pub fn take_leave(&mut self, peer: Peer, mut closed: Closed) -> Event<'static> {
        closed.unsent = self.peers.busy(peer).map_or(0, |busy| mem::take(&mut busy.unsent));
        log!(debug, "{peer}: {closed}");
        *self.counters.closes.entry(closed.reason.name()).or_default() += 1;
        if self.plan_reconnect(peer) { Event::Disconnected(closed) } else { Event::Closed(closed) }
    }

    /// Stops listening, and closes every peer.
    pub fn shutdown(&mut self, timeout: Duration) {
        self.read_clock();
        self.doors.iter_mut().for_each(|door| door.acceptor = None);
        for index in self.peers.indexes() {
            if let Some((peer, _)) = self.peers.at(index) {
                self.close(peer, timeout);
            }
        }
    }
}
