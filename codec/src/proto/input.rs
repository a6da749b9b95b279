//! The reader behind derived protobuf code.
//!
//! Each operation has a fast path for the usual case, and otherwise falls back on plain code, which small targets use
//! alone. None returns an error: the first is noted, and the position jumps past every end, so that all loops stop.
//! Derived code therefore has no error paths, which keeps it small and quick to compile.

use super::raw::{DELIMITED, FIXED32, FIXED64, GROUP, GROUP_END, Raw, VARINT};
use crate::error::{Error, Result, saturate};
use crate::fast::{self, WIDE};
use crate::reader::Reader;
use crate::varint::{self, MORE};
use crate::writer::MAX_SPAN;
use core::cell::Cell;

/// What [`Input::key`] gives at the end of a message. No real key has wire type 7.
pub(super) const END: u32 = u32::MAX;

/// What [`Input::key_after`] gives for a key of several bytes, which it leaves unread.
const LONG: u32 = END - 8;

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
            key = self.whole(key);
            key = self.after_sweep(key, before, known);
        }
    }

    /// Skips the field of `key` if the sweep from `before` took nothing, and returns the key to go on with. A `known`
    /// field is left over only with the wrong wire type, which is an error.
    #[cfg_attr(speed, inline(always))]
    fn after_sweep(&mut self, key: u32, before: u32, known: &[u32]) -> u32 {
        if key == END || self.span.pos != before {
            return key;
        }
        self.aside(|input| if known.contains(&(key >> 3)) { input.wrong_type(key) } else { input.skip(key) });
        self.key()
    }

    /// The next key after field `number`. Fields below 16 have keys of one byte, so among them a longer one is only
    /// noted, and [`whole`](Self::whole) reads it later. That keeps the code of each field short.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn key_after(&mut self, number: u32) -> u32 {
        let Span { buf, pos, end, .. } = self.span;
        if !WIDE || number >= 16 {
            return self.key();
        }
        if pos >= end {
            return END;
        }
        let Some(&key @ ..0x80) = buf.get(pos as usize) else { return LONG };
        (self.key_at, self.span.pos) = (pos, pos + 1);
        key.into()
    }

    /// The key that [`key_after`](Self::key_after) found, even if it is long.
    #[inline(always)]
    pub fn whole(&mut self, key: u32) -> u32 {
        if WIDE && key == LONG { self.key() } else { key }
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
        self.aside(|input| {
            match u32::try_from(input.any_varint()) {
                Ok(key) if key & 7 > FIXED32 => input.wrong_type(key),
                Ok(key) if input.is_sound() => return key,
                _ => input.fail(Error::Varint),
            }
            END
        })
    }

    /// Reads the value after `key`, whatever its type.
    #[inline(always)]
    pub(super) fn value(&mut self, key: u32) -> Raw<'a> {
        match key & 7 {
            _ if key >> 3 == 0 => {}
            VARINT => return Raw::Varint(self.varint()),
            DELIMITED => return Raw::Bytes(self.bytes()),
            FIXED32 => return Raw::Fixed32(u32::from_le_bytes(self.array())),
            FIXED64 => return Raw::Fixed64(u64::from_le_bytes(self.array())),
            GROUP => {
                let start = self.span.pos as usize;
                let end = self.aside(|input| input.group(key)) as usize;
                return Raw::Group(self.span.buf.get(start..end).unwrap_or_default());
            }
            _ => {}
        }
        self.wrong_type(key);
        Raw::Varint(0)
    }

    /// Steps over the value after `key`.
    #[inline(never)]
    fn skip(&mut self, key: u32) {
        self.value(key);
    }

    /// As [`skip`](Self::skip), from a hot path.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn pass(&mut self, key: u32) {
        self.aside(|input| input.skip(key));
    }

    /// Steps over the group that `key` opened, and returns where its fields end.
    fn group(&mut self, key: u32) -> u32 {
        let depth = self.span.depth;
        match depth.checked_sub(1) {
            Some(less) => self.span.depth = less,
            None => self.fail(Error::TooDeep),
        }
        loop {
            match self.key() {
                END => break self.fail(Error::Short { needed: 1, available: 0 }),
                end if end == key - GROUP + GROUP_END => break,
                inner => self.skip(inner),
            }
        }
        self.span.depth = depth;
        self.key_at
    }

    /// A varint that runs past the message's end is caught when the message closes.
    #[cfg_attr(speed, inline(always))]
    pub(super) fn varint(&mut self) -> u64 {
        if WIDE && let Some((value, len)) = varint::gather(self.word()) {
            self.span.pos += len;
            return value;
        }
        self.aside(Input::any_varint)
    }

    fn any_varint(&mut self) -> u64 {
        let mut r = Reader::new(self.rest());
        match r.varint() {
            Ok(value) => {
                self.span.pos = self.span.end - r.rest().len() as u32;
                value
            }
            Err(error) => {
                self.fail(error);
                0
            }
        }
    }

    /// Steps over `len` bytes, and returns where they start. They end at the new position.
    fn take(&mut self, len: usize) -> u32 {
        let Span { pos, end, .. } = self.span;
        let available = end.saturating_sub(pos) as usize;
        if len > available {
            self.fail(Error::Short { needed: len, available });
            return FAILED;
        }
        self.span.pos += len as u32;
        pos
    }

    /// The bytes from here to the end.
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.span.buf.get(self.span.pos as usize..self.span.end as usize).unwrap_or_default()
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
        self.aside(|input| {
            let start = input.take(N) as usize;
            *input.span.buf.get(start..).and_then(<[u8]>::first_chunk).unwrap_or(&[0; N])
        })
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
        self.aside(|input| {
            let len = input.any_varint();
            input.take(saturate(len))
        })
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
        if !WIDE {
            self.span.pos = inner.span.pos;
        } else if inner.span.pos != self.span.pos {
            self.fail(overrun(inner.span.pos, self.span.pos));
        }
    }

    /// Calls `read` until it has taken all bytes.
    #[inline(always)]
    pub(super) fn until_end(&mut self, mut read: impl FnMut(&mut Self)) {
        while self.span.pos < self.span.end {
            read(self);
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
        let rest = self.rest();
        self.span.pos = self.span.pos.max(self.span.end);
        rest
    }

    /// Whether everything so far was well-formed. Only the fast paths can run past the end.
    #[inline(always)]
    pub(super) fn is_sound(&self) -> bool {
        (!WIDE || self.span.pos <= self.span.end) && self.span.pos != FAILED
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

    #[cfg_attr(speed, inline(always))]
    fn wrong_type(&mut self, key: u32) {
        self.fail(Error::WireType { field: key >> 3, found: key as u8 & 7 });
    }

    /// Calls `read`, which takes a list's items and returns the next key, out of line. It gets a copy of this input,
    /// which can therefore stay in registers.
    #[inline(always)]
    pub(super) fn list(&mut self, read: impl FnOnce(&mut Self) -> u32) -> u32 {
        if !WIDE {
            return read(self);
        }
        let mut copy = Input { ..*self };
        let key;
        (key, self.span.pos, self.key_at) =
            fast::outline_if(true, move || (read(&mut copy), copy.span.pos, copy.key_at));
        key
    }

    /// Runs `read` off the hot path. It passes the parts by value, so that they can stay in registers.
    #[inline(always)]
    fn aside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        #[cfg_attr(speed, cold, inline(never))]
        fn run<'a, 'f, T>(
            buf: &'a [u8],
            (pos, end): (u32, u32),
            depth: u8,
            fault: &'f Fault,
            read: impl FnOnce(&mut Input<'a, 'f>) -> T,
        ) -> (T, u32) {
            let mut input = Input { span: Span { buf, pos, end, depth }, key_at: 0, fault };
            if pos > end {
                input.fail(overrun(pos, end));
            }
            (read(&mut input), input.span.pos)
        }
        if !WIDE {
            return read(self);
        }
        let Span { buf, pos, end, depth } = self.span;
        let (value, pos) = run(buf, (pos, end), depth, self.fault, read);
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
