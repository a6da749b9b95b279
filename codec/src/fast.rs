//! The fast paths for 64-bit targets, and the only unsafe code in the crate.
//!
//! Short strings vary in length, and a branch on that length is mispredicted about once a string. So 4 to 32 bytes
//! take one path: four overlapping 4-byte words cover the first 16 bytes, and one 16-byte word covers the rest, or a
//! dummy where there is none. The `Login`, `Inventory` and `Call` benchmarks earn this.
#![allow(unsafe_code)]

use crate::error::{Error, Result};
use core::hint::select_unpredictable;

/// Whether to trade code size for speed. Small targets take the plain loops alone.
pub(crate) const WIDE: bool = cfg!(target_pointer_width = "64");

/// Marks the branch that calls it as rare, so that the compiler moves it off the hot path.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

/// Calls `work`, and if `outline` says so, in one copy for all callers. A copy for each field of a large schema would
/// double the time that it takes to compile. Small targets' builds decide for themselves.
#[inline(always)]
pub(crate) fn outline_if<T>(outline: bool, work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    if WIDE && outline { run(work) } else { work() }
}

/// The offsets of four 4-byte words that cover the first `min(len, 16)` bytes and no more. `len` is at least 4.
#[inline(always)]
fn head_words(len: usize) -> [usize; 4] {
    let head = len.min(16);
    let step = head >> 3 << 2;
    [0, step, head - 4 - step, head - 4]
}

/// The last 16 bytes of `bytes`, or zeros if it is shorter.
#[inline(always)]
fn tail_word(bytes: &[u8]) -> u128 {
    static ZEROS: [u8; 16] = [0; 16];
    let last = bytes.as_ptr().wrapping_add(bytes.len()).wrapping_sub(16);
    let from = select_unpredictable(bytes.len() >= 16, last, ZEROS.as_ptr());
    // SAFETY: `from` points to 16 readable bytes either way.
    unsafe { from.cast::<u128>().read_unaligned() }
}

/// `bytes` as a string, if it is short and all ASCII. `None` decides nothing.
#[inline(always)]
pub(crate) fn short_ascii(bytes: &[u8]) -> Option<&str> {
    if !WIDE || !(4..=32).contains(&bytes.len()) {
        return None;
    }
    let tail = tail_word(bytes);
    let mut seen = tail as u64 | (tail >> 64) as u64;
    for at in head_words(bytes.len()) {
        // SAFETY: `head_words` stays within `bytes`.
        seen |= u64::from(unsafe { bytes.as_ptr().add(at).cast::<u32>().read_unaligned() });
    }
    // SAFETY: the five words cover all of `bytes`, and ASCII is UTF-8.
    (seen & 0x8080_8080_8080_8080 == 0).then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

/// As `str::from_utf8`.
#[cfg_attr(speed, inline(always))]
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    match short_ascii(bytes) {
        Some(text) => Ok(text),
        None => match first_bad_byte(bytes) {
            // SAFETY: `bytes` has just been validated.
            None => Ok(unsafe { str::from_utf8_unchecked(bytes) }),
            Some(at) => Err(Error::Utf8 { at }),
        },
    }
}

#[inline(never)]
fn first_bad_byte(bytes: &[u8]) -> Option<usize> {
    if !WIDE && cfg!(target_os = "none") {
        return first_bad_char(bytes);
    }
    if WIDE && (bytes.len() < 4 && bytes.is_ascii() || is_short_utf8(bytes)) {
        return None;
    }
    // Its state machine does not branch on each character. The `text` benchmarks earn it.
    #[cfg(target_pointer_width = "64")]
    if smoothutf8::verify(bytes) {
        return None;
    }
    str::from_utf8(bytes).err().map(|error| error.valid_up_to())
}

/// Whether `bytes` is UTF-8 of under 32 bytes, such as a name. Each byte is judged by the three before it, with no branch,
/// so the compiler makes two vector steps of it. `text/decode/chinese-short` and `Inventory` earn this.
#[inline(always)]
fn is_short_utf8(bytes: &[u8]) -> bool {
    // The zero after the text fails a character that is cut off.
    let mut padded = [0; 3 + 32];
    let Some(text) = padded[3..3 + 31].get_mut(..bytes.len()) else { return false };
    copy_short(text, bytes);
    let is_bad = |at: usize| {
        let [third, second, last, byte] = [padded[at], padded[at + 1], padded[at + 2], padded[at + 3]];
        let misplaced = (byte & 0xc0 == 0x80) != ((last >= 0xc0) | (second >= 0xe0) | (third >= 0xf0));
        let too_long = (byte & 0xfe == 0xc0) | ((last == 0xe0) & (byte < 0xa0)) | ((last == 0xf0) & (byte < 0x90));
        let no_char = (byte > 0xf4) | ((last == 0xed) & (byte >= 0xa0)) | ((last == 0xf4) & (byte >= 0x90));
        misplaced | too_long | no_char
    };
    (0..32).fold(0, |bad, at| bad | u8::from(is_bad(at))) == 0
}

/// As `first_bad_byte`, in a fifth of the flash that core's validator and its table take. `benches/size` earns it.
fn first_bad_char(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        let len = first.leading_ones().max(1) as usize;
        let mut code = u32::from(first) & 0x7f >> len;
        for i in 1..len {
            let Some(&next @ 0x80..0xc0) = bytes.get(at + i) else { return Some(at) };
            code = code << 6 | u32::from(next & 0x3f);
        }
        // Only the shortest form counts: 3 bytes start at 2^11, and 4 at 2^16.
        if first >= 0x80 && (len > 4 || code < 0x80 || code >> (5 * len - 4) == 0 || char::from_u32(code).is_none()) {
            return Some(at);
        }
        at += len;
    }
    None
}

/// As [`copy`], with no branch for 4 to 32 bytes, which wins where lengths vary and loses where they do not. The
/// caller makes the lengths equal.
#[cfg_attr(speed, inline(always))]
pub(crate) fn copy_short(to: &mut [u8], from: &[u8]) {
    let len = from.len();
    if !WIDE || to.len() != len || !(4..=32).contains(&len) {
        return copy(to, from);
    }
    #[repr(C, packed)]
    struct Unaligned(u128);
    let mut dummy = core::mem::MaybeUninit::<Unaligned>::uninit();
    let to = to.as_mut_ptr();
    let last = select_unpredictable(len >= 16, to.wrapping_add(len).wrapping_sub(16).cast(), dummy.as_mut_ptr());
    // SAFETY: `last` points to 16 writable bytes either way, and `head_words` stays within both slices.
    unsafe {
        // Volatile, or the compiler drops the store to the dummy and brings the branch back.
        last.write_volatile(Unaligned(tail_word(from)));
        for at in head_words(len) {
            to.add(at).copy_from_nonoverlapping(from.as_ptr().add(at), 4);
        }
    }
}

/// As `to.copy_from_slice(from)`, without a panic path. The caller makes the lengths equal.
#[cfg_attr(speed, inline(always))]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    /// Copies between `N` and `2 * N` bytes as two words that overlap.
    #[inline(always)]
    fn ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..].copy_from_slice(&from[last..]);
    }
    if WIDE && to.len() == from.len() {
        // Short copies save the call to `memcpy`, and branch as it would.
        return match from.len() {
            33.. => to.copy_from_slice(from),
            17.. => ends::<16>(to, from),
            8.. => ends::<8>(to, from),
            4.. => ends::<4>(to, from),
            0 => {}
            len => (to[0], to[len / 2], to[len - 1]) = (from[0], from[len / 2], from[len - 1]),
        };
    }
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}

/// Moves `buf[from..end]` to start at `to`, if both places are within `buf`. On small targets this loop saves the
/// kilobyte of flash that `memmove` takes.
pub(crate) fn shift(buf: &mut [u8], from: usize, end: usize, to: usize) {
    let Some(len) = end.checked_sub(from) else { return };
    if from == to || from.max(to).saturating_add(len) > buf.len() {
        return;
    }
    if WIDE {
        return buf.copy_within(from..end, to);
    }
    for step in 0..len {
        let i = if to < from { step } else { len - 1 - step };
        if let Some(&byte) = buf.get(from + i)
            && let Some(place) = buf.get_mut(to + i)
        {
            *place = byte;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf8_agrees_with_core_for_each_length_and_place_of_a_high_byte() {
        for len in 0..100 {
            for at in 0..=len {
                for insert in [&b"\x80"[..], "é".as_bytes(), "中".as_bytes(), b""] {
                    let mut bytes = [b'a'; 104];
                    bytes[at..at + insert.len()].copy_from_slice(insert);
                    let expected = str::from_utf8(&bytes[..len]).map_err(|e| Error::Utf8 { at: e.valid_up_to() });
                    assert_eq!(utf8(&bytes[..len]), expected);
                }
            }
        }
    }

    #[test]
    fn the_small_and_the_short_validator_agree_with_core_for_all_first_and_second_bytes() {
        let edges = [0, 0x7f, 0x80, 0xbf, 0xc0];
        for [first, second] in (0..=u16::MAX).map(u16::to_be_bytes) {
            for (third, fourth) in edges.iter().flat_map(|&third| edges.map(|fourth| (third, fourth))) {
                let bytes = [b'a', first, second, third, fourth, 0x80, 0x80, 0x80, 0x80];
                for bytes in [2, 3, 4, 5, 9].map(|len| &bytes[..len]) {
                    assert_eq!(first_bad_char(bytes), str::from_utf8(bytes).err().map(|e| e.valid_up_to()));
                    assert_eq!(is_short_utf8(bytes), str::from_utf8(bytes).is_ok());
                }
            }
        }
    }

    #[test]
    fn copy_short_writes_its_bytes_and_no_others() {
        let from: [u8; 40] = core::array::from_fn(|i| i as u8 + 1);
        for len in 0..=from.len() {
            let (mut to, mut expected) = ([0xaa; 80], [0xaa; 80]);
            copy_short(&mut to[20..20 + len], &from[..len]);
            expected[20..20 + len].copy_from_slice(&from[..len]);
            assert_eq!(to, expected);
        }
    }
}
