//! Bounds-checked writing into a slice.

use crate::error::{Error, Result};
use crate::fast::{self, WIDE};
use crate::varint;
use core::cell::Cell;

/// The most bytes that one writer or one protobuf input spans: protobuf's own limit.
pub(crate) const MAX_SPAN: usize = i32::MAX as usize;

/// Writes values into a slice, in one pass.
///
/// Writing never fails for want of room. Past the end of the slice a writer only counts, and [`finish`](Self::finish)
/// reports how much room it needed. So a writer over an empty slice measures.
///
/// All of the slice is scratch space: bytes after those reported as written may change. A [`Buffer`](crate::Buffer)
/// gives the stricter promise.
///
/// ```
/// let mut buf = [0; 16];
/// let mut w = framewire::Writer::new(&mut buf);
/// w.varint(300);
/// w.bytes(b"hi");
/// let len = w.finish()?;
/// assert_eq!(&buf[..len], b"\xac\x02hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "only `finish` tells whether everything fitted"]
pub struct Writer<'a> {
    buf: &'a mut [u8],
    /// 32 bits wide so that a bounds check needs no overflow check.
    pos: u32,
    /// The innermost varint length that waits for its value.
    open: Option<&'a Open<'a>>,
}

/// The place of a varint length whose value is still being written. An outer one is never narrower than an inner one.
#[derive(Debug)]
struct Open<'a> {
    at: Cell<u32>,
    width: Cell<u32>,
    outer: Option<&'a Open<'a>>,
}

impl<'a> Writer<'a> {
    /// A writer at the start of `buf`, of which it uses at most 2 GiB.
    #[inline]
    pub fn new(buf: &'a mut [u8]) -> Self {
        let len = buf.len().min(MAX_SPAN);
        Self { buf: buf.get_mut(..len).unwrap_or_default(), pos: 0, open: None }
    }

    /// The number of bytes written.
    ///
    /// # Errors
    /// [`Error::Full`], with the room that would have been enough.
    #[inline]
    pub fn finish(self) -> Result<usize> {
        if self.position() > self.buf.len() {
            return Err(Error::Full { needed: self.position(), available: self.buf.len() });
        }
        Ok(self.position())
    }

    /// Writes `bytes` as they are.
    #[cfg_attr(speed, inline(always))]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if let Some(room) = self.claim(bytes.len()) {
            fast::copy(room, bytes);
        }
    }

    /// Writes a base-128 varint, low group first.
    #[cfg_attr(speed, inline(always))]
    pub fn varint(&mut self, value: u64) {
        self.keyed_varint(0, value);
    }

    /// The bytes written or counted so far.
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.pos as usize
    }

    /// Advances by `len` bytes and lends them, if they are within the slice.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn claim(&mut self, len: usize) -> Option<&mut [u8]> {
        let at = self.position();
        let end = at.wrapping_add(len);
        let room = self.buf.get_mut(at..end);
        if room.is_some() {
            self.pos = end as u32;
        } else {
            fast::unlikely();
            self.pos = self.pos.saturating_add(u32::try_from(len).unwrap_or(u32::MAX));
        }
        room
    }

    /// Writes a fixed-size head and then a string's bytes by `copy`, with one bounds check.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn headed(&mut self, head: &[u8], text: &[u8], copy: impl FnOnce(&mut [u8], &[u8])) {
        if let Some((first, rest)) =
            self.claim(head.len() + text.len()).and_then(|r| r.split_at_mut_checked(head.len()))
        {
            fast::copy(first, head);
            copy(rest, text);
        }
    }

    /// What was written from `at` on, unless the slice has overflowed.
    #[inline]
    pub(crate) fn since(&mut self, at: usize) -> Option<&mut [u8]> {
        self.buf.get_mut(at..self.pos as usize)
    }

    /// Lends `len` bytes at `at`, to fill in what was not known when they were claimed.
    #[inline]
    pub(crate) fn patch(&mut self, at: usize, len: usize) -> Option<&mut [u8]> {
        self.buf.get_mut(at..at.wrapping_add(len))
    }

    /// Replaces the `old` bytes at `at` with `new`, and moves what follows.
    pub(crate) fn splice(&mut self, at: usize, old: usize, new: &[u8]) {
        self.resize(at, old, new.len());
        if let Some(room) = self.patch(at, new.len()) {
            fast::copy(room, new);
        }
    }

    /// Gives the `old` bytes at `at` a `new` length, and moves what follows.
    pub(crate) fn resize(&mut self, at: usize, old: usize, new: usize) {
        let end = self.position();
        fast::shift(self.buf, at + old, end, at + new);
        self.pos = self.pos.saturating_add(new as u32) - old as u32;
    }

    /// Forgets what was written from `at` on.
    #[inline]
    pub(crate) fn rewind(&mut self, at: usize) {
        self.pos = at as u32;
    }

    /// Runs `write` on a copy of this writer. A rare path that is not inlined would otherwise force the writer out of
    /// registers on the hot path too.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn aside<T>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> T) -> T {
        if !WIDE {
            return write(self);
        }
        let mut copy = Writer { buf: self.buf, pos: self.pos, open: self.open };
        let result = write(&mut copy);
        self.pos = copy.pos;
        result
    }

    /// Writes a protobuf key, unless it is 0, and a varint.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn keyed_varint(&mut self, key: u32, value: u64) {
        if !WIDE {
            self.bytewise_varint(key, value);
        } else if value < 1 << 56 {
            let (word, len) = varint::spread(value);
            self.keyed_word(key, word, len);
        } else {
            self.pos = varint_at(self.buf, self.pos, key, value);
        }
    }

    /// Writes a protobuf key, unless it is 0, and the low `len` bytes of `word`. Where there is room it stores whole
    /// words and advances by less, so nothing branches on a length.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn keyed_word(&mut self, key: u32, word: u64, len: usize) {
        if !WIDE {
            return self.bytewise_word(key, word, len);
        }
        let (key_word, key_len) = key_bytes(key);
        let at = self.position();
        if let Some(room) = self.buf.get_mut(at..at.wrapping_add(16)) {
            room[..8].copy_from_slice(&key_word.to_le_bytes());
            room[key_len..key_len + 8].copy_from_slice(&word.to_le_bytes());
            self.pos = (at + key_len + len) as u32;
            return;
        }
        if at < self.buf.len() {
            word_at(self.buf, self.pos, key, word, len);
        }
        self.pos = self.pos.saturating_add((key_len + len) as u32);
    }

    /// Writes a protobuf key, a varint length and `bytes`.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn keyed_bytes(&mut self, key: u32, bytes: &[u8]) {
        if WIDE && bytes.len() < 0x80 {
            let (key_word, key_len) = key_bytes(key);
            let head = key_word | (bytes.len() as u64) << (8 * key_len);
            return self.headed(&head.to_le_bytes()[..=key_len], bytes, fast::copy_short);
        }
        self.aside(|w| w.long_bytes(key, bytes));
    }

    #[inline(never)]
    fn long_bytes(&mut self, key: u32, bytes: &[u8]) {
        self.keyed_varint(key, bytes.len() as u64);
        self.foresee(bytes.len());
        self.bytes(bytes);
    }

    /// Writes a protobuf key, a varint length and whatever `write` writes, with no sizing pass: the length gets one
    /// byte, and more when the value turns out to need them.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn delimited(&mut self, key: u32, write: impl FnOnce(&mut Writer<'_>) -> Result<()>) -> Result<()> {
        if !WIDE {
            self.keyed_varint(key, 0);
            let start = self.position();
            write(self)?;
            self.close_alone(start);
            return Ok(());
        }
        self.keyed_word(key, 0, 1);
        let open = Open { at: Cell::new(self.pos - 1), width: Cell::new(1), outer: self.open };
        let mut inner = Writer { buf: self.buf, pos: self.pos, open: Some(&open) };
        write(&mut inner)?;
        let end = inner.pos;
        // Widening has moved the length only if the value is long, and then this overestimates.
        let (at, len) = (self.position() - 1, end - self.pos);
        if len >= 0x80 {
            self.pos = close(self.buf, end, &open);
            return Ok(());
        }
        if let Some(byte) = self.buf.get_mut(at) {
            *byte = len as u8;
        }
        self.pos = end;
        Ok(())
    }

    /// Fills in the length before `start`, without regard to those around it. That moves a long value once for each
    /// level, and takes a quarter of the flash.
    fn close_alone(&mut self, start: usize) {
        let (mut at, mut len) = (start - 1, self.position() - start);
        while len >= 0x80 {
            let mut byte = len as u8 | 0x80;
            for place in self.since(at).unwrap_or_default() {
                core::mem::swap(place, &mut byte);
            }
            self.put(byte);
            (at, len) = (at + 1, len >> 7);
        }
        if let Some(place) = self.buf.get_mut(at) {
            *place = len as u8;
        }
    }

    fn put(&mut self, byte: u8) {
        if let Some(place) = self.buf.get_mut(self.pos as usize) {
            *place = byte;
        }
        self.pos = self.pos.saturating_add(1);
    }

    fn bytewise_varint(&mut self, key: u32, mut value: u64) {
        if key != 0 {
            self.bytewise_varint(0, key.into());
        }
        while value >= 0x80 {
            self.put(value as u8 | 0x80);
            value >>= 7;
        }
        self.put(value as u8);
    }

    fn bytewise_word(&mut self, key: u32, mut word: u64, len: usize) {
        if key != 0 {
            self.bytewise_varint(0, key.into());
        }
        for _ in 0..len {
            self.put(word as u8);
            word >>= 8;
        }
    }

    /// Says that at least `len` more bytes follow, so that open lengths widen now, with little to move.
    #[inline]
    pub(crate) fn foresee(&mut self, len: usize) {
        if WIDE
            && len >= 0x80
            && let Some(open) = self.open
        {
            self.pos = widen(self.buf, self.pos, open, len);
        }
    }
}

/// The bytes of a key, lowest first, and their number. Keys are constants, so this folds away.
#[cfg_attr(speed, inline(always))]
fn key_bytes(key: u32) -> (u64, usize) {
    if key == 0 { (0, 0) } else { varint::spread(key.into()) }
}

/// Returns the new position. It takes a writer's parts by value, so that they stay in registers.
#[inline(never)]
fn varint_at(buf: &mut [u8], pos: u32, key: u32, value: u64) -> u32 {
    let mut w = Writer { buf, pos, open: None };
    w.bytewise_varint(key, value);
    w.pos
}

#[cold]
#[inline(never)]
fn word_at(buf: &mut [u8], pos: u32, key: u32, word: u64, len: usize) {
    Writer { buf, pos, open: None }.bytewise_word(key, word, len);
}

/// Fills in a length whose value ends at `pos`, and returns the new end.
#[inline(never)]
fn close(buf: &mut [u8], pos: u32, open: &Open<'_>) -> u32 {
    let pos = widen(buf, pos, open, 0);
    varint_at(buf, open.at.get(), 0, pos.saturating_sub(open.start()).into());
    pos
}

/// Makes `open` wide enough for a value that ends `ahead` bytes after `pos`, and returns the new position.
///
/// The lengths around it need at least that width, so they widen in the same sweep. A byte therefore moves at most
/// once for each width, however deep it lies.
fn widen(buf: &mut [u8], pos: u32, open: &Open<'_>, ahead: usize) -> u32 {
    let width = varint::len(u64::from(pos.saturating_sub(open.start())) + ahead as u64) as u32;
    let narrow = || core::iter::successors(Some(open), |open| open.outer).take_while(|open| open.width.get() < width);
    let total: u32 = narrow().map(|open| width - open.width.get()).sum();
    let (mut end, mut by) = (pos, total);
    for open in narrow() {
        fast::shift(buf, open.start() as usize, end as usize, open.start().saturating_add(by) as usize);
        end = open.at.get();
        by -= width - open.width.replace(width);
        open.at.set(end.saturating_add(by));
    }
    pos.saturating_add(total)
}

impl Open<'_> {
    /// Where the value starts.
    fn start(&self) -> u32 {
        self.at.get().saturating_add(self.width.get())
    }
}
