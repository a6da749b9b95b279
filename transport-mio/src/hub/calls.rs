//! Driving each peer's [`Session`], which it gets with its first call or heartbeat.

use super::Hub;
use super::output::push;
use crate::event::{Event, Peer, Reason};
use crate::peers::{Flag, Slot};
use framewire::driver::Session;
use framewire::{Call, Error, Expect, Heartbeat, Millis, Result, Ticket, ToFrame};
use std::time::Duration;

/// The most calls that share one clock reading.
const MAX_UNCLOCKED: usize = 256;

impl Hub {
    #[inline]
    pub fn call<R>(
        &mut self,
        peer: Peer,
        request: &impl ToFrame,
        expect: Expect,
        timeout: Duration,
    ) -> Result<Call<R>> {
        // A timeout must not come early. A read turn ends in a flush, so its calls share the clock reading of that.
        if !self.in_turn || self.unclocked.len() == MAX_UNCLOCKED {
            self.read_clock();
        }
        let deadline = self.after(Duration::ZERO) + timeout;
        if self.broadcasting
            || !self.peers.get_mut(peer).is_some_and(|slot| slot.flags.has(Flag::Staged) && slot.session().is_some())
        {
            self.stage(peer).and_then(|()| self.start_session(peer)).ok_or(Error::Closed)?;
        }
        let Some(Slot { busy: Some(busy), output, settings, .. }) = self.peers.get_mut(peer) else {
            return Err(Error::Closed);
        };
        let (session, mut added) = (busy.session.as_mut().ok_or(Error::Closed)?, 0);
        let call = session.call(request, expect, deadline, |request| {
            push(&mut self.pool, output, settings, request).map(|len| added = len)
        })?;
        self.counters.frames_out += 1;
        if self.in_turn {
            self.unclocked.push(call.ticket());
        }
        self.arm(peer, deadline);
        if self.peers.get(peer).is_some_and(Slot::is_backed_up) {
            self.relieve(peer, added);
        }
        Ok(call)
    }

    /// Makes the timeouts of the calls that were made by the clock reading `before` count from now.
    pub(super) fn clock_calls(&mut self, before: Millis) {
        let lag = Duration::from_millis(self.after(Duration::ZERO).0 - before.0);
        for ticket in self.unclocked.drain(..).take_while(|_| !lag.is_zero()) {
            if let Some(session) = self.peers.get_mut(Peer::from_bits(ticket.link().peer)).and_then(Slot::session) {
                session.postpone(ticket, lag);
            }
        }
    }

    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        let peer = Peer::from_bits(ticket.link().peer);
        let waited = self.peers.get_mut(peer).and_then(Slot::session).is_some_and(|session| session.cancel(ticket));
        if waited {
            self.report_calls(peer);
            self.settle(peer);
        }
        waited
    }

    pub fn set_heartbeat(&mut self, peer: Peer, heartbeat: Heartbeat) {
        self.start_session(peer);
        if let Some(session) = self.peers.get_mut(peer).and_then(Slot::session) {
            session.set_heartbeat(heartbeat, self.now);
        }
        self.settle(peer);
    }

    fn start_session(&mut self, peer: Peer) -> Option<()> {
        if self.peers.get_mut(peer).filter(|slot| slot.takes_frames())?.session().is_none() {
            let session = Session::new(self.peers.link(peer), &self.peers.get(peer)?.config().layout, Vec::new());
            self.peers.busy(peer)?.session = Some(Box::new(session));
            self.disturbed = true;
        }
        Some(())
    }

    /// Reports the calls that have ended without a response.
    fn report_calls(&mut self, peer: Peer) {
        while let Some(reply) =
            self.peers.get_mut(peer).and_then(Slot::session).and_then(|session| session.next_ended(self.now))
        {
            self.notify(peer, Event::Reply(reply));
        }
    }

    /// Acts on a session's deadline.
    pub(super) fn run_session(&mut self, peer: Peer) {
        self.spread();
        self.report_calls(peer);
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let (awaits_input, is_sending) = (slot.awaits_input(), slot.flags.has(Flag::Staged));
        // Out of its slot, the session can send through the hub. With no broadcast left, that closes no peer.
        let Some(mut session) = slot.busy.as_mut().and_then(|busy| busy.session.take()) else { return };
        session.shrink();
        let now = self.now;
        if !awaits_input {
            session.excuse_silence(now);
        }
        if is_sending {
            session.sent(now);
        }
        let mut added = None;
        let result =
            session.keep_alive(now, |ping| self.enqueue(peer, ping).unwrap_or(Ok(None)).map(|len| added = len));
        if let Some(busy) = self.peers.busy(peer) {
            busy.session = Some(session);
        }
        match result {
            Ok(()) => added.into_iter().for_each(|len| self.relieve(peer, len)),
            // The deadline is still due, and finds input waiting the next time.
            Err(Error::ReadIdle) if awaits_input && self.finds_input(peer) => {}
            Err(idle @ (Error::ReadIdle | Error::WriteIdle)) => self.fail(peer, Reason::Idle(idle)),
            Err(error) => self.fail(peer, Reason::Protocol(error)),
        }
    }

    /// Ends a link's session, and its calls as lost.
    pub(super) fn end_session(&mut self, peer: Peer) {
        let Some(mut session) = self.peers.busy(peer).and_then(|busy| busy.session.take()) else { return };
        session.close();
        while let Some(reply) = session.next_ended(self.now) {
            self.notify(peer, Event::Reply(reply));
        }
    }
}
