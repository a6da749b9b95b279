//! Protobuf fields without a schema: reading, skipping, and setting one in bytes already written.

use crate::error::{Error, Result, saturate};
use crate::reader::Reader;
use crate::writer::Writer;

pub(super) const VARINT: u32 = 0;
pub(super) const FIXED64: u32 = 1;
pub(super) const DELIMITED: u32 = 2;
const GROUP: u32 = 3;
const GROUP_END: u32 = 4;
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
    Fields(Reader::new(body))
}

/// The iterator of [`fields`]. An error is its last item.
#[derive(Debug, Clone)]
pub struct Fields<'a>(Reader<'a>);

impl<'a> Fields<'a> {
    /// The bytes of the fields not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0.rest()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, Raw<'a>)>;

    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest().is_empty() {
            return None;
        }
        let field = read_key(&mut self.0).and_then(|key| Ok((key >> 3, read_value(&mut self.0, key)?)));
        Some(field.inspect_err(|_| self.0 = Reader::new(&[])))
    }
}

pub(super) fn wrong_type(key: u32) -> Error {
    Error::WireType { field: key >> 3, found: key as u8 & 7 }
}

#[cfg_attr(speed, inline(always))]
pub(super) fn read_key(r: &mut Reader<'_>) -> Result<u32> {
    match u32::try_from(r.varint()?) {
        Ok(key) if key & 7 <= FIXED32 => Ok(key),
        Ok(key) => Err(wrong_type(key)),
        Err(_) => Err(Error::Varint),
    }
}

#[cfg_attr(speed, inline(always))]
pub(super) fn read_bytes<'a>(r: &mut Reader<'a>) -> Result<&'a [u8]> {
    let len = r.varint()?;
    r.bytes(saturate(len))
}

/// Reads the value after `key`.
#[cfg_attr(speed, inline(always))]
pub(super) fn read_value<'a>(r: &mut Reader<'a>, key: u32) -> Result<Raw<'a>> {
    Ok(match key & 7 {
        _ if key >> 3 == 0 => return Err(wrong_type(key)),
        VARINT => Raw::Varint(r.varint()?),
        DELIMITED => Raw::Bytes(read_bytes(r)?),
        FIXED32 => Raw::Fixed32(u32::from_le_bytes(r.array()?)),
        FIXED64 => Raw::Fixed64(u64::from_le_bytes(r.array()?)),
        GROUP => Raw::Group(r.nested(|r| read_group(r, key >> 3))?),
        _ => return Err(wrong_type(key)),
    })
}

#[inline(never)]
fn read_group<'a>(r: &mut Reader<'a>, number: u32) -> Result<&'a [u8]> {
    let mut start = *r;
    loop {
        let len = start.rest().len() - r.rest().len();
        match read_key(r)? {
            end if end == key(number, GROUP_END) => return start.bytes(len),
            inner => read_value(r, inner)?,
        };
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
