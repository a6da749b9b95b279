//! The calls and the heartbeat of one connection, with no socket, clock or heap. Every driver uses this.

mod call;
mod heartbeat;
mod pending;
mod time;

pub use call::{Call, CallError, Expect, LinkId, Reply, ReplyTo, Stamped, Ticket};
pub use heartbeat::{Heartbeat, Ping};
pub use pending::{Slot, Slots};
pub use time::Millis;

use crate::error::{Error, Result};
use crate::frame::{Frame, ToFrame};
use crate::header::{Header, Part};
use crate::layout::Layout;
use crate::proto::{self, Raw};
use call::Parts;
use core::time::Duration;
use heartbeat::Pulse;
use pending::{Pending, State};

/// The calls and the heartbeat of one connection. It owns no bytes: a driver tells it what happened and when, asks it
/// what is due, and wakes it at its [`deadline`](Self::deadline).
///
/// A reply is paired with its call by the header's `seq` where the layout has one, else by a protobuf field where both
/// messages name one, and else by order.
///
/// ```
/// use framewire::driver::{LinkId, Session};
/// use framewire::{Call, CallError, Expect, Frame, Layout, Millis, Slot};
///
/// let (mut session, mut output) = (Session::new(LinkId::default(), &Layout::ET6, [Slot::EMPTY; 4]), [0; 16]);
/// let expect = Expect { reply_id: 2, ..Expect::default() };
/// let _: Call<()> =
///     session.call(&Frame::new(1, b""), expect, Millis(500), |frame| Layout::ET6.encode(frame, &mut output).map(drop))?;
/// assert_eq!(session.deadline(), Millis(500));
/// assert_eq!(session.next_ended(Millis(500)).map(|reply| reply.outcome), Some(Err(CallError::Timeout)));
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Session<S> {
    link: LinkId,
    /// The bits of a serial that make a call id.
    id_mask: u32,
    has_seq: bool,
    has_reply_flag: bool,
    error_bit: u32,
    pending: Pending<S>,
    pulse: Pulse,
    closed: bool,
    /// Set when a call that is paired by order has timed out.
    out_of_step: bool,
}

impl<S: Slots> Session<S> {
    /// A session with no heartbeat, which keeps its calls in `slots`.
    pub fn new(link: LinkId, layout: &Layout, slots: S) -> Self {
        Self {
            link,
            // ET's RpcId is an int32.
            id_mask: layout.max_seq().unwrap_or(i32::MAX as u32),
            has_seq: layout.max_seq().is_some(),
            has_reply_flag: layout.field(Part::Reply).is_some(),
            error_bit: layout.error_bit(),
            pending: Pending::new(slots),
            pulse: Pulse::default(),
            closed: false,
            out_of_step: false,
        }
    }

    /// The connection that it serves.
    pub fn link(&self) -> LinkId {
        self.link
    }

    /// Starts `heartbeat` afresh.
    pub fn set_heartbeat(&mut self, heartbeat: Heartbeat, now: Millis) {
        self.pulse = Pulse::new(heartbeat, now);
    }

    /// The time from the latest answered ping to its answer.
    pub fn round_trip(&self) -> Option<Duration> {
        self.pulse.round_trip
    }

    /// Starts a call, which `send` queues, and which times out at `deadline`. `R` is the caller's type for the reply.
    ///
    /// # Errors
    /// [`Error::TooManyCalls`], [`Error::Closed`], or the error of `send`. There is then no call.
    #[cfg_attr(speed, inline(always))]
    pub fn call<T: ToFrame, R>(
        &mut self,
        request: &T,
        expect: Expect,
        deadline: Millis,
        send: impl FnOnce(&Stamped<'_, T>) -> Result<()>,
    ) -> Result<Call<R>> {
        if self.closed {
            return Err(Error::Closed);
        }
        let serial = self.pending.reserve(self.id_mask)?;
        send(&self.stamp(request, expect.request_field, serial))?;
        let in_order = !self.has_seq && (expect.request_field == 0 || expect.reply_fields.id == 0);
        self.pending.insert(serial, serial as u32 & self.id_mask, expect, in_order, deadline);
        Ok(Call::new(Ticket { link: self.link, serial }))
    }

    /// Moves a call's deadline later, for a driver whose clock was `by` behind when it made the call.
    pub fn postpone(&mut self, ticket: Ticket, by: Duration) {
        let call = self.pending.get(ticket.serial as u32 & self.id_mask);
        if let Some(call) = call.filter(|call| ticket.link == self.link && call.serial == ticket.serial) {
            call.deadline = call.deadline + by;
        }
    }

    /// Makes a call end as [`CallError::Cancelled`], and returns whether it was still waiting.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        ticket.link == self.link
            && !self.closed
            && self.pending.cancel(ticket.serial as u32 & self.id_mask, ticket.serial)
    }

    /// Hears of a frame, and returns the end of the call that it answers. A late reply answers none.
    #[inline]
    pub fn received<'a>(&mut self, frame: Frame<'a>, now: Millis) -> Option<Reply<'a>> {
        self.pulse.last_read = now;
        let may_answer = !self.pending.is_empty() && !self.closed && (frame.header.reply || !self.has_reply_flag);
        let reply = if may_answer { self.pair(frame) } else { None };
        if reply.is_none() {
            self.pulse.heard(frame.header.id, self.error_bit, now);
        }
        reply
    }

    /// Hears that a frame was sent.
    #[inline]
    pub fn sent(&mut self, now: Millis) {
        self.pulse.last_write = now;
    }

    /// Hears that the driver is not reading, so that the silence up to `now` is not the peer's.
    pub fn excuse_silence(&mut self, now: Millis) {
        self.pulse.last_read = now;
    }

    /// The next call that was cancelled, has timed out or was lost. Call it until it gives `None`.
    #[inline]
    pub fn next_ended(&mut self, now: Millis) -> Option<Reply<'static>> {
        let (serial, error) = match self.pending.take_cancelled() {
            Some(serial) => (serial, CallError::Cancelled),
            None => loop {
                let call = self.pending.take_due(if self.closed { Millis::NEVER } else { now })?;
                self.out_of_step |= call.in_order && !self.closed;
                if call.state == State::Waiting {
                    break (call.serial, if self.closed { CallError::Lost } else { CallError::Timeout });
                }
            },
        };
        Some(Reply { ticket: Ticket { link: self.link, serial }, outcome: Err(error) })
    }

    /// Gives `send` a ping if one is due. One that finds the buffer full waits for the next interval.
    ///
    /// # Errors
    /// The connection must close: it is idle or [out of step](Error::OutOfStep), or the ping does not fit the layout.
    #[inline]
    pub fn keep_alive(&mut self, now: Millis, send: impl FnOnce(&Stamped<'_, Ping>) -> Result<()>) -> Result<()> {
        if self.out_of_step {
            return Err(Error::OutOfStep);
        }
        let Some(ping) = self.pulse.due(now)? else { return Ok(()) };
        let mut stamped = Stamped { inner: &ping, header: ping.header(), field: 0, call_id: 0 };
        if let Some(pong) = ping.pong {
            let Some(serial) = self.pending.next_serial(self.id_mask, |table, id| table.get(id).is_none()) else {
                return Ok(());
            };
            (stamped, self.pending.serial) = (self.stamp(&ping, pong.request_field, serial), serial);
        }
        match send(&stamped) {
            Ok(()) => self.pulse.pinged(&ping, now),
            Err(Error::Full { .. }) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// When [`next_ended`](Self::next_ended) or [`keep_alive`](Self::keep_alive) may next have work.
    #[inline]
    pub fn deadline(&self) -> Millis {
        if self.out_of_step { Millis(0) } else { self.pending.deadline().min(self.pulse.deadline()) }
    }

    /// Gives back the memory that a burst of calls took, if none is pending.
    pub fn shrink(&mut self) {
        self.pending.shrink();
    }

    /// Hears that the connection has ended. [`next_ended`](Self::next_ended) then gives every pending call as lost.
    pub fn close(&mut self) {
        (self.closed, self.out_of_step, self.pulse.rule) = (true, false, Heartbeat::OFF);
        self.pending.abandon();
    }

    /// Serves the next attempt of the same peer. Every call must have been taken after [`close`](Self::close).
    pub(crate) fn reopen(&mut self) {
        (self.closed, self.link.attempt) = (false, self.link.attempt.wrapping_add(1));
        self.pulse = Pulse::default();
    }

    #[inline]
    fn stamp<'a, T: ToFrame>(&self, request: &'a T, field: u32, serial: u64) -> Stamped<'a, T> {
        let id = serial as u32 & self.id_mask;
        let header = Header { seq: if self.has_seq { id } else { 0 }, reply: false, ..request.header() };
        Stamped { inner: request, header, field, call_id: id.into() }
    }

    fn pair<'a>(&mut self, frame: Frame<'a>) -> Option<Reply<'a>> {
        let (Header { id, seq, .. }, error_bit) = (frame.header, self.error_bit);
        let awaits = move |call: &Slot| call.expect.is_answered_by(id, error_bit);
        let parts_of = |call: &mut Slot| (*call, Parts::find(frame.body, call.expect.reply_fields));
        let (call, parts) = if self.has_seq {
            parts_of(self.pending.get(seq).filter(|call| awaits(call))?)
        } else if let Some(first) = self.pending.first_in_order().filter(|call| awaits(call) && !self.out_of_step)
            && let found @ (_, Parts { id: 0, .. }) = parts_of(first)
        {
            found
        } else {
            // Each message has the call id at a number of its own, so any varint may be the one that tells which.
            let mut call_with = |id: u64, field| {
                let call = self.pending.get(id.try_into().ok()?)?;
                (awaits(call) && !call.in_order && call.expect.reply_fields.id == field).then_some(*call)
            };
            let (mut fields, mut highest) = (proto::fields(frame.body), 0);
            let (first, first_id) = loop {
                let (number, value) = fields.next()?.ok()?;
                if let Raw::Varint(id) = value
                    && let Some(call) = call_with(id, number)
                {
                    break (call, id);
                }
                highest = highest.max(number);
            };
            let at = first.expect.reply_fields;
            let passed = |number| (1..=highest).contains(&number);
            let unread = if passed(at.error) || passed(at.error_text) { frame.body } else { fields.rest() };
            let parts = Parts { id: first_id, ..Parts::default() }.updated(unread, at);
            (if parts.id == first_id { first } else { call_with(parts.id, at.id)? }, parts)
        };
        self.pending.answered(call.id);
        let remote = |code, text| Err(CallError::Remote { code, text, response: Some(frame) });
        let outcome = match parts.error {
            _ if id != call.expect.reply_id => remote(frame.body.first().map_or(0, |&code| code.into()), ""),
            0 => Ok(frame),
            code => remote(code, parts.text.utf8_chunks().next().map_or("", |chunk| chunk.valid())),
        };
        (call.state == State::Waiting)
            .then_some(Reply { ticket: Ticket { link: self.link, serial: call.serial }, outcome })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CallFields;

    #[test]
    fn call_ids_wrap_within_an_int32_and_skip_zero_and_those_in_use() {
        let mut session = Session::new(LinkId::default(), &Layout::ET6, [Slot::EMPTY; 8]);
        let expect = Expect { request_field: 1, reply_id: 2, reply_fields: CallFields { id: 1, ..CallFields::NONE } };
        let call = |session: &mut Session<_>| {
            let mut id = 0;
            let send = |request: &Stamped<'_, _>| {
                id = request.call_id;
                Ok(())
            };
            let call: Call<()> = session.call(&Frame::new(1, b""), expect, Millis::NEVER, send).unwrap();
            (id, call.ticket())
        };
        let (first_id, first) = call(&mut session);
        session.pending.serial = i32::MAX as u64 - 1;
        assert_eq!([first_id, call(&mut session).0, call(&mut session).0], [1, i32::MAX as u64, 2]);
        assert_eq!(session.received(Frame::new(2, b"\x08\x01"), Millis(0)).map(|reply| reply.ticket), Some(first));
    }
}
