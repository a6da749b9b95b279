//! Headers of up to eight bytes, read and written as one word by shifts and masks that are worked out once.
//!
//! This makes a layout chosen at run time nearly as fast as a constant one; the `deframe` and `net` benchmarks earn
//! it. It decides nothing: whatever is unusual or wrong is left to the general code.
//!
//! A varint counts as one byte whose "more" bit is a constant 0. A length may also be read from two.

use super::{Counts, Head, Layout, Order, Part};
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
    /// The bit where a second byte of a varint length would start, in wire order, or 0.
    second: u8,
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
        second: 0,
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
            let (len, varint) = (field.width.min_len(), field.width.is_varint());
            if varint && field.value != 0 || len > 4 || field.ends_header(u64::MAX) {
                return Self::NONE;
            }
            let low = 8 * if word.big { 8 - offset - len } else { offset } as u32;
            let bits = Bits { shift: low + field.shift(), max: if varint { 0x7f } else { field.max() as u32 } };
            match field.part {
                Part::Length => (word.length, length_end) = (bits, offset + len),
                Part::Id => word.id = bits,
                Part::Seq => word.seq = bits,
                Part::Flags => word.flags = bits,
                Part::Reply => word.reply = bits,
                Part::Extra if word.extra.max == 0 => word.extra = bits,
                Part::Extra => return Self::NONE,
                Part::Constant => {
                    word.constant_mask |= (bits.max as u64) << low;
                    word.constant |= (field.value as u64) << low;
                }
            }
            if field.is_masked() {
                word.flags = Bits { shift: low, max: field.width.bits() as u32 & !field.value };
            }
            if varint {
                word.constant_mask |= 0x80 << low;
                let may_grow = field.width.max_len() > 1 && word.len < 8 && !matches!(layout.counts, Counts::Frame);
                if may_grow && matches!(field.part, Part::Length) {
                    word.second = 8 * length_end as u8;
                }
            }
            word.rich |= varint || field.is_masked() || !matches!(field.part, Part::Length | Part::Id);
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
        let mut wire = u64::from_le_bytes(*bytes.first_chunk()?);
        let ordered = |wire: u64| if self.big { wire.swap_bytes() } else { wire };
        let (mut word, mut header_len) = (ordered(wire), usize::from(self.len));
        let (mut length, mut header) = (self.length.get(word) as usize, Header::default());
        if self.rich {
            let before = !u64::MAX.wrapping_shl(self.second.into());
            let more = before ^ before >> 1;
            let high = wire.wrapping_shr(self.second.into()) as u8;
            if wire & more != 0 && high < 0x80 {
                // Take the length's second byte out, so that the other fields are in their places.
                wire = wire & before >> 1 | wire >> 8 & !before;
                (word, length, header_len) = (ordered(wire), length | usize::from(high) << 7, header_len + 1);
            }
            if word & self.constant_mask != self.constant {
                return None;
            }
            (header.seq, header.flags) = (self.seq.get(word), self.flags.get(word));
            (header.reply, header.extra[0]) = (self.reply.get(word) != 0, self.extra.get(word).into());
        }
        if length.wrapping_sub(self.min_length as usize) >= self.sizes as usize {
            return None;
        }
        header.id = self.id.get(word);
        let uncounted = (self.min_body as usize).wrapping_sub(self.min_length as usize);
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
        let length = self.min_length + above_min as u32;
        let mut word = self.length.put(length) | self.id.put(header.id);
        let [extra, second] = header.extra;
        if self.rich || u64::from(header.seq | header.flags) | extra | second != 0 {
            let stray = length & !self.length.max | header.seq & !self.seq.max | header.flags & !self.flags.max;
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

#[cfg(test)]
#[test]
fn whatever_a_word_reads_or_writes_the_general_code_agrees() {
    const EDGES: [u8; 6] = [0, 1, 0x7f, 0x80, 0x81, 0xff];
    let described = ["le len:var2 counts=frame", "le id:var1 len:var3 seq:u16 counts=-1", "be len:var1 const:var2=0"];
    let mut long_varints = 0;
    for layout in Layout::names().chain(described).map(|text| text.parse::<Layout>().unwrap()) {
        for pick in 0..EDGES.len().pow(5) {
            let bytes: [u8; 8] = core::array::from_fn(|i| EDGES[pick / EDGES.len().pow(i as u32) % EDGES.len()]);
            let Some(head) = layout.word.unpack(&bytes) else { continue };
            assert_eq!(Layout::read_fields(&layout, &bytes), Ok(Some(head)), "{layout:?} {bytes:x?}");
            long_varints += usize::from(head.header_len > layout.word.len.into());
            let mut packed = [0; 8];
            if layout.word.pack(&head.header, head.body_len, &mut packed[..layout.word.len.into()]) {
                let read = Layout::read_fields(&layout, &packed).unwrap().unwrap();
                assert_eq!((read.header, read.body_len), (head.header, head.body_len), "{layout:?} {bytes:x?}");
            }
        }
    }
    assert!(long_varints > 0);
}
