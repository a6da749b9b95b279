//! The ways that a link ends. All of them come to [`Hub::end`], once.

use super::Hub;
use crate::event::{Closed, Event, Peer, Reason};
use crate::peers::{Flag, Flags, Phase};
use framewire::{Error, Millis};
use std::time::Duration;
use std::{io, mem};

impl Hub {
    /// Closes at the user's wish: drains the queue, shuts our side, and waits for the peer's, for at most `timeout`.
    pub fn close(&mut self, peer: Peer, timeout: Duration) {
        self.spread();
        let Some(slot) = self.peers.get(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        let (deadline, was_closing) = (self.after(timeout), slot.is_closing());
        let never_up = matches!(slot.phase, Phase::Waiting | Phase::Connecting);
        if never_up && slot.output.is_empty() {
            return self.end(peer, Reason::Local);
        }
        let is_waiting = slot.phase == Phase::Waiting;
        let Some(busy) = self.peers.busy(peer) else { return };
        busy.phase_by = Some(busy.phase_by.filter(|_| was_closing).map_or(deadline, |earlier| earlier.min(deadline)));
        // The user's close overrides the peer's, so that no reconnect follows.
        if busy.dial.is_some() {
            busy.closing = Some(Reason::Local);
        }
        if is_waiting {
            self.dial(peer);
        }
        self.drain(peer, Reason::Local);
    }

    /// Hears that the stream has ended, `partial` bytes into a frame. The peer may still read, so the queue drains.
    pub fn input_ended(&mut self, peer: Peer, partial: usize) {
        self.spread();
        let Some(slot) = self.peers.get_mut(peer) else { return };
        slot.flags.set(Flag::Ended, true);
        match (slot.phase, partial) {
            (Phase::Lingering, _) => self.close_now(peer),
            (_, 0) => self.drain(peer, Reason::PeerClosed),
            (_, received) => self.drain(peer, Reason::Protocol(Error::CutOff { received })),
        }
    }

    /// Stops taking and delivering frames, and writes what is queued. The first reason holds.
    pub(super) fn drain(&mut self, peer: Peer, reason: Reason) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        slot.flags.set(Flag::Staged, false);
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
            self.close_now(peer);
        } else if let Some(Err(error)) = slot.stream.as_ref().map(|stream| stream.shutdown_write()) {
            self.end(peer, Reason::Io(error));
        }
    }

    /// Ends a close, whether or not its queue has drained.
    pub(super) fn close_now(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let reason = slot.busy.as_mut().and_then(|busy| busy.closing.take_if(|_| slot.output.is_empty()));
        self.end(peer, reason.unwrap_or(Reason::CloseTimeout));
    }

    /// Ends a link for the peer's fault, after one try at writing what it is owed.
    pub fn fail(&mut self, peer: Peer, reason: Reason) {
        self.spread();
        self.flush(peer);
        // Either step may have ended it, and it may already wait to reconnect.
        if self.peers.get(peer).is_some_and(|slot| slot.phase != Phase::Waiting || slot.attempt() == 0) {
            self.end(peer, reason);
        }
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
        let unsent = slot.output.len();
        self.pool.release(&mut slot.output);
        slot.flags.set(Flag::Staged, false);
        let deadline = self.peers.get(peer).map(|slot| self.after(slot.config().close_timeout));
        if let Some(busy) = self.peers.busy(peer) {
            (busy.unsent, busy.send_by, busy.phase_by) = (busy.unsent + unsent, None, deadline);
            busy.closing = Some(Reason::Io(error));
        }
        self.enlist(peer);
        self.settle(peer);
    }

    /// Ends a link at once, reports its calls and then itself, and reconnects if that is due.
    pub fn end(&mut self, peer: Peer, reason: Reason) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase != Phase::Dead) else { return };
        let queued = slot.output.len();
        self.pool.release(&mut slot.output);
        (slot.stream, slot.phase, slot.flags, slot.armed) = (None, Phase::Dead, Flags::default(), Millis::NEVER);
        self.end_session(peer);
        let Some(busy) = self.peers.busy(peer) else { return };
        self.pool.release(&mut busy.input);
        (busy.frame_by, busy.send_by, busy.phase_by) = (None, None, None);
        let by_us = [busy.closing.take().as_ref(), Some(&reason)]
            .iter()
            .flatten()
            .any(|r| matches!(r, Reason::Local | Reason::Aborted));
        if let Some(dial) = &mut busy.dial {
            dial.failed = matches!(reason, Reason::ConnectFailed(_));
        }
        let closed = Closed { reason, unsent: queued.saturating_add(mem::take(&mut busy.unsent)) };
        log!(debug, "{peer}: {closed}");
        *self.counters.closes.entry(closed.reason.name()).or_default() += 1;
        let event =
            if !by_us && self.plan_reconnect(peer) { Event::Disconnected(closed) } else { Event::Closed(closed) };
        self.notify(peer, event);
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
