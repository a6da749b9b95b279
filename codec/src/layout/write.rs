//! The framer.

use super::{Layout, Part};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::frame::ToFrame;
use crate::header::Header;
use crate::tagged;
use crate::writer::Writer;
use core::borrow::Borrow;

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
        Self::write_with(self, frame, role, w)
    }

    #[cfg_attr(speed, inline(always))]
    pub(crate) fn write_with(
        source: &impl Borrow<Self>,
        frame: &impl ToFrame,
        role: Option<&str>,
        w: &mut Writer<'_>,
    ) -> Result<()> {
        let (start, reserved) = (w.position(), usize::from(source.borrow().shortest));
        w.claim(reserved);
        let body_start = w.position();
        if frame.needs_role() {
            tagged::write(w, &role.ok_or(Error::NoRole)?)?;
        }
        frame.write_body(w)?;
        let body_len = w.position() - body_start;
        #[cfg(target_pointer_width = "64")]
        if source.borrow().word.pack(&frame.header(), body_len, w.patch(start, reserved).unwrap_or_default()) {
            return Ok(());
        }
        w.aside(|w| Self::seal(source, frame.header(), start, body_len, w))
    }

    /// Puts the header in the room reserved at `start`, and the trailer after the body.
    #[cfg_attr(speed, inline(never))]
    pub(super) fn seal(
        source: &impl Borrow<Self>,
        header: Header,
        start: usize,
        body_len: usize,
        w: &mut Writer<'_>,
    ) -> Result<()> {
        let layout = source.borrow();
        if body_len > layout.max_body() {
            return Err(Error::TooLarge { len: body_len, max: layout.max_body() });
        }
        if body_len < layout.min_body as usize {
            return Err(Error::TooSmall { len: body_len, min: layout.min_body as usize });
        }
        // The length may count header bytes, whose number may depend on the length. Start low, and let it settle.
        let mut header_len = usize::from(layout.shortest);
        let after = usize::from(layout.after_length.0);
        let mut counted = layout.counted(header_len - after, after);
        loop {
            let length = (body_len + counted).checked_add_signed(-isize::from(layout.adjustment()));
            let mut fields = Writer::new(w.patch(start, header_len).unwrap_or_default());
            let length_end = Self::write_fields(source, header, length.unwrap_or(0), &mut fields)?;
            let written = fields.position();
            match length {
                _ if !layout.fixed && written > header_len => {
                    w.resize(start, header_len, written);
                    (header_len, counted) = (written, layout.counted(length_end, written - length_end));
                }
                None => return Err(Error::TooSmall { len: body_len + counted, min: layout.adjustment() as usize }),
                Some(_) => break,
            }
        }
        if let Some(sum) = layout.checksum {
            let value = w.since(start).map_or(0, |frame| sum(frame));
            layout.trailer.write(layout.order, value.into(), w);
        }
        Ok(())
    }

    /// Writes the header's fields, and returns where the length's ends.
    fn write_fields<L: Borrow<Self>>(source: &L, mut left: Header, length: usize, w: &mut Writer<'_>) -> Result<usize> {
        use core::mem::take;
        let (layout, mut length_end, mut extras) = (source.borrow(), 0, 0);
        'header: {
            each_field!(field in layout: L, {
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
                field.width.write(layout.order, raw, w);
                if field.part == Part::Length {
                    length_end = w.position();
                }
                if field.ends_header(raw) {
                    break 'header;
                }
            });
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
