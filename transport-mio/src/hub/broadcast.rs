//! Broadcasts. Each is encoded once for a listener, and a turn's broadcasts reach each peer as one piece.

use super::Hub;
use super::output::push;
use crate::peers::{HIGH_WATER, Slot};
use framewire::{Result, ToFrame};
use std::mem;
use std::ops::Range;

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
        let (before, more) = (door.backlog.len(), !others.is_empty());
        push(&mut self.pool, &mut door.backlog, &door.settings, frame)?;
        door.backlog_frames += 1;
        let is_long = door.backlog.len() >= HIGH_WATER;
        self.broadcasting = true;
        if more && let Err(error) = self.broadcast(doors.start + 1..doors.end, frame) {
            self.doors[doors.start].backlog.truncate(before);
            self.doors[doors.start].backlog_frames -= 1;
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

    fn deliver(&mut self, write: bool) {
        self.broadcasting = false;
        for door in self.all_doors() {
            let (mut backlog, frames) =
                (mem::take(&mut self.doors[door].backlog), mem::take(&mut self.doors[door].backlog_frames));
            for index in self.peers.indexes().take_while(|_| frames > 0) {
                let is_member = |slot: &Slot| slot.takes_frames() && slot.settings.listener == Some(door);
                let Some((peer, _)) = self.peers.at(index).filter(|(_, slot)| is_member(slot)) else { continue };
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
            self.pool.release(&mut backlog);
        }
    }
}
