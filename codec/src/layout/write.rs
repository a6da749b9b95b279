//! The framer.

use super::{Layout, MAX_FIELDS, Part};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::frame::ToFrame;
use crate::header::Header;
use crate::tagged;
use crate::writer::Writer;

impl Layout {
    /// Encodes a whole frame, and returns its length.
    ///
    /// # Errors
    /// The body is too large or too small for the layout, a header value does not fit, a SimpleRPC call lacks its role
    /// id, or the buffer is [`Full`](Error::Full). The buffer is then as it was.
    #[inline]
    pub fn encode(&self, frame: &impl ToFrame, buf: &mut (impl Buffer + ?Sized)) -> Result<usize> {
        buf.append(|w| self.write(frame, None, w))
    }

    /// As [`encode`](Self::encode), in one pass into a [`Writer`]. `role` goes before a SimpleRPC call to the server.
    ///
    /// # Errors
    /// As for `encode`, except that [`Writer::finish`] reports a lack of room. After an error, drop the writer.
    #[cfg_attr(speed, inline(always))]
    pub fn write(&self, frame: &impl ToFrame, role: Option<&str>, w: &mut Writer<'_>) -> Result<()> {
        let (start, reserved) = (w.position(), usize::from(self.shortest));
        w.claim(reserved);
        let body_start = w.position();
        if frame.needs_role() {
            tagged::write(w, &role.ok_or(Error::NoRole)?)?;
        }
        frame.write_body(w)?;
        let body_len = w.position() - body_start;
        #[cfg(target_pointer_width = "64")]
        if self.word.pack(&frame.header(), body_len, w.patch(start, reserved).unwrap_or_default()) {
            return Ok(());
        }
        w.aside(|w| self.seal(frame.header(), start, body_len, w))
    }

    /// Puts the header in the room reserved at `start`, and the trailer after the body.
    #[inline(never)]
    pub(super) fn seal(&self, header: Header, start: usize, body_len: usize, w: &mut Writer<'_>) -> Result<()> {
        if body_len > self.max_body() {
            return Err(Error::TooLarge { len: body_len, max: self.max_body() });
        }
        if body_len < self.min_body as usize {
            return Err(Error::TooSmall { len: body_len, min: self.min_body as usize });
        }
        // The length may count header bytes, whose number may depend on the length. Start low, and let it settle.
        let (mut bytes, mut counted) = ([0; 10 * MAX_FIELDS], self.counted(0, self.after_length.0.into()));
        let header_len = loop {
            let length = (body_len + counted).checked_add_signed(-isize::from(self.adjustment()));
            let mut fields = Writer::new(&mut bytes);
            let length_end = self.write_fields(header, length.unwrap_or(0), &mut fields)?;
            let actual = self.counted(length_end, fields.position() - length_end);
            match length {
                _ if actual != counted => counted = actual,
                None => return Err(Error::TooSmall { len: body_len + counted, min: self.adjustment() as usize }),
                Some(_) => break fields.position(),
            }
        };
        w.splice(start, self.shortest.into(), bytes.get(..header_len).unwrap_or_default());
        if let Some(sum) = self.checksum {
            let value = w.since(start).map_or(0, |frame| sum(frame));
            self.trailer.write(self.order, value.into(), w);
        }
        Ok(())
    }

    /// Writes the header's fields, and returns where the length's ends.
    fn write_fields(&self, mut left: Header, length: usize, w: &mut Writer<'_>) -> Result<usize> {
        use core::mem::take;
        let (mut length_end, mut extras) = (0, 0);
        for field in self.fields() {
            let mut raw = match field.part {
                Part::Length => length as u64,
                Part::Id => take(&mut left.id).into(),
                Part::Seq => take(&mut left.seq).into(),
                Part::Flags => take(&mut left.flags).into(),
                Part::Reply => left.reply.into(),
                Part::Extra => take(&mut left.extra[extras & 1]),
                Part::Constant => field.value.into(),
            };
            extras += usize::from(field.part == Part::Extra);
            let max = if field.part == Part::Length { field.max_positive() } else { field.max() };
            if raw > max {
                return Err(Error::TooWide { part: field.part, max: u32::try_from(max).unwrap_or(u32::MAX) });
            }
            if field.is_masked() {
                let spare = field.width.bits() as u32 & !field.value;
                if left.flags & !spare != 0 {
                    return Err(Error::TooWide { part: Part::Flags, max: spare });
                }
                raw = ((raw as u32) << field.shift() | take(&mut left.flags)).into();
            }
            field.width.write(self.order, raw, w);
            if field.part == Part::Length {
                length_end = w.position();
            }
            if field.ends_header(raw) {
                break;
            }
        }
        let part = match left {
            Header { id: 1.., .. } => Part::Id,
            Header { seq: 1.., .. } => Part::Seq,
            Header { flags: 1.., .. } => Part::Flags,
            Header { extra: [0, 0], .. } => return Ok(length_end),
            _ => Part::Extra,
        };
        Err(Error::TooWide { part, max: 0 })
    }
}
