//! Bytes that wait between a stream and the framing.

use crate::buffer::write_into;
use crate::error::Result;
use crate::fast;
use crate::frame::{Frame, ToFrame};
use crate::layout::{Head, Layout};
use crate::writer::MAX_SPAN;
use core::borrow::Borrow;

/// A byte queue over any storage `B`, of which it uses at most 2 GiB. Frames go in or come out whole.
#[derive(Debug, Default)]
pub struct Queue<B> {
    bytes: B,
    start: u32,
    end: u32,
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Queue<B> {
    /// An empty queue.
    pub const fn new(bytes: B) -> Self {
        Self { bytes, start: 0, end: 0 }
    }

    /// Gives the storage back.
    pub fn into_inner(self) -> B {
        self.bytes
    }

    /// The most bytes that it holds.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.as_ref().len().min(MAX_SPAN)
    }

    /// The number of bytes queued.
    #[inline]
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether no bytes are queued.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The bytes queued.
    #[inline]
    pub fn filled(&self) -> &[u8] {
        self.bytes.as_ref().get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The room after the queued bytes. [`compact`](Self::compact) adds the room before them.
    #[inline]
    pub fn spare(&mut self) -> &mut [u8] {
        let capacity = self.capacity();
        self.bytes.as_mut().get_mut(self.end as usize..capacity).unwrap_or_default()
    }

    /// Queues the first `len` bytes of [`spare`](Self::spare).
    #[inline]
    pub fn commit(&mut self, len: usize) {
        self.end += len.min(self.spare().len()) as u32;
    }

    /// Removes `len` bytes from the front.
    #[inline]
    pub fn consume(&mut self, len: usize) {
        self.start += len.min(self.len()) as u32;
        if self.is_empty() {
            (self.start, self.end) = (0, 0);
        }
    }

    /// Keeps only the first `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.end = self.start + len.min(self.len()) as u32;
    }

    /// Moves the queued bytes to the front of the storage.
    pub fn compact(&mut self) {
        fast::shift(self.bytes.as_mut(), self.start as usize, self.end as usize, 0);
        (self.start, self.end) = (0, self.end - self.start);
    }

    /// Queues as much of `bytes` as fits in the spare room, and returns how much that was.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) -> usize {
        let room = self.spare();
        let len = room.len().min(bytes.len());
        fast::copy(room.get_mut(..len).unwrap_or_default(), bytes.get(..len).unwrap_or_default());
        self.end += len as u32;
        len
    }

    /// Encodes a frame into the spare room, and returns its length.
    ///
    /// # Errors
    /// As for [`Layout::encode`]. The queue is then as it was.
    #[cfg_attr(speed, inline(always))]
    pub fn push(&mut self, layout: &impl Borrow<Layout>, role: Option<&str>, frame: &impl ToFrame) -> Result<usize> {
        let len = write_into(
            self.spare(),
            #[cfg_attr(speed, inline(always))]
            |w| Layout::write_with(layout, frame, role, w),
        )?;
        self.end += len as u32;
        Ok(len)
    }

    /// Removes the frame that `head` announces, which [`Layout::peek`] found at the front and which is all there.
    #[cfg_attr(speed, inline(always))]
    pub fn pop(&mut self, head: &Head) -> Frame<'_> {
        let start = self.start as usize;
        self.start += head.frame_len.min(self.len()) as u32;
        head.frame(self.bytes.as_ref().get(start..).unwrap_or_default())
    }
}
