//! Frames over fixed buffers.

use crate::error::{Error, Result};
use crate::frame::{Frame, ToFrame};
use crate::layout::{Head, Layout, LayoutError};
use crate::queue::Queue;
use crate::stream::Buffered;
use core::borrow::Borrow;

/// Storage for bytes: an array, a mutable slice, or a `Vec` of fixed length.
pub trait Bytes: AsRef<[u8]> + AsMut<[u8]> {}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Bytes for B {}

/// Frames in and out of two fixed buffers, which [`Buffered`] fills and drains. [`Link`](crate::Link) adds calls and
/// heartbeats.
///
/// Each buffer must hold the largest frame that passes through it.
///
/// ```
/// use framewire::{Buffered, Framed, Layout};
///
/// let mut echo = Framed::new(Layout::ET6, [0; 64], [0; 64]);
/// echo.feed(b"\x04\0\x07\0hi");
/// while let Some((frame, mut out)) = echo.next_frame()? {
///     out.send(&frame)?;
/// }
/// assert_eq!(echo.unsent(), b"\x04\0\x07\0hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Framed<R, W = R, L = Layout> {
    pub(crate) layout: L,
    pub(crate) input: Queue<R>,
    pub(crate) output: Queue<W>,
    pub(crate) resync: bool,
    ended: bool,
}

impl<R: Bytes, W: Bytes> Framed<R, W> {
    /// Frames of `layout`, received in `input` and sent from `output`.
    pub const fn new(layout: Layout, input: R, output: W) -> Self {
        Self::with_layout(layout, input, output)
    }
}

impl<R: Bytes, W: Bytes, L: Borrow<Layout>> Framed<R, W, L> {
    /// As [`new`](Self::new), with anything that lends a layout. A type of no size makes the layout a constant: it then
    /// takes no RAM, and only the code that it needs takes flash.
    ///
    /// ```
    /// use core::borrow::Borrow;
    /// use framewire::{Framed, Layout};
    ///
    /// struct Line;
    ///
    /// impl Borrow<Layout> for Line {
    ///     fn borrow(&self) -> &Layout { &Layout::QFRAMEWORK }
    /// }
    ///
    /// assert!(size_of_val(&Framed::with_layout(Line, [0; 64], [0; 64])) <= 128 + 20);
    /// ```
    pub const fn with_layout(layout: L, input: R, output: W) -> Self {
        Self { layout, input: Queue::new(input), output: Queue::new(output), resync: false, ended: false }
    }

    /// After a bad frame, scans for the next good one. This suits a serial line, which can lose or garble bytes.
    ///
    /// ```
    /// use framewire::{Buffered, Framed};
    ///
    /// let mut line = Framed::new("be const:u8=0xa5 len:u8".parse()?, [0; 64], [0; 64]).with_resync()?;
    /// line.feed(b"noise\xa5\x02hi");
    /// assert!(line.next_frame().is_err());
    /// assert!(line.next_frame()?.is_some_and(|(frame, _)| frame.body == b"hi"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The layout has neither a constant nor a checksum, so noise would pass for frames.
    pub fn with_resync(mut self) -> Result<Self, LayoutError> {
        self.resync = self.layout.borrow().recognisable;
        if self.resync { Ok(self) } else { Err(LayoutError("resync needs a layout with a constant or a checksum")) }
    }

    /// The next whole frame, with a way to answer it.
    ///
    /// # Errors
    /// Those of [`Layout::split`]; [`Error::Full`] for a frame larger than the input buffer; and once the stream has
    /// ended, [`Error::CutOff`] or [`Error::Closed`]. Each repeats until [`reset`](Self::reset), except that
    /// [`with_resync`](Self::with_resync) skips the bad bytes.
    #[inline]
    pub fn next_frame(&mut self) -> Result<Option<(Frame<'_>, Outbox<'_, W, L>)>> {
        let Some(head) = self.next_head()? else { return Ok(None) };
        Ok(Some((self.input.pop(&head), Outbox { layout: &self.layout, queue: &mut self.output })))
    }

    /// Queues a frame.
    ///
    /// # Errors
    /// As for [`Layout::encode`].
    #[inline]
    pub fn send(&mut self, frame: &impl ToFrame) -> Result<()> {
        Outbox { layout: &self.layout, queue: &mut self.output }.send(frame)
    }

    /// Empties both buffers, for a new stream.
    pub fn reset(&mut self) {
        self.input.consume(usize::MAX);
        self.output.consume(usize::MAX);
        self.ended = false;
    }

    /// The header of the next frame, if all of that frame is there.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn next_head(&mut self) -> Result<Option<Head>> {
        let result = self.head_at(0);
        // The layout is asked too, so that a constant one which rules the scan out does not pay for it.
        if result.is_err() && self.resync && self.layout.borrow().recognisable {
            self.skip_noise();
        }
        result
    }

    #[cfg_attr(speed, inline(always))]
    fn head_at(&self, offset: usize) -> Result<Option<Head>> {
        let (bytes, available) = (self.input.filled().get(offset..).unwrap_or_default(), self.input.capacity());
        let needed = match Layout::peek_with(&self.layout, bytes)? {
            Some(head) if head.frame_len <= bytes.len() => return Ok(Some(head)),
            Some(head) => head.frame_len,
            None => bytes.len() + 1,
        };
        match bytes.len() {
            _ if needed > available => Err(Error::Full { needed, available }),
            _ if !self.ended => Ok(None),
            0 => Err(Error::Closed),
            received => Err(Error::CutOff { received }),
        }
    }

    /// Drops bytes up to the next place where a frame may start.
    #[cold]
    fn skip_noise(&mut self) {
        let noise = (1..self.input.len()).find(|&offset| self.head_at(offset).is_ok());
        self.input.consume(noise.unwrap_or(usize::MAX));
    }
}

impl<R: Bytes, W: Bytes, L> Buffered for Framed<R, W, L> {
    #[inline]
    fn space(&mut self) -> &mut [u8] {
        self.input.compact();
        self.input.spare()
    }

    #[inline]
    fn received(&mut self, len: usize) {
        self.input.commit(len);
    }

    fn ended(&mut self) {
        self.ended = true;
    }

    #[inline]
    fn unsent(&self) -> &[u8] {
        self.output.filled()
    }

    #[inline]
    fn sent(&mut self, len: usize) {
        self.output.consume(len);
    }
}

/// Sends on a [`Framed`] while one of its frames is borrowed.
#[derive(Debug)]
pub struct Outbox<'a, W, L = Layout> {
    pub(crate) layout: &'a L,
    pub(crate) queue: &'a mut Queue<W>,
}

impl<W: Bytes, L: Borrow<Layout>> Outbox<'_, W, L> {
    /// See [`Framed::send`].
    ///
    /// # Errors
    /// As for [`Layout::encode`].
    #[inline]
    pub fn send(&mut self, frame: &impl ToFrame) -> Result<()> {
        self.send_as(None, frame)
    }

    #[inline]
    pub(crate) fn send_as(&mut self, role: Option<&str>, frame: &impl ToFrame) -> Result<()> {
        loop {
            match self.queue.push(self.layout, role, frame) {
                Err(Error::Full { available, .. }) if available + self.queue.len() < self.queue.capacity() => {
                    self.queue.compact();
                }
                result => return result.map(drop),
            }
        }
    }
}
