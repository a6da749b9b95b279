//! The simulated network and clock of one test's thread.

use fastrand::Rng;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

thread_local!(static WORLD: RefCell<World> = RefCell::new(World::new(0, Manner::Linux)));

pub fn world<R>(act: impl FnOnce(&mut World) -> R) -> R {
    WORLD.with_borrow_mut(act)
}

/// How readiness is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// An event for each change, which tells the whole state.
    Linux,
    /// One event for each direction, and no more until some operation would block.
    Windows,
}

pub struct World {
    pub rng: Rng,
    pub manner: Manner,
    pub now: Duration,
    pub wires: Vec<Wire>,
    pub doors: Vec<Door>,
    /// Whether calls come up short, are interrupted, and report readiness late or falsely.
    pub flaky: bool,
    pub out_of_descriptors: bool,
    /// Makes the next poll report nothing, as after a signal.
    pub interrupted: bool,
    /// The `window` of new wires.
    pub window: usize,
    /// Whether the latest poll found nothing, and so waited.
    pub slept: bool,
    pub polls: usize,
}

/// A listening socket.
#[derive(Default)]
pub struct Door {
    pub token: usize,
    pub queue: VecDeque<usize>,
    pub signalled: bool,
    pub closed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    Connecting,
    Refused,
    #[default]
    Up,
    Reset,
}

/// One TCP connection, between the loop and a far end that the test plays.
#[derive(Default)]
pub struct Wire {
    pub status: Status,
    /// What the far end has sent and the loop has not read, and whether the end of the stream follows it.
    pub inbound: VecDeque<u8>,
    pub far_shut: bool,
    /// All that the loop has written, how much of it the far end has read, and how much may be unread.
    pub written: Vec<u8>,
    pub taken: usize,
    pub window: usize,
    /// What the loop has done with its socket.
    pub token: Option<usize>,
    pub shut: bool,
    pub dropped: bool,
    /// Linux: whether an event is due, and whether a write has found no room.
    pub signalled: bool,
    pub starved: bool,
    /// Windows: whether reading and writing may be reported.
    pub armed: (bool, bool),
}

impl World {
    pub fn new(seed: u64, manner: Manner) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            manner,
            now: Duration::ZERO,
            wires: Vec::new(),
            doors: Vec::new(),
            flaky: false,
            out_of_descriptors: false,
            interrupted: false,
            window: 4096,
            slept: false,
            polls: 0,
        }
    }

    /// True once in `times`, while the system is flaky.
    pub fn glitch(&mut self, times: u32) -> bool {
        self.flaky && self.rng.u32(..times) == 0
    }

    pub fn add_wire(&mut self, status: Status) -> usize {
        self.wires.push(Wire { status, window: self.window, ..Wire::default() });
        self.wires.len() - 1
    }

    /// Connects a far end to the loop's listener.
    pub fn knock(&mut self, door: usize) -> usize {
        let wire = self.add_wire(Status::Up);
        self.doors[door].queue.push_back(wire);
        self.doors[door].signalled = true;
        wire
    }
}

impl Wire {
    pub fn send(&mut self, bytes: &[u8]) {
        self.inbound.extend(bytes);
        self.signalled = true;
    }

    pub fn shut_far_side(&mut self) {
        (self.far_shut, self.signalled) = (true, true);
    }

    pub fn set(&mut self, status: Status) {
        (self.status, self.signalled) = (status, true);
    }

    /// Reads up to `len` bytes at the far end.
    pub fn take(&mut self, len: usize) {
        self.taken += len.min(self.written.len() - self.taken);
        if self.starved && self.is_writable() {
            (self.starved, self.signalled) = (false, true);
        }
    }

    pub fn room(&self) -> usize {
        self.window - (self.written.len() - self.taken)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Refused | Status::Reset)
    }

    pub fn is_ending(&self) -> bool {
        self.far_shut || self.has_failed()
    }

    pub fn is_readable(&self) -> bool {
        !self.inbound.is_empty() || self.is_ending()
    }

    /// As in a real system, a little room is not yet reported.
    pub fn is_writable(&self) -> bool {
        self.has_failed() || (self.status == Status::Up && 2 * self.room() >= self.window)
    }
}
