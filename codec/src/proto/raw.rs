//! Protobuf fields without a schema: reading, skipping, and setting one in bytes already written.

use super::input::Span;
use crate::error::Result;
use crate::writer::Writer;

pub(super) const VARINT: u32 = 0;
pub(super) const FIXED64: u32 = 1;
pub(super) const DELIMITED: u32 = 2;
pub(super) const GROUP: u32 = 3;
pub(super) const GROUP_END: u32 = 4;
pub(super) const FIXED32: u32 = 5;

/// The key of field `number` with a wire type.
#[inline(always)]
pub const fn key(number: u32, wire_type: u32) -> u32 {
    number << 3 | wire_type
}

/// A field's value as the wire has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Raw<'a> {
    /// An integer, a bool or an enum.
    Varint(u64),
    /// A `float`, `fixed32` or `sfixed32`.
    Fixed32(u32),
    /// A `double`, `fixed64` or `sfixed64`.
    Fixed64(u64),
    /// A string, bytes, a message or a packed list.
    Bytes(&'a [u8]),
    /// The fields of a proto2 group.
    Group(&'a [u8]),
}

/// The top-level fields of `body` with their numbers, in wire order.
///
/// ```
/// use framewire::proto::{self, Raw};
///
/// assert_eq!(proto::fields(b"\x08\x96\x01").next(), Some(Ok((1, Raw::Varint(150)))));
/// ```
#[inline]
pub fn fields(body: &[u8]) -> Fields<'_> {
    Fields { body, pos: 0 }
}

/// The iterator of [`fields`]. An error is its last item.
#[derive(Debug, Clone)]
pub struct Fields<'a> {
    /// All of it, so that a varint near its end still has eight bytes to be loaded from.
    body: &'a [u8],
    pos: usize,
}

impl<'a> Fields<'a> {
    /// The bytes of the fields not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.body.get(self.pos..).unwrap_or_default()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, Raw<'a>)>;

    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest().is_empty() {
            return None;
        }
        let (pos, mut field) = (core::mem::replace(&mut self.pos, self.body.len()), (0, Raw::Varint(0)));
        Some(Span::new(self.body).and_then(
            #[cfg_attr(speed, inline(always))]
            |mut span| {
                span.pos = pos as u32;
                span.read(
                    #[cfg_attr(speed, inline(always))]
                    |input| {
                        let key = input.key();
                        field = (key >> 3, input.value(key));
                    },
                )?;
                self.pos = span.pos as usize;
                Ok(field)
            },
        ))
    }
}

/// Sets the varint field `number` in the message that `w` has written since `start`, where field order puts it. Zero
/// removes it. Working on bytes serves derived types, prost's types and raw bodies alike.
pub(crate) fn set_varint(w: &mut Writer<'_>, start: usize, number: u32, value: u64) -> Result<()> {
    // A writer that only counts has no bytes to search. It gets a size that is enough.
    let (mut at, mut old) = (w.position(), 0);
    if let Some(body) = w.since(start) {
        let mut fields = fields(body);
        let mut before = body.len();
        let mut place = None;
        while let Some(field) = fields.next() {
            let (found, _) = field?;
            if found == number {
                (place, old) = (Some(before), before - fields.rest().len());
            } else if found > number {
                place = place.or(Some(before));
            }
            before = fields.rest().len();
        }
        at -= place.unwrap_or(0);
    }
    let mut field = [0; 16];
    let mut new = Writer::new(&mut field);
    if value != 0 {
        new.keyed_varint(key(number, VARINT), value);
    }
    let len = new.finish()?;
    w.splice(at, old, field.get(..len).unwrap_or_default());
    Ok(())
}
