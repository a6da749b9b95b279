//! Base-128 varints as arithmetic on one 64-bit word, so that nothing branches on a value's length.
//!
//! ```text
//! 300 = 10 0101100   ->   1 0101100   0 0000010      low group first; the top bit says "more"
//! ```

/// The "more" bit of each of eight bytes.
pub(crate) const MORE: u64 = 0x8080_8080_8080_8080;

/// The bytes that `value` takes.
#[inline]
pub(crate) const fn len(value: u64) -> usize {
    (((value | 1).ilog2() * 9 + 73) / 64) as usize
}

/// The bytes of `value`, lowest first, and their number. `value` is below 2^56.
#[inline(always)]
pub(crate) fn spread(value: u64) -> (u64, usize) {
    /// By the value's highest set bit: its "more" bits, and its length.
    const BY_TOP_BIT: ([u64; 64], [u8; 64]) = {
        let (mut more, mut lens, mut bit) = ([0; 64], [0; 64], 0);
        while bit < 56 {
            (more[bit], lens[bit]) = (MORE & ((1 << (bit / 7 * 8)) - 1), bit as u8 / 7 + 1);
            bit += 1;
        }
        (more, lens)
    };
    let four = |bits: u64| {
        let halves = (bits & 0x3fff) | (bits & 0x0fff_c000) << 2;
        halves + (halves & 0x3f80_3f80)
    };
    let mut groups = four(value);
    if value >= 1 << 28 {
        crate::fast::unlikely();
        groups |= four(value >> 28) << 32;
    }
    let top = (value | 1).ilog2() as usize;
    (groups | BY_TOP_BIT.0[top], usize::from(BY_TOP_BIT.1[top]))
}

/// Joins the seven-bit groups of four bytes.
#[inline(always)]
pub(crate) fn join(bytes: u32) -> u32 {
    let halves = (bytes & 0x007f_007f) | (bytes & 0x7f00_7f00) >> 1;
    (halves & 0x3fff) | (halves >> 16) << 14
}

/// The varint that starts at the lowest byte of `word`, and its length, unless it is longer than the word.
#[inline(always)]
pub(crate) fn gather(word: u64) -> Option<(u64, u32)> {
    let ends = !word & MORE;
    let own = word & (ends ^ ends.wrapping_sub(1));
    let low = u64::from(join(own as u32));
    let value = match ends {
        _ if ends as u32 != 0 => low,
        0 => return None,
        _ => low | u64::from(join((own >> 32) as u32)) << 28,
    };
    Some((value, ends.trailing_zeros() / 8 + 1))
}
