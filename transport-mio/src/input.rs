//! Read turns. Peers take turns with one shared buffer, which lends their frames.

use crate::event::{Event, Peer, Reason};
use crate::hub::Hub;
use crate::peers::{Flag, Phase, Settings, Slot};
use crate::pool::Buffer;
use framewire::layout::Head;
use std::io::ErrorKind;
use std::{mem, rc::Rc};

/// The shared buffer's size.
const SHARED: usize = 128 << 10;

/// Leftovers up to this size are copied out of the shared buffer and back. Larger ones keep the buffer that they are
/// in, so a large frame costs the same however it is cut. It is also the least room for a read.
const SMALL: usize = 32 << 10;

/// A peer's turn ends once it has read this much, and it goes to the back of the line.
const ALLOWANCE: usize = 256 << 10;

#[derive(Default)]
pub struct Input {
    buffer: Buffer,
    turn: Option<Turn>,
}

struct Turn {
    peer: Peer,
    settings: Rc<Settings>,
    has_session: bool,
    bytes_read: usize,
    /// The count of all frames when it began.
    frames_before: u64,
}

impl Input {
    /// The header of the next frame of the present turn, if it is whole and nothing stands in its way.
    #[inline(always)]
    pub fn next_head(&self, hub: &Hub) -> Option<Head> {
        let turn = self.turn.as_ref().filter(|_| !hub.disturbed && hub.budget > 0)?;
        let head = turn.settings.config.layout.peek(self.buffer.filled()).ok()??;
        (head.frame_len <= self.buffer.len()).then_some(head)
    }

    /// Lends the frame that [`next_head`](Self::next_head) found.
    #[inline(always)]
    pub fn take(&mut self, hub: &mut Hub, head: &Head) -> (Peer, Event<'_>) {
        let (peer, has_session) = self.turn.as_ref().map_or((Peer::NONE, false), |turn| (turn.peer, turn.has_session));
        let frame = self.buffer.pop(head);
        hub.budget -= 1;
        hub.counters.frames_in += 1;
        if has_session
            && let Some(session) = hub.peers.get_mut(peer).and_then(Slot::session)
            && let Some(reply) = session.received(frame, hub.now)
        {
            return (peer, Event::Reply(reply));
        }
        (peer, Event::Frame(frame))
    }

    pub fn begin(&mut self, hub: &mut Hub, peer: Peer) {
        let Some(slot) = hub.peers.get_mut(peer) else { return };
        slot.flags.set(Flag::InLine, false);
        if !slot.wants_read() {
            return hub.offer_drained(peer);
        }
        match slot.busy.as_mut().map(|busy| &mut busy.input) {
            Some(own) if own.len() > SMALL => {
                hub.pool.release(&mut self.buffer);
                self.buffer = mem::take(own);
            }
            own => {
                hub.pool.reserve(&mut self.buffer, SHARED);
                if let Some(own) = own {
                    self.buffer.extend(own.filled());
                    hub.pool.release(own);
                }
            }
        }
        let (settings, frames_before) = (Rc::clone(&slot.settings), hub.counters.frames_in);
        hub.in_turn = true;
        self.turn = Some(Turn { peer, settings, has_session: false, bytes_read: 0, frames_before });
    }

    /// Takes the present turn one step on: reads, or ends it. Returns whether a whole frame is ready.
    pub fn step(&mut self, hub: &mut Hub) -> bool {
        let Some(turn) = &mut self.turn else { return false };
        let peer = turn.peer;
        let Some(slot) = hub.peers.get_mut(peer).filter(|slot| slot.may_read()) else {
            self.end(hub);
            return false;
        };
        turn.has_session = slot.session().is_some();
        self.buffer.consume(if slot.phase == Phase::Open { 0 } else { usize::MAX });
        match turn.settings.config.layout.peek(self.buffer.filled()) {
            Ok(Some(head)) if head.frame_len <= self.buffer.len() => return true,
            Ok(_) if slot.flags.has(Flag::Readable) && turn.bytes_read < ALLOWANCE => self.read(hub, peer),
            Ok(_) => self.park(hub, true),
            Err(error) => hub.fail(peer, Reason::Protocol(error)),
        }
        false
    }

    fn read(&mut self, hub: &mut Hub, peer: Peer) {
        let Some(Slot { stream: Some(stream), flags, .. }) = hub.peers.get_mut(peer) else { return self.end(hub) };
        hub.pool.reserve(&mut self.buffer, SMALL);
        let room = self.buffer.spare();
        let room_len = room.len().min(ALLOWANCE);
        match stream.read(&mut room[..room_len]) {
            Ok(0) => hub.input_ended(peer, self.buffer.len()),
            Ok(len) => {
                self.buffer.commit(len);
                if len < room_len && hub.system.short_read_drains() && !flags.has(Flag::Ending) {
                    flags.set(Flag::Readable, false);
                }
                self.turn.iter_mut().for_each(|turn| turn.bytes_read += len);
                hub.counters.bytes_in += len as u64;
                hub.charge(len);
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => _ = flags.set(Flag::Readable, false),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => hub.end(peer, Reason::Io(error)),
        }
    }

    /// Ends the present turn early, if there is one.
    pub fn end(&mut self, hub: &mut Hub) {
        self.park(hub, false);
    }

    /// Ends the present turn, and leaves what is undelivered with its peer. `partial` says that no whole frame is.
    fn park(&mut self, hub: &mut Hub, partial: bool) {
        let Some(Turn { peer, settings, frames_before, .. }) = self.turn.take() else { return };
        hub.in_turn = false;
        if let Some(slot) = hub.peers.get_mut(peer).filter(|slot| slot.phase == Phase::Open) {
            let more = slot.flags.has(Flag::Readable) || (!partial && !self.buffer.is_empty());
            slot.flags.set(Flag::Readable, more);
            slot.flags.set(Flag::Behind, more);
            if slot.busy.is_some() || !self.buffer.is_empty() {
                let deadline = hub.after(settings.config.frame_timeout);
                self.keep_leftover(hub, peer, (hub.counters.frames_in != frames_before, partial), deadline);
            }
        }
        self.buffer.consume(usize::MAX);
        if self.buffer.capacity() > SHARED {
            hub.pool.release(&mut self.buffer);
        }
        hub.offer_drained(peer);
        hub.enlist(peer);
    }

    fn keep_leftover(
        &mut self,
        hub: &mut Hub,
        peer: Peer,
        (progressed, partial): (bool, bool),
        deadline: framewire::Millis,
    ) {
        let Some(busy) = hub.peers.busy(peer) else { return };
        let running = busy.frame_by.filter(|_| !progressed);
        busy.frame_by = if partial && !self.buffer.is_empty() { running.or(Some(deadline)) } else { running };
        if self.buffer.len() > SMALL {
            busy.input = mem::take(&mut self.buffer);
        } else {
            hub.pool.append(&mut busy.input, self.buffer.filled());
        }
        if partial && running.is_some_and(|at| at <= hub.now) {
            hub.end(peer, Reason::FrameTimeout);
        }
        hub.limit_memory();
        hub.settle(peer);
    }
}
