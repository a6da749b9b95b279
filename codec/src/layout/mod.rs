//! A frame's header as data, with the one deframer and the one framer that follow it.
//!
//! ```text
//! | field | length | field | body | trailer |
//!                  |---- rest ----|
//!                          | body |
//! |------------ frame ------------|
//! ```
//!
//! ```
//! use framewire::{Frame, Layout, layout::{Counts, Field, Order, Width::U32}};
//!
//! const ZINX: Layout = Layout::new(Order::Big, Counts::Body, &[Field::id(U32), Field::length(U32)]).with_max_body(4096);
//!
//! let mut buf = [0; 10];
//! ZINX.encode(&Frame::new(7, b"hi"), &mut buf)?;
//! assert_eq!(&buf, b"\0\0\0\x07\0\0\0\x02hi");
//! assert_eq!(ZINX.split(&buf[..9])?, None);
//! assert_eq!(ZINX.split(&buf)?, Some((Frame::new(7, b"hi"), &[][..])));
//! # Ok::<(), framewire::Error>(())
//! ```

/// Runs `$body` with each field of `$layout`, which a `$source` has lent. For a
/// [constant](crate::Framed::with_layout) layout the loop is unrolled, so that the compiler drops all code for what
/// that layout lacks. The echo in `benches/size` earns it.
macro_rules! each_field {
    ($field:ident in $layout:ident: $source:ty, $body:block) => {
        each_field!($field in $layout: $source, $body 0 1 2 3 4 5 6 7)
    };
    ($field:ident in $layout:ident: $source:ty, $body:block $($index:literal)+) => {
        if const { size_of::<$source>() == 0 } {
            $(
                #[allow(unused_assignments, reason = "the last copy has no next")]
                if let Some($field) = $layout.fields().get($index) $body
            )+
        } else {
            for $field in $layout.fields() $body
        }
    };
}

mod field;
mod presets;
mod read;
mod text;
#[cfg(target_pointer_width = "64")]
mod word;
mod write;

pub use crate::header::Part;
pub use field::{Field, Order, Width};
pub use read::Head;
pub use text::ParseError;

use core::fmt;

/// `each_field` lists as many indices.
const MAX_FIELDS: usize = 8;

/// Far above what these protocols send, and small enough to hold for every peer.
const DEFAULT_MAX_BODY: usize = 1 << 20;

/// Keeps a whole frame well within what a [`Writer`](crate::Writer) spans.
const LARGEST_BODY: u64 = 1 << 30;

/// What a header's length counts. It never counts a trailer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counts {
    /// All bytes after the length field.
    Rest,
    /// All bytes after the header.
    Body,
    /// All bytes from the frame's start.
    Frame,
    /// The length plus this constant is the number of bytes after the length field: Netty's `lengthAdjustment`.
    Adjusted(i16),
}

/// Why fields do not make a layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LayoutError(pub(crate) &'static str);

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for LayoutError {}

/// How frames are delimited: the header's fields, what its length counts, and the sizes allowed both ways.
///
/// Use a preset, describe your own with [`new`](Self::new), or [parse](Self#impl-FromStr-for-Layout) one from text.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    fields: [Field; MAX_FIELDS],
    field_count: u8,
    order: Order,
    counts: Counts,
    /// The bytes of the shortest header. The framer reserves these, so a header only ever grows into its body.
    shortest: u8,
    /// Whether every header has that length.
    fixed: bool,
    /// Whether a frame's start can be told from noise.
    pub(crate) recognisable: bool,
    /// The fewest and the most header bytes after the length field.
    after_length: (u8, u8),
    min_body: u32,
    max_body: u32,
    error_bit: u32,
    trailer: Width,
    checksum: Option<fn(&[u8]) -> u32>,
    #[cfg(target_pointer_width = "64")]
    word: word::Word,
}

impl Layout {
    /// A layout with these fields in wire order. Bodies may have up to 1 MiB, or what the length can express.
    ///
    /// # Panics
    /// Where [`try_new`](Self::try_new) fails. In a `const` that is a compile error.
    pub const fn new(order: Order, counts: Counts, fields: &[Field]) -> Self {
        match Self::try_new(order, counts, fields) {
            Ok(layout) => layout,
            Err(LayoutError(cause)) => panic!("{}", cause),
        }
    }

    /// As [`new`](Self::new), for fields chosen at run time.
    ///
    /// # Errors
    /// The fields do not make a header: there is no length, a part is repeated, or a value does not fit its field.
    pub const fn try_new(order: Order, counts: Counts, fields: &[Field]) -> Result<Self, LayoutError> {
        if let Err(cause) = check(fields) {
            return Err(LayoutError(cause));
        }
        let mut all = [Field::length(Width::U8); MAX_FIELDS];
        let (mut shortest, mut after_length, mut past_length, mut optional, mut i) = (0, (0, 0), false, false, 0);
        let (mut fixed, mut recognisable) = (true, false);
        while i < fields.len() {
            let field = fields[i];
            let (min, max) = (field.width.min_len() as u8, field.width.max_len() as u8);
            if past_length {
                after_length = (after_length.0 + if optional { 0 } else { min }, after_length.1 + max);
            }
            past_length |= matches!(field.part, Part::Length);
            shortest += if optional { 0 } else { min };
            optional |= field.ends_header(u64::MAX);
            fixed &= min == max && !optional;
            recognisable |= matches!(field.part, Part::Constant);
            (all[i], i) = (field, i + 1);
        }
        let layout = Self {
            fields: all,
            field_count: fields.len() as u8,
            order,
            counts,
            shortest,
            fixed,
            recognisable,
            after_length,
            min_body: 0,
            max_body: 0,
            error_bit: 0,
            trailer: Width::U8,
            checksum: None,
            #[cfg(target_pointer_width = "64")]
            word: word::Word::NONE,
        };
        Ok(layout.with_max_body(DEFAULT_MAX_BODY))
    }

    /// A length that counts the body, and nothing else.
    ///
    /// # Panics
    /// On a varint of no bytes or more than ten.
    pub const fn prefixed(order: Order, width: Width) -> Self {
        Self::new(order, Counts::Body, &[Field::length(width)])
    }

    /// Allows bodies of up to `len` bytes, or as many as the length can express, or 1 GiB: whichever is least.
    #[must_use]
    pub const fn with_max_body(mut self, len: usize) -> Self {
        let (mut length_end, mut i) = (0, 0);
        while !matches!(self.fields[i].part, Part::Length) {
            (length_end, i) = (length_end + self.fields[i].width.max_len(), i + 1);
        }
        let counted = self.counted(length_end + self.fields[i].width.max_len(), self.after_length.1 as usize);
        let expressed = self.fields[i].max_positive().saturating_add_signed(self.adjustment() as i64);
        let fits = expressed.saturating_sub(counted as u64);
        let len = if (len as u64) < fits { len as u64 } else { fits };
        self.max_body = if len < LARGEST_BODY { len } else { LARGEST_BODY } as u32;
        self.planned()
    }

    /// Refuses bodies of fewer than `len` bytes.
    #[must_use]
    pub const fn with_min_body(mut self, len: usize) -> Self {
        self.min_body = if (len as u64) < LARGEST_BODY { len as u32 } else { LARGEST_BODY as u32 };
        self.planned()
    }

    /// Ends each frame with `sum` of its header and body, in a trailer of `width`, which cuts the sum to its size.
    ///
    /// ```
    /// # use framewire::{Layout, layout::{Order, Width}};
    /// const SUMMED: Layout = Layout::prefixed(Order::Big, Width::U8)
    ///     .with_checksum(Width::U8, |bytes| bytes.iter().map(|&byte| u32::from(byte)).sum());
    /// ```
    ///
    /// # Panics
    /// If `width` is a varint. In a `const` that is a compile error.
    #[must_use]
    pub const fn with_checksum(mut self, width: Width, sum: fn(&[u8]) -> u32) -> Self {
        assert!(!width.is_varint(), "a checksum has a fixed size");
        (self.trailer, self.checksum, self.recognisable) = (width, Some(sum), true);
        self.planned()
    }

    /// Takes a reply whose id also has `bit` set for a remote error, with the code in its first byte, as Modbus does.
    #[must_use]
    pub const fn with_error_bit(mut self, bit: u32) -> Self {
        self.error_bit = bit;
        self
    }

    /// The header's fields in wire order.
    #[inline(always)]
    pub const fn fields(&self) -> &[Field] {
        match self.fields.split_at_checked(self.field_count as usize) {
            Some((fields, _)) => fields,
            None => &[],
        }
    }

    /// The first field that holds `part`.
    #[inline]
    pub fn field(&self, part: Part) -> Option<Field> {
        self.fields().iter().copied().find(|field| field.part == part)
    }

    /// The byte order of the header and the trailer.
    pub const fn order(&self) -> Order {
        self.order
    }

    /// The largest body allowed.
    pub const fn max_body(&self) -> usize {
        self.max_body as usize
    }

    /// The most bytes that a frame with `body` bytes takes. With [`MAX_LEN`](crate::Encode::MAX_LEN) it sizes a buffer.
    /// For a SimpleRPC call to the server, add its role id: five bytes and the text.
    pub const fn max_frame(&self, body: usize) -> usize {
        let (mut len, mut fields) = (body.saturating_add(self.trailer_len()), self.fields());
        while let [field, rest @ ..] = fields {
            (len, fields) = (len.saturating_add(field.width.max_len()), rest);
        }
        len
    }

    /// The largest call id that the header holds, if it has a field for one.
    pub(crate) fn max_seq(&self) -> Option<u32> {
        self.field(Part::Seq).map(|field| u32::try_from(field.max_positive()).unwrap_or(u32::MAX))
    }

    pub(crate) fn error_bit(&self) -> u32 {
        self.error_bit
    }

    const fn trailer_len(&self) -> usize {
        if self.checksum.is_some() { self.trailer.max_len() } else { 0 }
    }

    const fn adjustment(&self) -> i16 {
        if let Counts::Adjusted(by) = self.counts { by } else { 0 }
    }

    /// The header bytes that the length counts, where its field ends at `length_end` and `after` more bytes follow.
    const fn counted(&self, length_end: usize, after: usize) -> usize {
        match self.counts {
            Counts::Body => 0,
            Counts::Rest | Counts::Adjusted(_) => after,
            Counts::Frame => length_end + after,
        }
    }

    const fn planned(self) -> Self {
        Self {
            #[cfg(target_pointer_width = "64")]
            word: word::Word::plan(&self),
            ..self
        }
    }
}

const fn check(mut fields: &[Field]) -> Result<(), &'static str> {
    if fields.len() > MAX_FIELDS {
        return Err("a header has at most 8 fields");
    }
    let mut seen = [0; Part::ALL.len()];
    while let [field, rest @ ..] = fields {
        if matches!(field.width, Width::Varint(0 | 11..)) {
            return Err("a varint has 1 to 10 bytes");
        }
        if field.value as u64 & !field.width.bits() != 0 {
            return Err("a mask or a constant is wider than its field");
        }
        if field.is_masked() && (field.width.max_len() > 4 || field.max() & (field.max() + 1) != 0) {
            return Err("a mask is a run of adjacent bits, in a field of up to 4 bytes");
        }
        if field.ends_header(u64::MAX) && seen[Part::Length as usize] == 0 {
            return Err("flags that can end the header must come after the length");
        }
        seen[field.part as usize] += 1;
        seen[Part::Flags as usize] += field.is_masked() as u8;
        fields = rest;
    }
    match seen {
        [0 | 2.., ..] => Err("a header has exactly one length"),
        [_, ..2, ..2, ..2, ..2, ..3, _] => Ok(()),
        _ => Err("a header has at most one id, one seq, two extra fields, and one field with flags or a mask"),
    }
}
