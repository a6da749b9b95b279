//! The deframer.

use super::{Layout, Part};
use crate::error::{Error, Result, saturate};
use crate::frame::Frame;
use crate::header::Header;
use crate::reader::Reader;
use core::borrow::Borrow;

/// What a header announces. See [`Layout::peek`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    /// The header's values.
    pub header: Header,
    /// The bytes of the header.
    pub header_len: usize,
    /// The bytes of the body.
    pub body_len: usize,
    /// The bytes of the whole frame, with any trailer.
    pub frame_len: usize,
}

impl Head {
    /// The frame, given its bytes.
    #[inline]
    pub(crate) fn frame<'a>(&self, bytes: &'a [u8]) -> Frame<'a> {
        let body = bytes.get(self.header_len..self.header_len + self.body_len).unwrap_or_default();
        Frame { header: self.header, body }
    }
}

impl Layout {
    /// Borrows the first frame of `bytes`, and gives the bytes after it. `None` means that more must arrive.
    ///
    /// It keeps no state and its work does not depend on a body's size, so call it again after each read.
    ///
    /// # Errors
    /// The header is bad: its length is negative or out of bounds, or a constant is wrong. A length is refused as soon
    /// as it is there. Or the checksum is wrong. The stream cannot be read further.
    #[cfg_attr(speed, inline(always))]
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<Option<(Frame<'a>, &'a [u8])>> {
        let Some(head) = self.peek(bytes)? else { return Ok(None) };
        Ok(bytes.split_at_checked(head.frame_len).map(|(frame, rest)| (head.frame(frame), rest)))
    }

    /// As [`split`](Self::split), but answers as soon as the header is there.
    ///
    /// # Errors
    /// As for `split`. A checksum is tested if the whole frame is there.
    #[cfg_attr(speed, inline(always))]
    pub fn peek(&self, bytes: &[u8]) -> Result<Option<Head>> {
        Self::peek_with(self, bytes)
    }

    #[cfg_attr(speed, inline(always))]
    pub(crate) fn peek_with(source: &impl Borrow<Self>, bytes: &[u8]) -> Result<Option<Head>> {
        #[cfg(target_pointer_width = "64")]
        if let Some(head) = source.borrow().word.unpack(bytes) {
            return Ok(Some(head));
        }
        Self::read_fields(source, bytes)
    }

    #[cfg_attr(speed, inline(never))]
    pub(super) fn read_fields<L: Borrow<Self>>(source: &L, bytes: &[u8]) -> Result<Option<Head>> {
        let (mut r, mut header, mut extras) = (Reader::new(bytes), Header::default(), 0);
        let (layout, mut length, mut length_end) = (source.borrow(), 0, 0);
        'header: {
            each_field!(field in layout: L, {
                let Some(raw) = field.width.read(layout.order, &mut r)? else {
                    if length_end != 0 {
                        layout.body_len(length, length_end, layout.after_length)?;
                    }
                    return Ok(None);
                };
                let mut value = raw;
                if field.is_masked() {
                    value = ((raw as u32 & field.value) >> field.shift()).into();
                    header.flags = raw as u32 & !field.value;
                }
                let narrow = u32::try_from(value).map_err(|_| Error::TooWide { part: field.part, max: u32::MAX });
                match field.part {
                    Part::Length if value > field.max_positive() => {
                        let negative = (raw | !field.width.bits()).cast_signed();
                        return Err(Error::NegativeLength(i32::try_from(negative).unwrap_or(i32::MIN)));
                    }
                    Part::Length => (length, length_end) = (saturate(value), bytes.len() - r.rest().len()),
                    Part::Id => header.id = narrow?,
                    Part::Seq => header.seq = narrow?,
                    Part::Flags => header.flags = narrow?,
                    Part::Reply => header.reply = value != 0,
                    Part::Extra => (header.extra[extras & 1], extras) = (value, extras + 1),
                    Part::Constant if narrow? == field.value => {}
                    Part::Constant => return Err(Error::Constant { expected: field.value, found: narrow? }),
                }
                if field.ends_header(raw) {
                    break 'header;
                }
            });
        }
        let header_len = bytes.len() - r.rest().len();
        let after = (header_len - length_end) as u8;
        let body_len = layout.body_len(length, length_end, (after, after))?;
        if let Some(sum) = layout.checksum
            && let Some((summed, trailer)) = bytes.split_at_checked(header_len + body_len)
            && let Some(found) = layout.trailer.read(layout.order, &mut Reader::new(trailer))?
        {
            let expected = sum(summed) & layout.trailer.bits() as u32;
            if found != expected.into() {
                return Err(Error::Checksum { expected, found: found as u32 });
            }
        }
        Ok(Some(Head { header, header_len, body_len, frame_len: header_len + body_len + layout.trailer_len() }))
    }

    /// The body that `length` announces, where between `fewest` and `most` header bytes follow its field. It fails
    /// only if no such header can make the length right.
    fn body_len(&self, length: usize, length_end: usize, (fewest, most): (u8, u8)) -> Result<usize> {
        let len = length.checked_add_signed(self.adjustment().into());
        let min = self.counted(length_end, fewest.into()) + self.min_body as usize;
        let len = match len {
            Some(len) if len >= min => len,
            None if self.adjustment() > 0 => length,
            _ => return Err(Error::TooSmall { len: len.unwrap_or(0), min }),
        };
        match len.saturating_sub(self.counted(length_end, most.into())) {
            len if len > self.max_body() => Err(Error::TooLarge { len, max: self.max_body() }),
            len => Ok(len),
        }
    }
}
