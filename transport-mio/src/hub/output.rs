//! Queueing frames, and writing them.

use super::Hub;
use crate::event::{Peer, Reason};
use crate::peers::{Flag, HIGH_WATER, Phase, Settings};
use crate::pool::{Buffer, Pool};
use crate::sys::Stream;
use framewire::{Error, Result, ToFrame, Writer};
use std::io::{self, ErrorKind};

/// Keeps a queue with one more frame of any size within what a buffer spans.
const MAX_QUEUE_LIMIT: usize = 512 << 20;

/// Encodes a frame at the end of `buffer`, which grows as needed, and returns its length.
#[inline(always)]
pub(super) fn push(pool: &mut Pool, buffer: &mut Buffer, settings: &Settings, frame: &impl ToFrame) -> Result<usize> {
    loop {
        match buffer.push(&settings.config.layout, settings.config.role.as_deref(), frame) {
            Err(Error::Full { needed, .. }) if needed > buffer.spare().len() => pool.reserve(buffer, needed),
            result => return result,
        }
    }
}

/// Writes until `bytes` run out or the socket would block, and returns how many went.
fn write(stream: &Stream, bytes: &[u8]) -> (usize, io::Result<()>) {
    let mut written = 0;
    while written < bytes.len() {
        match stream.write(&bytes[written..]) {
            Ok(0) => return (written, Err(ErrorKind::WriteZero.into())),
            Ok(len) => written += len,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) => return (written, Err(error)),
        }
    }
    (written, Ok(()))
}

impl Hub {
    /// Queues a frame, or counts it as unsent if the peer takes none. All of it is inlined: a frame that is lent to a
    /// function must be copied out of its event through memory, which takes a tenth of `net/pipelined`.
    #[inline(always)]
    pub fn send(&mut self, peer: Peer, frame: &impl ToFrame) -> Result<()> {
        match self.enqueue(peer, frame) {
            Some(Ok(Some(len))) => self.relieve(peer, len),
            Some(result) => _ = result?,
            None => self.drop_frame(peer, frame)?,
        }
        Ok(())
    }

    /// Queues a frame if the peer takes frames. Gives its length if the queue now needs [`relieve`](Self::relieve).
    #[inline(always)]
    pub fn enqueue(&mut self, peer: Peer, frame: &impl ToFrame) -> Option<Result<Option<usize>>> {
        if self.broadcasting || !self.peers.get(peer)?.flags.has(Flag::Staged) {
            self.stage(peer)?;
        }
        let slot = self.peers.get_mut(peer)?;
        Some(push(&mut self.pool, &mut slot.output, &slot.settings, frame).map(|len| {
            self.counters.frames_out += 1;
            slot.is_backed_up().then_some(len)
        }))
    }

    /// Readies a peer's queue for frames, behind any broadcasts, if it takes frames.
    #[inline(never)]
    pub(super) fn stage(&mut self, peer: Peer) -> Option<()> {
        self.spread();
        let slot = self.peers.get_mut(peer).filter(|slot| slot.takes_frames())?;
        if !slot.flags.set(Flag::Staged, true) {
            self.staged.push(peer);
        }
        if slot.output.capacity() == 0 {
            // The size that it last needed is only a guess, and guesses must not use up the limit.
            let may_guess = self.pool.lent_bytes < self.limits.buffer_memory / 16;
            self.pool.reserve(&mut slot.output, if may_guess { 1 << slot.output_size } else { 1 });
        }
        Some(())
    }

    /// Measures a frame that will not be sent.
    #[inline(always)]
    fn drop_frame(&mut self, peer: Peer, frame: &impl ToFrame) -> Result<()> {
        let mut counter = Writer::new(&mut []);
        if let Some(Settings { config, .. }) = self.peers.get(peer).map(|slot| &*slot.settings) {
            config.layout.write(frame, config.role.as_deref(), &mut counter)?;
        }
        self.count_dropped(peer, counter.finish());
        Ok(())
    }

    #[cold]
    fn count_dropped(&mut self, peer: Peer, measured: Result<usize>) {
        if let (Err(Error::Full { needed, .. }), Some(busy)) = (measured, self.peers.busy(peer)) {
            busy.unsent = busy.unsent.saturating_add(needed);
        }
        log!(debug, "{peer}: dropped a frame, since it is not connected");
        self.counters.frames_dropped += 1;
    }

    /// Writes a long queue now, and closes its peer if it was at its limit before the latest `added` bytes.
    #[inline(never)]
    pub fn relieve(&mut self, peer: Peer, added: usize) {
        let is_over = |hub: &Self| {
            let slot = hub.peers.get(peer)?;
            Some(
                slot.output.len().saturating_sub(added) >= slot.config().queue_limit.clamp(HIGH_WATER, MAX_QUEUE_LIMIT),
            )
        };
        if is_over(self) == Some(true) {
            self.unblock(peer);
        } else {
            self.flush(peer);
        }
        if is_over(self) == Some(true) {
            self.end(peer, Reason::QueueFull);
        }
        self.note_backed_up(peer);
    }

    /// Follows up on a queue that has grown and stays unwritten.
    pub fn note_backed_up(&mut self, peer: Peer) {
        if let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.is_backed_up()) {
            slot.flags.set(Flag::OwesDrained, true);
            self.disturbed = true;
        }
        self.limit_memory();
    }

    /// Gives each peer with output one write.
    pub fn flush_all(&mut self) {
        if self.staged.is_empty() && !self.broadcasting {
            return;
        }
        self.read_clock();
        self.spread_and_write();
        let mut staged = std::mem::take(&mut self.staged);
        for peer in staged.drain(..) {
            if let Some(slot) = self.peers.get_mut(peer) {
                slot.flags.set(Flag::Staged, false);
                if let Some(session) = slot.session() {
                    session.sent(self.now);
                }
                self.flush(peer);
            }
        }
        self.staged = staged;
        self.limit_memory();
    }

    /// Tries a socket that would block before.
    pub(super) fn unblock(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let was_held = !slot.may_read();
        slot.flags.set(Flag::Blocked, false);
        self.flush(peer);
        if was_held && self.peers.get(peer).is_some_and(|slot| slot.may_read()) {
            self.read_again(peer);
        }
    }

    /// Writes what the socket takes of a peer's queue.
    pub(super) fn flush(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let can_write = matches!(slot.phase, Phase::Open | Phase::Closing) && !slot.flags.has(Flag::Blocked);
        let Some(stream) = slot.stream.as_ref().filter(|_| can_write) else { return };
        let queued = slot.output.len();
        let (written, result) = write(stream, slot.output.filled());
        slot.output.consume(written);
        if written == queued && !slot.flags.has(Flag::Staged) {
            slot.output_size = queued.min(HIGH_WATER).next_power_of_two().ilog2() as u8;
            self.pool.release(&mut slot.output);
        }
        self.wrote(peer, written, written == queued, result);
    }

    /// Writes `bytes` past a peer's empty queue, if its socket may take them, and returns how many went.
    pub(super) fn write_through(&mut self, peer: Peer, bytes: &[u8]) -> usize {
        let idle = self.peers.get(peer).filter(|slot| slot.output.is_empty() && !slot.flags.has(Flag::Blocked));
        let Some(stream) = idle.and_then(|slot| slot.stream.as_ref()) else { return 0 };
        let (written, result) = write(stream, bytes);
        self.wrote(peer, written, written == bytes.len(), result);
        written
    }

    /// Follows up on a write.
    fn wrote(&mut self, peer: Peer, written: usize, all: bool, result: io::Result<()>) {
        self.counters.bytes_out += written as u64;
        if let Err(error) = result {
            return self.write_failed(peer, error);
        }
        let Some(slot) = self.peers.get_mut(peer) else { return };
        slot.flags.set(Flag::Blocked, !all);
        let is_settled = all && slot.busy.is_none();
        if slot.flags.has(Flag::OwesDrained) {
            self.enlist(peer);
        }
        let Some(slot) = self.peers.get(peer).filter(|_| !is_settled) else { return };
        let (phase, timeout) = (slot.phase, slot.config().send_timeout);
        let renewed = (!all).then(|| self.after(timeout));
        if let Some(busy) = self.peers.busy(peer) {
            busy.send_by = if written == 0 && !all { busy.send_by.or(renewed) } else { renewed };
        }
        if all && phase == Phase::Closing {
            self.linger(peer);
        }
        self.settle(peer);
    }
}
