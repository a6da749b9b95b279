//! The state of each peer. An idle one is a 64-byte slot and nothing else.

use crate::config::{Config, Reconnect};
use crate::event::{Peer, Reason};
use crate::pool::Buffer;
use crate::sys::Stream;
use framewire::Millis;
use framewire::driver::{LinkId, Session};
use std::net::SocketAddr;
use std::rc::Rc;

/// A queue of this many bytes is written without waiting for the turn's end. If it stays so long, its peer is backed up.
pub const HIGH_WATER: usize = 64 << 10;

/// What the peers of one listener share.
#[derive(Clone)]
pub struct Settings {
    pub config: Config,
    /// The listener's index, or `None` for an outgoing connection.
    pub listener: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// An outgoing connection waits for its next attempt.
    Waiting,
    Connecting,
    Open,
    /// The queue drains, and input is discarded.
    Closing,
    /// Our side is shut, and input is discarded until the peer's is: closing on unread input would reset the stream
    /// and lose what the system has not yet sent.
    Lingering,
    /// The link has ended, and only the report of that is left. Whether to reconnect is decided then.
    Dead,
}

pub struct Slot {
    pub stream: Option<Stream>,
    generation: u32,
    pub settings: Rc<Settings>,
    pub output: Buffer,
    pub busy: Option<Box<Busy>>,
    /// The time of its entry in the schedule.
    pub armed: Millis,
    pub phase: Phase,
    pub flags: Flags,
    /// The base-2 logarithm of the output buffer that it last needed.
    pub output_size: u8,
}

/// Single bits, which keeps a slot within a cache line.
#[derive(Clone, Copy, Default)]
pub struct Flags(u16);

#[derive(Clone, Copy)]
pub enum Flag {
    /// There may be input to read or to deliver.
    Readable,
    /// The end of the stream is coming, and no further event may say so.
    Ending,
    /// The end of the stream has been read.
    Ended,
    /// The user has heard of this link, and it still takes frames.
    Introduced,
    /// It is in the queue of peers that wait for a turn.
    InLine,
    /// Its last read turn ended before its input did.
    Behind,
    Paused,
    /// It takes frames, and is in the list of peers to flush.
    Staged,
    /// The socket takes nothing until it turns writable.
    Blocked,
    /// The user has been told that it is backed up, and awaits `Drained`.
    OwesDrained,
}

impl Flags {
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 & 1 << flag as u16 != 0
    }

    /// Sets or clears `flag`, and returns what it was.
    #[inline]
    pub fn set(&mut self, flag: Flag, on: bool) -> bool {
        let was = self.has(flag);
        self.0 = self.0 & !(1 << flag as u16) | u16::from(on) << flag as u16;
        was
    }
}

/// What a peer has only at times.
#[derive(Default)]
pub struct Busy {
    /// Input that has not been delivered: part of a frame, or whole ones while the peer is held back.
    pub input: Buffer,
    /// When the frame under way must be complete, the socket must take bytes, and the present phase must end.
    pub frame_by: Option<Millis>,
    pub send_by: Option<Millis>,
    pub phase_by: Option<Millis>,
    /// Why it is closing.
    pub closing: Option<Reason>,
    /// The bytes of frames that were dropped and not yet reported.
    pub unsent: usize,
    pub session: Option<Box<Session<Vec<framewire::Slot>>>>,
    pub dial: Option<Box<Dial>>,
}

/// The state of an outgoing connection.
#[derive(Default)]
pub struct Dial {
    /// An address or a `host:port`.
    pub target: String,
    /// The addresses that this attempt has yet to try, last first.
    pub addrs: Vec<SocketAddr>,
    pub looking_up: bool,
    /// The links and attempts that have ended, in all and in the present row of failures.
    pub attempt: u32,
    pub failures: u32,
    pub connected_at: Option<Millis>,
    /// Whether the latest attempt failed to connect.
    pub failed: bool,
    /// Whether the user has closed it, so that no reconnect follows.
    pub stopped: bool,
}

impl Slot {
    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    #[inline]
    pub fn session(&mut self) -> Option<&mut Session<Vec<framewire::Slot>>> {
        self.busy.as_mut()?.session.as_deref_mut()
    }

    pub fn dial(&mut self) -> Option<&mut Dial> {
        self.busy.as_mut()?.dial.as_deref_mut()
    }

    #[inline]
    pub fn attempt(&self) -> u32 {
        self.busy.as_ref().and_then(|busy| busy.dial.as_ref()).map_or(0, |dial| dial.attempt)
    }

    pub fn is_closing(&self) -> bool {
        self.busy.as_ref().is_some_and(|busy| busy.closing.is_some())
    }

    /// Frames queue while the first link is made. A later link starts clean, with what is sent from its `Connected` on.
    #[inline]
    pub fn takes_frames(&self) -> bool {
        self.phase != Phase::Dead && !self.is_closing() && (self.flags.has(Flag::Introduced) || self.attempt() == 0)
    }

    pub fn stop_taking_frames(&mut self) {
        self.flags.set(Flag::Staged, false);
        self.flags.set(Flag::Introduced, false);
    }

    /// The listener whose broadcasts it gets. They start at `Accepted`, so that a greeting comes first.
    #[inline]
    pub fn audience(&self) -> Option<usize> {
        self.settings.listener.filter(|_| self.flags.has(Flag::Introduced))
    }

    #[inline]
    pub fn is_backed_up(&self) -> bool {
        self.output.len() >= HIGH_WATER
    }

    /// Whether `try_send` refuses. An accepted peer may stop being read, so it must not be asked for more while its
    /// answers pile up: the other end, which never stops reading, would have to hold them all.
    pub fn is_full(&self) -> bool {
        self.is_backed_up() || (self.flags.has(Flag::Behind) && self.settings.listener.is_some() && self.may_read())
    }

    /// An accepted peer that is slow to read is not read either, which slows it down. An outgoing connection is always
    /// read: were both ends to stop, they would wait on each other.
    pub fn may_read(&self) -> bool {
        let held_back = self.settings.listener.is_some() && self.is_backed_up() && self.flags.has(Flag::Blocked);
        match self.phase {
            Phase::Open => !held_back && !self.flags.has(Flag::Paused),
            Phase::Closing | Phase::Lingering => !self.flags.has(Flag::Ended),
            Phase::Waiting | Phase::Connecting | Phase::Dead => false,
        }
    }

    #[inline]
    pub fn wants_read(&self) -> bool {
        self.flags.has(Flag::Readable) && self.may_read()
    }

    #[inline]
    pub fn is_due_drained(&self) -> bool {
        self.flags.has(Flag::OwesDrained) && !self.is_full() && self.takes_frames()
    }

    /// The rule by which a link that has ended is made again, if it is to be.
    pub fn reconnect(&self) -> Option<Reconnect> {
        let dial = self.busy.as_ref()?.dial.as_ref().filter(|dial| !dial.stopped)?;
        self.config().reconnect.filter(|rule| rule.retries.is_none_or(|retries| dial.failures < retries))
    }

    /// Whether silence from the peer is its own doing, and not input that we have yet to read.
    pub fn awaits_input(&self) -> bool {
        self.may_read() && !self.flags.has(Flag::Readable)
    }

    /// The earliest of its deadlines.
    pub fn deadline(&self) -> Millis {
        let Some(busy) = &self.busy else { return Millis::NEVER };
        let session = busy.session.as_ref().map(|session| session.deadline());
        let all = [busy.frame_by.filter(|_| self.awaits_input()), busy.send_by, busy.phase_by, session];
        all.into_iter().flatten().min().unwrap_or(Millis::NEVER)
    }

    /// The size of those of its buffers in which bytes wait.
    pub fn held_bytes(&self) -> usize {
        let buffers = [Some(&self.output), self.busy.as_ref().map(|busy| &busy.input)];
        buffers.into_iter().flatten().filter(|buffer| !buffer.is_empty()).map(Buffer::capacity).sum()
    }
}

/// The most unused [`Busy`] boxes that are kept.
const SPARE_BOXES: usize = 4096;

/// All peers, found by handle.
#[derive(Default)]
pub struct Peers {
    slots: Vec<Slot>,
    free: Vec<u32>,
    count: usize,
    #[allow(clippy::vec_box, reason = "it is the allocations that are kept")]
    spare: Vec<Box<Busy>>,
}

impl Peers {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn insert(&mut self, settings: Rc<Settings>, phase: Phase) -> Peer {
        let index = self.free.pop().unwrap_or(self.slots.len() as u32);
        let generation = self.slots.get(index as usize).map_or(0, |slot| slot.generation);
        let (output, armed, flags) = (Buffer::default(), Millis::NEVER, Flags::default());
        let slot = Slot { stream: None, generation, settings, output, busy: None, armed, phase, flags, output_size: 0 };
        match self.slots.get_mut(index as usize) {
            Some(place) => *place = slot,
            None => self.slots.push(slot),
        }
        self.count += 1;
        Peer { index, generation }
    }

    /// Frees the slot of a dead peer. One that has run out of generations is never used again.
    pub fn remove(&mut self, peer: Peer) {
        let Some(slot) = self.get_mut(peer) else { return };
        (slot.generation, slot.busy) = (slot.generation + 1, None);
        if slot.generation < u32::MAX {
            self.free.push(peer.index);
        }
        self.count -= 1;
    }

    #[inline]
    pub fn get(&self, peer: Peer) -> Option<&Slot> {
        self.slots.get(peer.index as usize).filter(|slot| slot.generation == peer.generation)
    }

    #[inline]
    pub fn get_mut(&mut self, peer: Peer) -> Option<&mut Slot> {
        self.slots.get_mut(peer.index as usize).filter(|slot| slot.generation == peer.generation)
    }

    /// The peer at `index`. A free slot is dead, and gives a handle that nobody has.
    #[inline]
    pub fn at(&self, index: usize) -> Option<(Peer, &Slot)> {
        let slot = self.slots.get(index)?;
        Some((Peer { index: index as u32, generation: slot.generation }, slot))
    }

    /// All indexes, for [`at`](Self::at).
    pub fn indexes(&self) -> std::ops::Range<usize> {
        0..self.slots.len()
    }

    /// The peers that have not ended.
    pub fn iter(&self) -> impl Iterator<Item = (Peer, &Slot)> {
        let all = self.indexes().filter_map(|index| self.at(index));
        all.filter(|(_, slot)| slot.phase != Phase::Dead || slot.reconnect().is_some())
    }

    /// The peer's [`Busy`] state, which it gets if it has none.
    #[inline]
    pub fn busy(&mut self, peer: Peer) -> Option<&mut Busy> {
        let slot = self.slots.get_mut(peer.index as usize).filter(|slot| slot.generation == peer.generation)?;
        Some(slot.busy.get_or_insert_with(|| self.spare.pop().unwrap_or_default()))
    }

    /// Takes back a [`Busy`] state that holds nothing.
    pub fn rest(&mut self, peer: Peer) {
        let is_unused = |busy: &mut Box<Busy>| {
            let Busy {
                input,
                frame_by: None,
                send_by: None,
                phase_by: None,
                closing: None,
                unsent: 0,
                session: None,
                dial: None,
            } = &**busy
            else {
                return false;
            };
            input.capacity() == 0
        };
        if let Some(busy) = self.get_mut(peer).and_then(|slot| slot.busy.take_if(is_unused))
            && self.spare.len() < SPARE_BOXES
        {
            self.spare.push(busy);
        }
    }

    /// The name of the peer's present link.
    #[inline]
    pub fn link(&self, peer: Peer) -> LinkId {
        LinkId { peer: peer.to_bits(), attempt: self.get(peer).map_or(0, Slot::attempt) }
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn a_slot_fits_a_cache_line() {
    assert!(size_of::<Slot>() <= 64);
}
