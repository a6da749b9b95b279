//! Broadcasts. Each is encoded once for a listener, and a turn's broadcasts reach each peer as one piece.

use super::Hub;
use super::output::push;
use crate::event::Peer;
use crate::peers::{HIGH_WATER, Slot};
use crate::pool::Buffer;
use framewire::{Result, ToFrame};
use std::mem;
use std::ops::Range;

/// The broadcasts of one listener that its peers have not all been given.
#[derive(Default)]
pub struct Backlog {
    bytes: Buffer,
    frames: u64,
    /// While the bytes are out for delivery: their number, and the index of the first peer that still lacks them.
    under_way: Option<(usize, usize)>,
}

impl Hub {
    pub fn all_doors(&self) -> Range<usize> {
        0..self.doors.len()
    }

    /// Queues a frame for the peers of the listeners in `doors`, or after an error for none.
    #[inline]
    pub fn broadcast(&mut self, doors: Range<usize>, frame: &impl ToFrame) -> Result<()> {
        let Some((door, others)) = self.doors.get_mut(doors.clone()).and_then(<[_]>::split_first_mut) else {
            return Ok(());
        };
        let (before, more) = (door.backlog.bytes.len(), !others.is_empty());
        self.broadcasting = true;
        push(&mut self.pool, &mut door.backlog.bytes, &door.settings, frame)?;
        door.backlog.frames += 1;
        let is_long = door.backlog.bytes.len() >= HIGH_WATER;
        if more && let Err(error) = self.broadcast(doors.start + 1..doors.end, frame) {
            let backlog = &mut self.doors[doors.start].backlog;
            backlog.bytes.truncate(before);
            backlog.frames -= 1;
            return Err(error);
        }
        if is_long {
            self.spread_and_write();
        }
        Ok(())
    }

    /// Moves broadcasts into their peers' queues. Anything that must come after them calls this first.
    #[inline]
    pub fn spread(&mut self) {
        if self.broadcasting {
            self.deliver(false);
        }
    }

    /// As [`spread`](Self::spread), but writes straight to peers with empty queues, which then need no buffer.
    pub(super) fn spread_and_write(&mut self) {
        if self.broadcasting {
            self.deliver(true);
        }
    }

    /// The bytes that were broadcast to `peer` and are not yet in its queue.
    pub(super) fn undelivered(&self, peer: Peer) -> usize {
        match self.peers.get(peer).and_then(Slot::audience).map(|door| &self.doors[door].backlog) {
            Some(Backlog { under_way: Some((len, next)), .. }) if peer.index as usize >= *next => *len,
            Some(backlog) => backlog.bytes.len(),
            None => 0,
        }
    }

    fn deliver(&mut self, write: bool) {
        self.broadcasting = false;
        for door in self.all_doors() {
            let Backlog { bytes: mut backlog, frames, .. } = mem::take(&mut self.doors[door].backlog);
            for index in self.peers.indexes().take_while(|_| frames > 0) {
                let Some((peer, _)) = self.peers.at(index).filter(|(_, slot)| slot.audience() == Some(door)) else {
                    continue;
                };
                self.doors[door].backlog.under_way = Some((backlog.len(), index + 1));
                self.counters.frames_out += frames;
                self.charge(backlog.len());
                let written = if write { self.write_through(peer, backlog.filled()) } else { 0 };
                let rest = &backlog.filled()[written..];
                let staged = !rest.is_empty() && self.stage(peer).is_some();
                let Some(slot) = self.peers.get_mut(peer) else { continue };
                if staged {
                    self.pool.append(&mut slot.output, rest);
                    if slot.is_backed_up() {
                        self.relieve(peer, rest.len());
                    }
                    self.limit_memory();
                } else if !rest.is_empty() {
                    self.peers.busy(peer).into_iter().for_each(|busy| busy.unsent += rest.len());
                } else if let Some(session) = slot.session() {
                    session.sent(self.now);
                }
            }
            self.doors[door].backlog.under_way = None;
            self.pool.release(&mut backlog);
        }
    }
}
