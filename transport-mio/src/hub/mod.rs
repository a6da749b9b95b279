//! Everything of the loop that a [`Sender`](crate::Sender) can reach: all but the buffer that lends frames.
//!
//! Each module adds the methods for one part of a peer's life. None calls the user: events are queued as notices.

mod accept;
mod broadcast;
mod calls;
mod close;
mod dial;
mod output;

use crate::config::Limits;
use crate::counters::Counters;
use crate::event::{Event, Peer, Reason};
use crate::peers::{Flag, Peers, Phase};
use crate::pool::Pool;
use crate::remote::Bell;
use crate::schedule::{Due, Schedule};
use crate::sys::{Readiness, System};
use framewire::{Millis, Ticket};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

/// A peer's token is its index. The bell has the last token, and listeners count down from it.
const BELL: usize = usize::MAX;

/// Pooled buffers that go unused for between one and two of these are freed.
const TRIM_PERIOD: Duration = Duration::from_secs(2);

pub struct Hub {
    pub system: System,
    pub limits: Limits,
    pub peers: Peers,
    pub pool: Pool,
    pub schedule: Schedule,
    pub counters: Counters,
    pub bell: Arc<Bell>,
    /// Events that wait to be taken.
    pub notices: VecDeque<(Peer, Event<'static>)>,
    /// Peers that wait for a turn, in which they are read and then get any `Drained`. In that order, refilling a queue
    /// cannot keep its peer from ever being read.
    pub line: VecDeque<Peer>,
    /// The work left in this poll.
    pub budget: usize,
    /// Set by whatever may end the present read turn, so that each frame need check nothing else.
    pub disturbed: bool,
    /// The clock when it was last read.
    pub time: Duration,
    pub now: Millis,
    /// Whether a peer has its read turn.
    pub in_turn: bool,
    /// Calls made in read turns since the clock was read. Reading it for each would cost a tenth of `rpc/pipelined`.
    unclocked: Vec<Ticket>,
    /// Peers with output to write.
    staged: Vec<Peer>,
    doors: Vec<accept::Door>,
    /// Whether some listener has broadcasts that its peers have not been given.
    broadcasting: bool,
    resolver: Option<dial::Resolver>,
    ready: Vec<(usize, Readiness)>,
    trim_armed: bool,
}

impl Hub {
    pub fn new(limits: Limits) -> io::Result<Self> {
        let system = System::new()?;
        Ok(Self {
            bell: Arc::new(Bell::new(system.waker(BELL)?)),
            system,
            limits,
            peers: Peers::default(),
            pool: Pool::default(),
            schedule: Schedule::default(),
            counters: Counters::default(),
            notices: VecDeque::new(),
            line: VecDeque::new(),
            budget: 0,
            disturbed: false,
            time: Duration::ZERO,
            now: Millis(0),
            in_turn: false,
            unclocked: Vec::new(),
            staged: Vec::new(),
            doors: Vec::new(),
            broadcasting: false,
            resolver: None,
            ready: Vec::new(),
            trim_armed: false,
        })
    }

    #[inline]
    pub fn read_clock(&mut self) {
        let before = mem::replace(&mut self.time, self.system.now());
        self.now = Millis(self.time.as_secs() * 1000 + u64::from(self.time.subsec_millis()));
        if !self.unclocked.is_empty() {
            self.clock_calls(Millis(0) + before);
        }
    }

    /// The first millisecond that is at least `span` after the clock was read.
    #[inline]
    pub fn after(&self, span: Duration) -> Millis {
        Millis(0) + self.time.saturating_add(span)
    }

    pub fn notify(&mut self, peer: Peer, event: Event<'static>) {
        self.notices.push_back((peer, event));
        self.disturbed = true;
    }

    /// Counts `bytes` against this poll's budget.
    pub fn charge(&mut self, bytes: usize) {
        self.budget = self.budget.saturating_sub(bytes / 1024);
    }

    /// Waits for sockets or the next deadline, and notes what is ready.
    pub fn wait(&mut self, timeout: Option<Duration>) -> io::Result<()> {
        self.tidy();
        let has_work = !(self.notices.is_empty() && self.line.is_empty());
        let until_due = match self.schedule.next() {
            _ if has_work => Some(Duration::ZERO),
            Some(at) if timeout != Some(Duration::ZERO) => {
                Some(Duration::from_millis(at.0).saturating_sub(self.system.now()))
            }
            _ => None,
        };
        let mut ready = mem::take(&mut self.ready);
        self.system.wait(timeout.into_iter().chain(until_due).min(), &mut ready)?;
        self.read_clock();
        for (token, readiness) in ready.drain(..) {
            match BELL - token {
                0 => self.answer_bell(),
                door if door <= self.doors.len() => self.accept(door - 1),
                _ => self.note_readiness(token, readiness),
            }
        }
        self.ready = ready;
        Ok(())
    }

    fn answer_bell(&mut self) {
        self.take_addresses();
        if self.bell.take_rung() {
            self.notify(Peer::NONE, Event::Woken);
        }
    }

    /// Readiness goes into the slot at once, so none is left over to reach a later peer.
    fn note_readiness(&mut self, index: usize, readiness: Readiness) {
        let Some((peer, _)) = self.peers.at(index).filter(|(_, slot)| slot.stream.is_some()) else { return };
        let Some(slot) = self.peers.get_mut(peer) else { return };
        for (flag, on) in [(Flag::Readable, readiness.readable), (Flag::Ending, readiness.ending)] {
            slot.flags.set(flag, on || slot.flags.has(flag));
        }
        if slot.phase == Phase::Connecting {
            self.check_connect(peer);
        } else if readiness.writable && slot.flags.has(Flag::Blocked) {
            self.unblock(peer);
        }
        self.enlist(peer);
    }

    /// Puts the peer in line, if a turn has anything to do.
    pub fn enlist(&mut self, peer: Peer) {
        if let Some(slot) = self.peers.get_mut(peer)
            && (slot.wants_read() || slot.is_due_drained())
            && !slot.flags.set(Flag::InLine, true)
        {
            self.line.push_back(peer);
        }
    }

    #[inline]
    pub fn offer_drained(&mut self, peer: Peer) {
        if let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.is_due_drained()) {
            slot.flags.set(Flag::OwesDrained, false);
            self.notify(peer, Event::Drained);
        }
    }

    /// Asks the socket itself before a peer is blamed for silence. After the process was held up, a poll may be
    /// interrupted, or have more to report than it has room for.
    fn finds_input(&mut self, peer: Peer) -> bool {
        let Some(slot) = self.peers.get_mut(peer) else { return false };
        let found = slot.stream.as_ref().is_some_and(|stream| stream.has_input());
        if found {
            slot.flags.set(Flag::Readable, true);
            self.enlist(peer);
        }
        found
    }

    /// Reads a peer again that was paused or held back. The time since does not count against its frame.
    pub fn read_again(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        if slot.busy.as_mut().is_some_and(|busy| busy.frame_by.take().is_some()) {
            slot.flags.set(Flag::Readable, true);
        }
        if let Some(session) = slot.session() {
            session.excuse_silence(self.now);
        }
        self.enlist(peer);
    }

    /// Schedules the peer's earliest deadline, and takes back state that it no longer needs.
    #[inline]
    pub fn settle(&mut self, peer: Peer) {
        if let Some(slot) = self.peers.get(peer)
            && slot.busy.is_some()
        {
            self.arm(peer, slot.deadline());
            self.peers.rest(peer);
        }
    }

    /// A deadline that moves later costs nothing: the earlier entry stays, and is renewed when it is due.
    #[inline]
    fn arm(&mut self, peer: Peer, at: Millis) {
        if let Some(slot) = self.peers.get_mut(peer)
            && at < slot.armed
        {
            slot.armed = at;
            self.schedule.add(at, Due::Peer(peer));
        }
    }

    /// Acts on the schedule's entry for `at`.
    pub fn expire(&mut self, at: Millis, due: Due) {
        match due {
            Due::Peer(peer) => self.expire_peer(peer, at),
            Due::Timer(timer) => match self.schedule.fire_timer(timer, self.time) {
                Some(peer)
                    if peer == Peer::NONE || self.peers.get(peer).is_some_and(|slot| slot.phase != Phase::Dead) =>
                {
                    self.notify(peer, Event::Timer(timer));
                }
                _ => _ = self.schedule.cancel_timer(timer),
            },
            Due::Accept(door) => self.retry_accept(door),
            Due::Trim => {
                self.pool.trim();
                self.notices.shrink_to(1024);
                self.trim_armed = false;
            }
        }
    }

    fn expire_peer(&mut self, peer: Peer, at: Millis) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.armed == at) else { return };
        slot.armed = Millis::NEVER;
        let (now, awaits_input) = (self.now, slot.awaits_input());
        let Some(busy) = &slot.busy else { return };
        let passed = |deadline: Option<Millis>| deadline.is_some_and(|at| at <= now);
        if passed(busy.phase_by) {
            match slot.phase {
                Phase::Waiting => self.dial(peer),
                Phase::Connecting if !slot.is_closing() => self.try_next_address(peer, io::ErrorKind::TimedOut.into()),
                // Only a link that could not be written is still open.
                Phase::Open => self.finish_close(peer),
                _ => self.end(peer, Reason::CloseTimeout),
            }
        } else if passed(busy.send_by) {
            // The system says "writable" only when much of its buffer is free, so a slow reader must be asked.
            self.unblock(peer);
            if self.peers.get(peer).and_then(|slot| slot.busy.as_ref()).is_some_and(|busy| passed(busy.send_by)) {
                self.end(peer, Reason::SendTimeout);
            }
        } else if passed(busy.frame_by) && awaits_input {
            if !self.finds_input(peer) {
                self.end(peer, Reason::FrameTimeout);
            }
        } else {
            self.run_session(peer);
        }
        self.settle(peer);
    }

    /// Closes the peers that hold the most, until buffers are within their limit.
    pub fn limit_memory(&mut self) {
        while self.pool.lent_bytes > self.limits.buffer_memory
            && let Some((peer, slot)) = self.peers.iter().max_by_key(|(_, slot)| slot.held_bytes())
            && slot.held_bytes() > 0
        {
            self.end(peer, Reason::OutOfMemory);
        }
    }

    fn tidy(&mut self) {
        self.schedule.prune(|peer| self.peers.get(peer).map(|slot| slot.armed));
        if self.pool.wants_trim() && !mem::replace(&mut self.trim_armed, true) {
            self.schedule.add(self.after(TRIM_PERIOD), Due::Trim);
        }
    }
}
