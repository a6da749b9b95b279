//! One queue for all deadlines, and the user's timers.

use crate::event::{Peer, Timer};
use framewire::Millis;
use slab::Slab;
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::time::Duration;

/// What a deadline is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Due {
    Peer(Peer),
    Timer(Timer),
    /// Another try at accepting on the listener with this index.
    Accept(usize),
    Trim,
}

#[derive(PartialEq, Eq)]
struct Entry {
    at: Millis,
    serial: u64,
    due: Due,
}

/// The greatest is the earliest, and of those the first added. As one number, that compares without a branch.
impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |entry: &Self| u128::from(entry.at.0) << 64 | u128::from(entry.serial);
        rank(other).cmp(&rank(self))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct UserTimer {
    serial: u64,
    peer: Peer,
    /// Finer than the queue's milliseconds, so that a period such as 1/60 s does not drift.
    next: Duration,
    period: Option<Duration>,
}

/// Entries are never removed early. One that has gone stale is dropped when it is due, or by [`prune`](Self::prune).
#[derive(Default)]
pub struct Schedule {
    queue: BinaryHeap<Entry>,
    /// The entries that the last pruning left.
    kept: usize,
    timers: Slab<UserTimer>,
    /// The latest serial of an entry. A timer has that of its first.
    serial: u64,
}

impl Schedule {
    pub fn add(&mut self, at: Millis, due: Due) {
        self.serial += 1;
        self.queue.push(Entry { at, serial: self.serial, due });
    }

    pub fn next(&self) -> Option<Millis> {
        self.queue.peek().map(|entry| entry.at)
    }

    pub fn take_due(&mut self, now: Millis) -> Option<(Millis, Due)> {
        self.next().filter(|&at| at <= now)?;
        self.queue.pop().map(|entry| (entry.at, entry.due))
    }

    /// Drops stale entries once the queue has doubled. `armed` gives a peer's deadline, or `None` if it has gone.
    pub fn prune(&mut self, armed: impl Fn(Peer) -> Option<Millis>) {
        if self.queue.len() < 2 * self.kept + 1024 {
            return;
        }
        self.timers.retain(|_, timer| timer.peer == Peer::NONE || armed(timer.peer).is_some());
        self.queue.retain(|&Entry { at, due, .. }| match due {
            Due::Peer(peer) => armed(peer) == Some(at),
            Due::Timer(timer) => is_running(&self.timers, timer),
            Due::Accept(_) | Due::Trim => true,
        });
        self.timers.shrink_to_fit();
        self.kept = self.queue.len();
        self.queue.shrink_to(4 * self.kept + 2048);
    }

    pub fn start_timer(&mut self, peer: Peer, first: Duration, period: Option<Duration>) -> Timer {
        let serial = self.serial + 1;
        let timer = Timer { serial, index: self.timers.insert(UserTimer { serial, peer, next: first, period }) };
        self.add(Millis(0) + first, Due::Timer(timer));
        timer
    }

    pub fn cancel_timer(&mut self, timer: Timer) -> bool {
        is_running(&self.timers, timer) && self.timers.try_remove(timer.index).is_some()
    }

    /// The peer of a timer that is due, unless it was cancelled. A repeating one skips the ticks that it has missed.
    pub fn fire_timer(&mut self, timer: Timer, now: Duration) -> Option<Peer> {
        let state = self.timers.get_mut(timer.index).filter(|state| state.serial == timer.serial)?;
        let Some(period) = state.period else { return self.timers.try_remove(timer.index).map(|state| state.peer) };
        let late = now.saturating_sub(state.next).as_nanos() % period.as_nanos();
        state.next = now.saturating_add(period - Duration::from_nanos(late as u64));
        let (peer, next) = (state.peer, state.next);
        self.add(Millis(0) + next, Due::Timer(timer));
        Some(peer)
    }
}

fn is_running(timers: &Slab<UserTimer>, timer: Timer) -> bool {
    timers.get(timer.index).is_some_and(|state| state.serial == timer.serial)
}
