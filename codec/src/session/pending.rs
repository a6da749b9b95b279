//! The table of calls that have not ended. Every operation takes constant time, taken over many calls.
//!
//! A call's id is the low bits of its serial number, and its slot is its id modulo the table's size. Serials whose id
//! is 0 or whose slot is taken are skipped. Deadlines are not sorted: the table knows the earliest, and is swept then.

use super::call::Expect;
use super::time::Millis;
use crate::error::{Error, Result};

/// The most calls that a growing table holds.
#[cfg(feature = "alloc")]
const MAX_PENDING: usize = 1 << 20;

/// The slots that a growing table keeps after a burst.
#[cfg(feature = "alloc")]
const KEPT_SLOTS: usize = 256;

/// Sweeps visit at most this many slots a millisecond, so a timeout among 100,000 calls may be 64 ms late.
const SWEEP_RATE: usize = 4096;

/// Room for one pending call.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slot {
    pub(super) state: State,
    pub(super) id: u32,
    pub(super) serial: u64,
    pub(super) deadline: Millis,
    pub(super) expect: Expect,
    /// Whether the wire has no place for its id, so that only order pairs it with its reply.
    pub(super) in_order: bool,
    /// The ids of the next call in order and of the next cancelled one, or 0.
    next_in_order: u32,
    next_cancelled: u32,
}

impl Slot {
    /// A free slot.
    pub const EMPTY: Self = Self {
        state: State::Free,
        id: 0,
        serial: 0,
        deadline: Millis(0),
        expect: Expect { request_field: 0, reply_id: 0, reply_fields: crate::CallFields::NONE },
        in_order: false,
        next_in_order: 0,
        next_cancelled: 0,
    };
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Free,
    Waiting,
    /// Its end has yet to be reported.
    Cancelled,
    /// It has ended, but keeps its place in order until its reply comes.
    Ghost,
}

/// Storage for pending calls: an array or a slice of [`Slot`]s, or a `Vec`, which grows.
pub trait Slots: AsRef<[Slot]> + AsMut<[Slot]> {
    /// Doubles the storage, if it can.
    #[doc(hidden)]
    fn grow(&mut self) {}

    /// Gives back what a burst of calls took. All slots are free.
    #[doc(hidden)]
    fn shrink(&mut self) {}
}

impl<const N: usize> Slots for [Slot; N] {}

impl Slots for &mut [Slot] {}

#[cfg(feature = "alloc")]
impl Slots for alloc::vec::Vec<Slot> {
    fn grow(&mut self) {
        self.resize((2 * self.len()).clamp(2, MAX_PENDING).max(self.len()), Slot::EMPTY);
    }

    fn shrink(&mut self) {
        self.truncate(KEPT_SLOTS);
        self.shrink_to(KEPT_SLOTS);
    }
}

#[derive(Debug)]
pub(super) struct Pending<S> {
    slots: S,
    /// The slots that are not free.
    used: usize,
    /// The latest serial handed out.
    pub serial: u64,
    /// No deadline is earlier.
    earliest: Millis,
    /// The slot that a sweep under way has reached.
    sweep: Option<usize>,
    /// The ids of the oldest and the newest call in order, and of the latest cancelled one, or 0.
    first_in_order: u32,
    last_in_order: u32,
    cancelled: u32,
}

impl<S: Slots> Pending<S> {
    pub fn new(mut slots: S) -> Self {
        slots.as_mut().iter_mut().for_each(|slot| slot.state = State::Free);
        let earliest = Millis::NEVER;
        Self { slots, used: 0, serial: 0, earliest, sweep: None, first_in_order: 0, last_in_order: 0, cancelled: 0 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    /// When [`take_cancelled`](Self::take_cancelled) or [`take_due`](Self::take_due) may next give a call.
    #[inline]
    pub fn deadline(&self) -> Millis {
        match self {
            Self { cancelled: 1.., .. } | Self { sweep: Some(_), .. } => Millis(0),
            Self { used: 0, .. } => Millis::NEVER,
            _ => self.earliest,
        }
    }

    /// The slot that `id` maps to, whoever has it.
    #[inline]
    fn place(&mut self, id: u32) -> Option<&mut Slot> {
        let slots = self.slots.as_mut();
        let len = slots.len() as u32;
        let index = if len.is_power_of_two() { id & (len - 1) } else { id.checked_rem(len)? };
        slots.get_mut(index as usize)
    }

    /// The call with this id.
    #[inline]
    pub fn get(&mut self, id: u32) -> Option<&mut Slot> {
        self.place(id).filter(|slot| slot.state != State::Free && slot.id == id)
    }

    /// The oldest call that is paired by order.
    pub fn first_in_order(&mut self) -> Option<&mut Slot> {
        self.get(self.first_in_order)
    }

    /// The next serial whose id, under `mask`, is not 0 and is usable.
    #[inline]
    pub fn next_serial(&mut self, mask: u32, mut usable: impl FnMut(&mut Self, u32) -> bool) -> Option<u64> {
        // One more than the table has slots, around a wrap, reaches every slot or every id.
        let tries = 2 * self.slots.as_ref().len() as u64 + 2;
        (self.serial + 1..=self.serial + tries)
            .find(|&serial| serial as u32 & mask != 0 && usable(self, serial as u32 & mask))
    }

    /// The serial for a new call, which has a free slot.
    #[inline]
    pub fn reserve(&mut self, mask: u32) -> Result<u64> {
        if 2 * self.used >= self.slots.as_ref().len() {
            self.grow();
        }
        let full = Error::TooManyCalls { pending: self.used };
        if self.used >= self.slots.as_ref().len() {
            return Err(full);
        }
        self.next_serial(mask, |table, id| table.place(id).is_some_and(|slot| slot.state == State::Free)).ok_or(full)
    }

    /// After doubling, a call either stays or moves up by the old size, into a free slot.
    fn grow(&mut self) {
        let old = self.slots.as_ref().len();
        self.slots.grow();
        if self.slots.as_ref().len() == old {
            return;
        }
        for index in 0..old {
            if let Some(call) = self.slots.as_mut().get_mut(index).map(core::mem::take)
                && call.state != State::Free
                && let Some(slot) = self.place(call.id)
            {
                *slot = call;
            }
        }
    }

    pub fn shrink(&mut self) {
        if self.is_empty() {
            self.slots.shrink();
        }
    }

    /// Adds a call with a serial from [`reserve`](Self::reserve).
    #[inline]
    pub fn insert(&mut self, serial: u64, id: u32, expect: Expect, in_order: bool, deadline: Millis) {
        let Some(slot) = self.place(id) else { return };
        *slot = Slot { state: State::Waiting, id, serial, deadline, expect, in_order, ..Slot::EMPTY };
        self.earliest = if self.used == 0 { deadline } else { self.earliest.min(deadline) };
        (self.serial, self.used) = (serial, self.used + 1);
        if in_order {
            match self.get(self.last_in_order) {
                Some(last) => last.next_in_order = id,
                None => self.first_in_order = id,
            }
            self.last_in_order = id;
        }
    }

    /// Ends the wait of a call that was answered. A cancelled one keeps its slot until its end is reported.
    #[inline]
    pub fn answered(&mut self, id: u32) {
        let Some(slot) = self.get(id) else { return };
        let call = *slot;
        slot.in_order = false;
        if call.state != State::Cancelled {
            slot.state = State::Free;
            self.used -= 1;
        }
        if call.in_order {
            self.first_in_order = call.next_in_order;
            if call.next_in_order == 0 {
                self.last_in_order = 0;
            }
        }
    }

    /// Marks a waiting call as cancelled, and returns whether it was waiting.
    pub fn cancel(&mut self, id: u32, serial: u64) -> bool {
        let latest = self.cancelled;
        let Some(slot) = self.get(id).filter(|slot| slot.state == State::Waiting && slot.serial == serial) else {
            return false;
        };
        (slot.state, slot.next_cancelled) = (State::Cancelled, latest);
        self.cancelled = id;
        true
    }

    /// The serial of a cancelled call, which ends.
    #[inline]
    pub fn take_cancelled(&mut self) -> Option<u64> {
        let slot = self.get(self.cancelled)?;
        slot.state = if slot.in_order { State::Ghost } else { State::Free };
        let call = *slot;
        self.used -= usize::from(!call.in_order);
        self.cancelled = call.next_cancelled;
        Some(call.serial)
    }

    /// Makes every call due at `Millis::NEVER`, and forgets their order. No cancelled call may be left when they are taken.
    pub fn abandon(&mut self) {
        (self.sweep, self.first_in_order, self.last_in_order) = (Some(0), 0, 0);
    }

    /// Frees a slot whose deadline is `now` or earlier, and returns what it held.
    #[inline]
    pub fn take_due(&mut self, now: Millis) -> Option<Slot> {
        if self.sweep.is_none() {
            if self.used == 0 || now < self.earliest {
                return None;
            }
            (self.sweep, self.earliest) = (Some(0), Millis::NEVER);
        }
        let slots = self.slots.as_mut();
        let pause = (slots.len() / SWEEP_RATE) as u64;
        for (index, slot) in slots.iter_mut().enumerate().skip(self.sweep?) {
            if slot.state != State::Free && slot.deadline <= now {
                (self.sweep, self.used) = (Some(index + 1), self.used - 1);
                return Some(core::mem::take(slot));
            } else if slot.state != State::Free {
                self.earliest = self.earliest.min(slot.deadline);
            }
        }
        (self.sweep, self.earliest) = (None, self.earliest.max(Millis(now.0.saturating_add(pause))));
        None
    }
}

#[cfg(all(test, feature = "alloc"))]
#[test]
fn a_table_shrinks_only_once_its_calls_have_ended() {
    let mut table = Pending::new(alloc::vec::Vec::new());
    for id in 1..=10_000 {
        let serial = table.reserve(u32::MAX).unwrap();
        table.insert(serial, id, Expect::default(), false, Millis::NEVER);
    }
    for id in 1..=10_000 {
        table.shrink();
        assert!(table.get(id).is_some());
        table.answered(id);
    }
    table.shrink();
    assert_eq!((table.slots.capacity(), table.reserve(u32::MAX)), (KEPT_SLOTS, Ok(10_001)));
}
