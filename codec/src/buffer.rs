//! The places that encoding goes into.

use crate::error::{Error, Result};
use crate::writer::{MAX_SPAN, Writer};

/// A place to encode into: a slice or an array, from its start, or a `heapless::Vec` or a `Vec`, at its end.
///
/// A failed encode leaves the buffer as it was, and no encode touches the bytes after those that it reports. For that,
/// a slice costs a measuring pass, which a bare [`Writer`] saves.
pub trait Buffer {
    /// Adds what `write` writes, and returns its length. `write` may run twice.
    ///
    /// # Errors
    /// [`Error::Full`], or the error of `write`.
    fn append(&mut self, write: impl Fn(&mut Writer<'_>) -> Result<()>) -> Result<usize>;
}

/// Runs `write` over `buf`, and returns the length written.
#[cfg_attr(speed, inline(always))]
pub(crate) fn write_into(buf: &mut [u8], write: impl FnOnce(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
    let mut w = Writer::new(buf);
    write(&mut w)?;
    w.finish()
}

/// The length of what `write` writes.
#[cfg_attr(speed, inline(always))]
pub(crate) fn measure(write: impl FnOnce(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
    let mut w = Writer::new(&mut []);
    write(&mut w)?;
    match w.position() {
        len @ ..=MAX_SPAN => Ok(len),
        len => Err(Error::TooLarge { len, max: MAX_SPAN }),
    }
}

impl Buffer for [u8] {
    #[inline]
    fn append(&mut self, write: impl Fn(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
        let (needed, available) = (measure(&write)?, self.len());
        write_into(self.get_mut(..needed).ok_or(Error::Full { needed, available })?, write)
    }
}

impl<const N: usize> Buffer for [u8; N] {
    #[inline]
    fn append(&mut self, write: impl Fn(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
        self.as_mut_slice().append(write)
    }
}

/// Appends to a vector of `start` bytes that can grow by `room`. `resize` sets its length and lends its bytes.
///
/// Spare capacity must be zeroed before it is written, so this starts with a little. A larger message is measured by
/// that first attempt, and written by the second.
#[cfg_attr(speed, inline(always))]
fn append_growing<V>(
    vec: &mut V,
    (start, room): (usize, usize),
    first_try: usize,
    resize: impl Fn(&mut V, usize) -> &mut [u8],
    write: impl Fn(&mut Writer<'_>) -> Result<()>,
) -> Result<usize> {
    let mut size = first_try.min(room);
    loop {
        let result = match write_into(
            resize(vec, start + size).get_mut(start..).unwrap_or_default(),
            #[cfg_attr(speed, inline(always))]
            |w| write(w),
        ) {
            Err(Error::Full { needed, .. }) if needed > room => Err(Error::Full { needed, available: room }),
            Err(Error::Full { needed, .. }) if needed > size => {
                size = needed;
                continue;
            }
            result => result,
        };
        resize(vec, start + result.unwrap_or(0));
        return result;
    }
}

const FIRST_TRY: usize = 256;

impl<const N: usize, L: heapless::LenType> Buffer for heapless::Vec<u8, N, L> {
    #[inline]
    fn append(&mut self, write: impl Fn(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
        fn resize<const N: usize, L: heapless::LenType>(vec: &mut heapless::Vec<u8, N, L>, len: usize) -> &mut [u8] {
            // `append_growing` stays within the capacity.
            _ = vec.resize(len, 0);
            vec
        }
        let space = (self.len(), N - self.len());
        append_growing(self, space, FIRST_TRY, resize, write)
    }
}

#[cfg(feature = "alloc")]
impl Buffer for alloc::vec::Vec<u8> {
    #[cfg_attr(speed, inline(always))]
    fn append(&mut self, write: impl Fn(&mut Writer<'_>) -> Result<()>) -> Result<usize> {
        #[inline]
        fn resize(vec: &mut alloc::vec::Vec<u8>, len: usize) -> &mut [u8] {
            vec.resize(len, 0);
            vec
        }
        // A vector that has room for the message is never reallocated.
        let (space, spare) = ((self.len(), MAX_SPAN), self.capacity() - self.len());
        append_growing(self, space, FIRST_TRY.min(spare), resize, write)
    }
}
