//! The reader behind derived protobuf code.
//!
//! Each operation has a fast path for the usual case, and otherwise falls back on [`Reader`], which small targets use
//! alone. None returns an error: the first is noted, and the position jumps past every end, so that all loops stop.
//! Derived code therefore has no error paths, which keeps it small and quick to compile.

use super::raw;
use crate::error::{Error, Result};
use crate::fast::{self, WIDE};
use crate::reader::Reader;
use crate::varint::{self, MORE};
use crate::writer::MAX_SPAN;
use core::cell::Cell;

/// What [`Input::key`] gives at the end of a message. No real key has wire type 7.
pub(super) const END: u32 = u32::MAX;

/// The position after an error.
const FAILED: u32 = MAX_SPAN as u32 + 1;

/// The first error met.
type Fault = Cell<Option<Error>>;

/// A stretch of a frame that holds fields.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    /// All of the outermost message, so that a wide load may look past `end`.
    pub buf: &'a [u8],
    pub pos: u32,
    pub end: u32,
    /// The levels of nesting still allowed.
    pub depth: u8,
}

impl<'a> Span<'a> {
    /// All of a body.
    #[inline]
    pub fn new(buf: &'a [u8]) -> Result<Self> {
        match buf.len() {
            len @ ..=MAX_SPAN => Ok(Self { buf, pos: 0, end: len as u32, depth: crate::MAX_DEPTH }),
            len => Err(Error::TooLarge { len, max: MAX_SPAN }),
        }
    }

    /// Runs `read` from the position, and advances past what it took.
    #[cfg_attr(speed, inline(always))]
    pub fn read(&mut self, read: impl FnOnce(&mut Input<'a, '_>)) -> Result<()> {
        let fault = Fault::new(None);
        let mut input = Input { span: *self, key_at: 0, fault: &fault };
        read(&mut input);
        self.pos = input.span.pos;
        if input.is_sound() {
            return Ok(());
        }
        fast::unlikely();
        Err(fault.get().unwrap_or(overrun(self.pos, self.end)))
    }
}

/// A position in a protobuf message.
pub struct Input<'a, 'f> {
    pub(super) span: Span<'a>,
    /// Where the latest key began.
    pub(super) key_at: u32,
    fault: &'f Fault,
}

impl<'a> Input<'a, '_> {
    /// Reads all fields of a message. `sweep` offers a key to each field in number order, and returns the first key
    /// that none took. Senders keep to that order, so one sweep is usual, and each branch in it is predictable.
    #[cfg_attr(speed, inline(always))]
    pub fn fields(&mut self, known: &[u32], mut sweep: impl FnMut(&mut Self, u32) -> u32) {
        let mut key = self.key();
        while key != END {
            let before = self.span.pos;
            key = sweep(self, key);
            if key != END && self.span.pos == before {
                self.skip(key, known);
                key = self.key();
            }
        }
    }

    /// The next key, or [`END`].
    #[cfg_attr(speed, inline(always))]
    pub fn key(&mut self) -> u32 {
        let Span { buf, pos, end, .. } = self.span;
        if pos >= end {
            return END;
        }
        self.key_at = pos;
        if WIDE && let Some(&low) = buf.get(pos as usize) {
            if low < 0x80 {
                self.span.pos += 1;
                return low.into();
            }
            if let Some(&high @ ..0x80) = buf.get(pos as usize + 1) {
                self.span.pos += 2;
                return u32::from(low & 0x7f) | u32::from(high) << 7;
            }
        }
        self.carefully(END, raw::read_key)
    }

    /// Skips the value after `key`. A `known` field comes here only with the wrong wire type, which is an error.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn skip(&mut self, key: u32, known: &[u32]) {
        let depth = self.span.depth;
        self.carefully((), move |r| {
            if known.contains(&(key >> 3)) {
                return Err(raw::wrong_type(key));
            }
            *r = r.with_depth(depth);
            raw::read_value(r, key).map(drop)
        });
    }

    /// A varint that runs past the message's end is caught when the message closes.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn varint(&mut self) -> u64 {
        if WIDE && let Some((value, len)) = varint::gather(self.word()) {
            self.span.pos += len;
            return value;
        }
        self.carefully(0, Reader::varint)
    }

    /// The next eight bytes. Those past the buffer's end say "more", so that no varint ends in them.
    #[inline(always)]
    fn word(&self) -> u64 {
        let (buf, at) = (self.span.buf, self.span.pos as usize);
        match (buf.get(at..at + 8).and_then(<[u8]>::first_chunk), buf.last_chunk()) {
            (Some(word), _) => u64::from_le_bytes(*word),
            (None, Some(last)) if at < buf.len() => !(!u64::from_le_bytes(*last) >> (8 * (at + 8 - buf.len()))),
            _ => MORE,
        }
    }

    #[cfg_attr(speed, inline(always))]
    pub(super) fn array<const N: usize>(&mut self) -> [u8; N] {
        let at = self.span.pos as usize;
        if WIDE && let Some(bytes) = self.span.buf.get(at..at + N).and_then(<[u8]>::first_chunk) {
            self.span.pos += N as u32;
            return *bytes;
        }
        self.carefully([0; N], Reader::array)
    }

    /// Takes a delimited value, and returns where it starts. It ends at the new position.
    #[cfg_attr(speed, inline(always))]
    fn delimited(&mut self) -> u32 {
        let Span { buf, pos, end, .. } = self.span;
        if WIDE
            && let Some(&len @ ..0x80) = buf.get(pos as usize)
            && pos + u32::from(len) < end
        {
            self.span.pos = pos + 1 + u32::from(len);
            return pos + 1;
        }
        let len = self.carefully(0, |r| Ok(raw::read_bytes(r)?.len() as u32));
        self.span.pos - len
    }

    #[cfg_attr(speed, inline(always))]
    pub(super) fn bytes(&mut self) -> &'a [u8] {
        let start = self.delimited();
        self.span.buf.get(start as usize..self.span.pos as usize).unwrap_or_default()
    }

    /// Takes a delimited value as a span of its own: a packed list, or with `levels` 1 a message.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn sub_span(&mut self, levels: u8) -> Span<'a> {
        let pos = self.delimited();
        match self.span.depth.checked_sub(levels) {
            Some(depth) => Span { pos, end: self.span.pos, depth, ..self.span },
            None => {
                self.fail(Error::TooDeep);
                Span { end: FAILED, ..self.span }
            }
        }
    }

    /// Runs `read` over all of a [`sub_span`](Self::sub_span).
    #[cfg_attr(speed, inline(always))]
    pub(super) fn within(&mut self, levels: u8, read: impl FnOnce(&mut Self)) {
        let mut inner = Input { span: self.sub_span(levels), key_at: 0, fault: self.fault };
        read(&mut inner);
        if inner.span.pos != self.span.pos {
            self.fail(overrun(inner.span.pos, self.span.pos));
        }
    }

    /// Calls `each` with the varints from here to the end.
    ///
    /// Finding where all varints in 64 bytes end, before decoding any, lets them decode in parallel. The `Snapshot`
    /// benchmark earns this.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn varints(&mut self, mut each: impl FnMut(u64) -> Result<()>) {
        while self.span.pos < self.span.end {
            let Span { buf, pos, end, .. } = self.span;
            if WIDE && let Some(block) = buf.get(pos as usize..).and_then(<[u8]>::first_chunk::<72>) {
                let mut ends = 0;
                for (i, word) in block.as_chunks().0.iter().take(8).enumerate() {
                    // The product gathers the top bit of each byte in its own top byte.
                    ends |= ((!u64::from_le_bytes(*word) & MORE).wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * i);
                }
                ends &= u64::MAX >> 64_u32.saturating_sub(end - pos);
                let mut at = 0;
                while ends != 0
                    && let Some(word) = block[at % 64..].first_chunk()
                    && let Some((value, _)) = varint::gather(u64::from_le_bytes(*word))
                {
                    if let Err(error) = each(value) {
                        return self.fail(error);
                    }
                    at = ends.trailing_zeros() as usize + 1;
                    ends &= ends - 1;
                }
                self.span.pos += at as u32;
                if ends == 0 && at > 0 {
                    continue;
                }
            }
            let value = self.varint();
            if self.is_sound() {
                self.check(each(value));
            }
        }
    }

    /// Takes all bytes from here to the end.
    #[inline]
    pub(super) fn take_rest(&mut self) -> &'a [u8] {
        let Span { buf, pos, end, .. } = self.span;
        self.span.pos = pos.max(end);
        buf.get(pos as usize..end as usize).unwrap_or_default()
    }

    /// Whether everything so far was well-formed.
    #[inline(always)]
    pub(super) fn is_sound(&self) -> bool {
        self.span.pos <= self.span.end && self.span.pos != FAILED
    }

    /// Notes the error, if there is one.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    #[cfg_attr(speed, inline(always))]
    pub(super) fn fail(&mut self, error: Error) {
        note(self.fault, error);
        self.span.pos = FAILED;
    }

    /// Runs `read` on what is left of the message. It passes the parts by value, so that they can stay in registers.
    #[cfg_attr(speed, inline(always))]
    fn carefully<T>(&mut self, failed: T, read: impl FnOnce(&mut Reader<'a>) -> Result<T>) -> T {
        #[cfg_attr(speed, cold, inline(never))]
        fn run<'a, T>(
            buf: &'a [u8],
            (pos, end): (u32, u32),
            fault: &Fault,
            failed: T,
            read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
        ) -> (T, u32) {
            let Some(rest) = buf.get(pos as usize..end as usize) else {
                return (failed, note(fault, overrun(pos, end)));
            };
            let mut r = Reader::new(rest);
            match read(&mut r) {
                Ok(value) => (value, end - r.rest().len() as u32),
                Err(error) => (failed, note(fault, error)),
            }
        }
        let (value, pos) = run(self.span.buf, (self.span.pos, self.span.end), self.fault, failed, read);
        self.span.pos = pos;
        value
    }
}

/// Keeps `error` if it is the first, and returns the position to go on from.
#[cold]
#[inline(never)]
fn note(fault: &Fault, error: Error) -> u32 {
    if fault.get().is_none() {
        fault.set(Some(error));
    }
    FAILED
}

/// The error of a message whose last value ends at `pos`, after its own `end`: it needs that many more bytes.
#[inline]
fn overrun(pos: u32, end: u32) -> Error {
    Error::Short { needed: pos.wrapping_sub(end) as usize, available: 0 }
}
