//! One field of a header. Its small methods are always inlined, so that they fold away for a constant layout.

use crate::error::{Error, Result};
use crate::header::Part;
use crate::reader::Reader;
use crate::writer::Writer;

/// The byte order of a header and its trailer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Most significant byte first.
    Big,
    /// Least significant byte first.
    Little,
}

/// How a header field is encoded. A signed length is refused when negative; other signed values keep their bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Width {
    U8,
    U16,
    U24,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    /// A base-128 varint, low group first, of at most this many bytes (1 to 10).
    Varint(u8),
}

impl Width {
    /// The most bytes that it takes.
    #[inline(always)]
    pub const fn max_len(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U24 => 3,
            Self::U32 | Self::I32 => 4,
            Self::U64 | Self::I64 => 8,
            Self::Varint(len) => len as usize,
        }
    }

    /// Whether the peer sees its top bit as a sign.
    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    #[inline(always)]
    pub(super) const fn is_varint(self) -> bool {
        matches!(self, Self::Varint(_))
    }

    pub(super) const fn min_len(self) -> usize {
        if self.is_varint() { 1 } else { self.max_len() }
    }

    /// All the bits that it holds.
    #[inline(always)]
    pub(super) const fn bits(self) -> u64 {
        let count = self.max_len() as u32 * if self.is_varint() { 7 } else { 8 };
        !u64::MAX.unbounded_shl(count)
    }

    /// Reads a value, or `None` if it has not all arrived.
    #[inline(always)]
    pub(super) fn read(self, order: Order, r: &mut Reader<'_>) -> Result<Option<u64>> {
        let mut value = 0_u64;
        for i in 0..self.max_len() as u32 {
            let Ok([byte]) = r.array() else { return Ok(None) };
            value = match (self, order) {
                (Self::Varint(_), _) if i == 9 && byte > 1 => break,
                (Self::Varint(_), _) => value | u64::from(byte & 0x7f).wrapping_shl(7 * i),
                (_, Order::Little) => value | u64::from(byte).wrapping_shl(8 * i),
                (_, Order::Big) => value << 8 | u64::from(byte),
            };
            if self.is_varint() && byte < 0x80 {
                return Ok(Some(value));
            }
        }
        if self.is_varint() { Err(Error::Varint) } else { Ok(Some(value)) }
    }

    /// Writes a value that fits.
    #[inline(always)]
    pub(super) fn write(self, order: Order, mut value: u64, w: &mut Writer<'_>) {
        if self.is_varint() {
            return w.varint(value);
        }
        let mut room = w.claim(self.max_len()).unwrap_or_default().iter_mut();
        while let Some(byte) = if order == Order::Big { room.next_back() } else { room.next() } {
            (*byte, value) = (value as u8, value >> 8);
        }
    }
}

/// One field of a header. See [`Layout::new`](super::Layout::new).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub(super) part: Part,
    pub(super) width: Width,
    /// A constant's value, the flags that end a short header, or else the field's mask with 0 for none.
    pub(super) value: u32,
}

impl Field {
    /// The length prefix. A layout has exactly one.
    pub const fn length(width: Width) -> Self {
        Self { part: Part::Length, width, value: 0 }
    }

    /// The message id.
    pub const fn id(width: Width) -> Self {
        Self { part: Part::Id, width, value: 0 }
    }

    /// The number that pairs a reply with its request. Calls use it where a layout has it.
    pub const fn seq(width: Width) -> Self {
        Self { part: Part::Seq, width, value: 0 }
    }

    /// Flags that are passed to the user.
    pub const fn flags(width: Width) -> Self {
        Self::flags_ending_on(width, 0)
    }

    /// Flags, with the short-frame rule: where one of `bits` is set, the later fields are absent.
    pub const fn flags_ending_on(width: Width, bits: u32) -> Self {
        Self { part: Part::Flags, width, value: bits }
    }

    /// Flags of which `bit` marks a reply.
    pub const fn reply(width: Width, bit: u32) -> Self {
        Self { part: Part::Reply, width, value: bit }
    }

    /// A value that is passed to the user. A layout has at most two.
    pub const fn extra(width: Width) -> Self {
        Self { part: Part::Extra, width, value: 0 }
    }

    /// A value that every frame must have, such as a magic number.
    pub const fn constant(width: Width, value: u32) -> Self {
        Self { part: Part::Constant, width, value }
    }

    /// Gives a length, id, seq or extra only the adjacent bits of `mask`. The other bits become the header's flags.
    ///
    /// # Panics
    /// On a field of another kind. In a `const` that is a compile error.
    #[must_use]
    pub const fn masked(self, mask: u32) -> Self {
        assert!(self.takes_mask(), "only a length, id, seq or extra field takes a mask");
        Self { value: mask, ..self }
    }

    /// What it holds.
    pub const fn part(self) -> Part {
        self.part
    }

    /// How it is encoded.
    pub const fn width(self) -> Width {
        self.width
    }

    /// The bits that hold its [`part`](Self::part). Any others are flags.
    #[inline(always)]
    pub const fn mask(self) -> u64 {
        if self.is_masked() { self.value as u64 } else { self.width.bits() }
    }

    #[inline(always)]
    pub(super) const fn takes_mask(self) -> bool {
        !matches!(self.part, Part::Flags | Part::Constant)
    }

    #[inline(always)]
    pub(super) const fn is_masked(self) -> bool {
        self.takes_mask() && self.value != 0
    }

    /// How far up its part lies.
    #[inline(always)]
    pub(super) const fn shift(self) -> u32 {
        if self.is_masked() { self.value.trailing_zeros() } else { 0 }
    }

    /// The largest value of its part, as bits.
    #[inline(always)]
    pub(super) const fn max(self) -> u64 {
        self.mask() >> self.shift()
    }

    /// The largest value of its part that the peer does not see as negative.
    #[inline(always)]
    pub(super) const fn max_positive(self) -> u64 {
        (self.mask() & self.width.bits() >> self.width.is_signed() as u32) >> self.shift()
    }

    /// Whether the header ends with this field, given its bits.
    #[inline(always)]
    pub(super) const fn ends_header(self, raw: u64) -> bool {
        matches!(self.part, Part::Flags) && raw as u32 & self.value != 0
    }
}
