//! Headers of up to eight fixed bytes, read and written as one word by shifts and masks that are worked out once.
//!
//! This makes a layout chosen at run time nearly as fast as a constant one; the `deframe` and `net` benchmarks earn
//! it. It decides nothing: whatever is unusual or wrong is left to the general code.

use super::{Head, Layout, Order, Part};
use crate::header::Header;

/// Where a value lies in the word. One that the layout lacks has a `max` of 0.
#[derive(Debug, Clone, Copy)]
struct Bits {
    shift: u32,
    max: u32,
}

impl Bits {
    const NONE: Self = Self { shift: 0, max: 0 };

    #[inline(always)]
    fn get(self, word: u64) -> u32 {
        word.wrapping_shr(self.shift) as u32 & self.max
    }

    #[inline(always)]
    fn put(self, value: u32) -> u64 {
        u64::from(value).wrapping_shl(self.shift)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Word {
    len: u8,
    big: bool,
    /// Whether there is anything but a length and an id.
    rich: bool,
    /// The length of the smallest body, that body's size, and how many sizes are allowed. None, if there is no plan.
    min_length: u32,
    min_body: u32,
    sizes: u32,
    length: Bits,
    id: Bits,
    seq: Bits,
    flags: Bits,
    reply: Bits,
    extra: Bits,
    constant_mask: u64,
    constant: u64,
}

impl Word {
    pub const NONE: Self = Self {
        len: 0,
        big: false,
        rich: false,
        min_length: 0,
        min_body: 0,
        sizes: 0,
        length: Bits::NONE,
        id: Bits::NONE,
        seq: Bits::NONE,
        flags: Bits::NONE,
        reply: Bits::NONE,
        extra: Bits::NONE,
        constant_mask: 0,
        constant: 0,
    };

    pub const fn plan(layout: &Layout) -> Self {
        let mut word = Self { len: layout.shortest, big: matches!(layout.order, Order::Big), ..Self::NONE };
        if word.len > 8 || layout.checksum.is_some() || layout.min_body > layout.max_body {
            return Self::NONE;
        }
        let (mut fields, mut offset, mut length_end) = (layout.fields(), 0, 0);
        while let [field, rest @ ..] = fields {
            let len = field.width.max_len();
            if field.width.is_varint() || len > 4 || field.ends_header(u64::MAX) {
                return Self::NONE;
            }
            let low = 8 * if word.big { 8 - offset - len } else { offset } as u32;
            let bits = Bits { shift: low + field.shift(), max: field.max() as u32 };
            match field.part {
                Part::Length => (word.length, length_end) = (bits, offset + len),
                Part::Id => word.id = bits,
                Part::Seq => word.seq = bits,
                Part::Flags => word.flags = bits,
                Part::Reply => word.reply = bits,
                Part::Extra if word.extra.max == 0 => word.extra = bits,
                Part::Extra => return Self::NONE,
                Part::Constant => {
                    word.constant_mask |= field.max() << low;
                    word.constant |= (field.value as u64) << low;
                }
            }
            if field.is_masked() {
                word.flags = Bits { shift: low, max: field.width.bits() as u32 & !field.value };
            }
            word.rich |= field.is_masked() || !matches!(field.part, Part::Length | Part::Id);
            (fields, offset) = (rest, offset + len);
        }
        let counted = layout.counted(length_end, offset - length_end) as u32;
        let Some(min_length) = (counted + layout.min_body).checked_add_signed(-(layout.adjustment() as i32)) else {
            return Self::NONE;
        };
        // An adjustment can leave a layout with no length that fits.
        if layout.max_body == 0 {
            return Self::NONE;
        }
        Self { min_length, min_body: layout.min_body, sizes: layout.max_body - layout.min_body + 1, ..word }
    }

    #[inline(always)]
    pub fn unpack(&self, bytes: &[u8]) -> Option<Head> {
        let bytes = *bytes.first_chunk()?;
        let word = if self.big { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) };
        let length = self.length.get(word) as usize;
        if length.wrapping_sub(self.min_length as usize) >= self.sizes as usize {
            return None;
        }
        let mut header = Header::new(self.id.get(word));
        if self.rich {
            if word & self.constant_mask != self.constant {
                return None;
            }
            (header.seq, header.flags) = (self.seq.get(word), self.flags.get(word));
            (header.reply, header.extra[0]) = (self.reply.get(word) != 0, self.extra.get(word).into());
        }
        let (header_len, uncounted) =
            (self.len.into(), (self.min_body as usize).wrapping_sub(self.min_length as usize));
        let frame_len = length.wrapping_add(uncounted.wrapping_add(header_len));
        Some(Head { header, header_len, body_len: length.wrapping_add(uncounted), frame_len })
    }

    /// Fills `room`, which is empty if the writer only counts. Returns whether it could.
    #[inline(always)]
    pub fn pack(&self, header: &Header, body_len: usize, room: &mut [u8]) -> bool {
        let above_min = body_len.wrapping_sub(self.min_body as usize);
        if above_min >= self.sizes as usize || header.id > self.id.max {
            return false;
        }
        let mut word = self.length.put(self.min_length + above_min as u32) | self.id.put(header.id);
        let [extra, second] = header.extra;
        if self.rich || u64::from(header.seq | header.flags) | extra | second != 0 {
            let stray = header.seq & !self.seq.max | header.flags & !self.flags.max;
            if u64::from(stray) | extra & !u64::from(self.extra.max) | second != 0 {
                return false;
            }
            word |= self.constant | self.seq.put(header.seq) | self.flags.put(header.flags);
            word |= self.extra.put(extra as u32) | self.reply.put(u32::from(header.reply) & self.reply.max);
        }
        let mut bytes = if self.big { word.swap_bytes() } else { word };
        if let Some(last) = room.len().checked_sub(4) {
            room[..4].copy_from_slice(&(bytes as u32).to_le_bytes());
            room[last..].copy_from_slice(&(bytes.wrapping_shr(8 * last as u32) as u32).to_le_bytes());
        } else {
            for byte in room {
                (*byte, bytes) = (bytes as u8, bytes >> 8);
            }
        }
        true
    }
}
