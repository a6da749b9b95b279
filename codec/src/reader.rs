//! Bounds-checked reading from a slice.

use crate::error::{Error, MAX_DEPTH, Result};
use crate::fast;

/// Reads values from the front of a body, borrowing where it can.
///
/// It knows bytes only. [`Plain::read`](crate::Plain::read) and [`tagged::read`](crate::tagged::read) give them types.
///
/// ```
/// let mut r = framewire::Reader::new(b"\x02hi");
/// let [len] = r.array()?;
/// assert_eq!(r.str(len.into())?, "hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a [u8],
    /// The levels of nesting still allowed.
    depth: u8,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: MAX_DEPTH }
    }

    /// The bytes not yet read.
    #[inline]
    pub const fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Takes `len` bytes.
    ///
    /// # Errors
    /// [`Error::Short`] if fewer are left.
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        let Some((bytes, rest)) = self.rest.split_at_checked(len) else { return Err(self.short(len)) };
        self.rest = rest;
        Ok(bytes)
    }

    /// Takes `N` bytes by value.
    ///
    /// # Errors
    /// [`Error::Short`] if fewer are left.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else { return Err(self.short(N)) };
        self.rest = rest;
        Ok(*bytes)
    }

    /// Takes a string of `len` bytes.
    ///
    /// # Errors
    /// [`Error::Short`] or [`Error::Utf8`].
    #[cfg_attr(speed, inline(always))]
    pub fn str(&mut self, len: usize) -> Result<&'a str> {
        fast::utf8(self.bytes(len)?)
    }

    /// Takes a base-128 varint, low group first.
    ///
    /// # Errors
    /// [`Error::Short`], or [`Error::Varint`] past 64 bits.
    #[cfg_attr(speed, inline(always))]
    pub fn varint(&mut self) -> Result<u64> {
        // A shift by a variable would be a library call on a small target.
        let (mut value, mut weight) = (0, 1_u64);
        for group in 0..10 {
            let [byte] = self.array()?;
            value |= u64::from(byte & 0x7f).wrapping_mul(weight);
            if byte < if group == 9 { 2 } else { 0x80 } {
                return Ok(value);
            }
            weight <<= 7;
        }
        Err(Error::Varint)
    }

    /// Fails unless `len` bytes are left.
    #[inline]
    pub(crate) fn require(&self, len: usize) -> Result<()> {
        if len <= self.rest.len() { Ok(()) } else { Err(self.short(len)) }
    }

    /// This reader, with `depth` levels of nesting still allowed.
    #[inline]
    pub(crate) fn with_depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Runs `read` one level deeper.
    #[cfg_attr(speed, inline(always))]
    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut inner = self.with_depth(self.depth.checked_sub(1).ok_or(Error::TooDeep)?);
        let value = read(&mut inner)?;
        self.rest = inner.rest;
        Ok(value)
    }

    #[inline]
    fn short(&self, needed: usize) -> Error {
        fast::unlikely();
        Error::Short { needed, available: self.rest.len() }
    }
}
