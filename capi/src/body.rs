//! Reading and writing a body, one value at a time.

use crate::call::field_number;
use crate::pointer::{fw_bytes, given, start_of};
use crate::status::{Result, fail, fw_status, fw_status::*, guard};
use crate::value::*;
use core::mem::MaybeUninit;
use framewire::plain::{Plain, Varint};
use framewire::proto::{self, Natural, Raw, support};
use framewire::tagged::{self, Char, Value};
use framewire::{BigEndian, Encode, Error, LittleEndian, Reader, Writer};

/// A plain format: the type of the count before strings and bytes, plus `FW_LITTLE_ENDIAN` or nothing. That type is
/// `FW_U8`, `FW_U16`, `FW_I16`, `FW_U32`, `FW_I32`, `FW_U64` or `FW_VARINT`.
pub type fw_plain = u32;

/// Makes a plain format little-endian. C#'s `BinaryWriter` is `FW_LITTLE_ENDIAN | FW_VARINT`.
pub const FW_LITTLE_ENDIAN: fw_plain = 0x100;

/// QFramework's plain format: big-endian, with `FW_I32` counts.
pub const FW_QFRAMEWORK: fw_plain = FW_I32;

/// A body being written. Set `data` and `size`, and zero the rest.
#[repr(C)]
#[derive(Debug)]
pub struct fw_writer {
    /// The buffer.
    pub data: *mut u8,
    /// The bytes that the buffer has.
    pub size: usize,
    /// The bytes written.
    pub len: usize,
    /// The first error. Later writes do nothing but return it, so it is enough to check the last.
    pub status: fw_status,
}

/// Adds what `write` makes of `value` to `writer`.
///
/// # Safety
/// The crate's rules hold for both.
unsafe fn append(
    writer: Option<&mut fw_writer>,
    value: &fw_value,
    write: impl FnOnce(Value<'_>, &mut Writer<'_>) -> Result<()>,
) -> fw_status {
    let writer = match given(writer, "writer") {
        Ok(writer) if writer.status == FW_OK => writer,
        Ok(writer) => return writer.status,
        Err(failed) => return failed.0,
    };
    writer.status = guard(|| {
        let start = start_of(writer.data, writer.size, "writer.data")?.as_ptr();
        let spare = writer.size.checked_sub(writer.len);
        let spare = spare.ok_or_else(|| fail(FW_ERROR_ARGUMENT, "the writer's `len` exceeds its `size`"))?;
        // SAFETY: the caller vouches for the value.
        let value = unsafe { value.get() }?;
        // C's buffer may be uninitialised, so only as much as the value can take is zeroed and borrowed.
        let room = spare.min(payload_len(value) + MAX_OVERHEAD);
        // SAFETY: the room lies within the caller's buffer, which the value does not overlap.
        let mut w = Writer::new(unsafe {
            start.add(writer.len).write_bytes(0, room);
            core::slice::from_raw_parts_mut(start.add(writer.len), room)
        });
        write(value, &mut w)?;
        writer.len += w.finish()?;
        Ok(FW_OK)
    });
    writer.status
}

/// More than any format takes for a number, or before a string: a protobuf key and a varint have up to 15 bytes.
const MAX_OVERHEAD: usize = 16;

fn payload_len(value: Value<'_>) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Message(bytes) => bytes.len(),
        _ => 0,
    }
}

/// Gives the value that `read` takes from the front of `rest`. After an error `rest` is as it was.
///
/// # Safety
/// The crate's rules hold for `rest`.
unsafe fn take(
    rest: Option<&mut fw_bytes>,
    value: Option<&mut MaybeUninit<fw_value>>,
    read: impl FnOnce(&[u8]) -> Result<(fw_value, &[u8])>,
) -> fw_status {
    guard(|| {
        let (rest, value) = (given(rest, "rest")?, given(value, "value")?);
        // SAFETY: the caller vouches for the bytes.
        let (found, after) = read(unsafe { rest.get("rest.data") }?)?;
        value.write(found);
        *rest = after.into();
        Ok(FW_OK)
    })
}

/// The error for reading past the last value.
const AT_END: Error = Error::Short { needed: 1, available: 0 };

/// Writes a SimpleRPC argument. A call to the server starts with its role id, as a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_write_tagged(writer: Option<&mut fw_writer>, value: fw_value) -> fw_status {
    let write = |tagged: Value<'_>, w: &mut Writer<'_>| match value.r#type {
        FW_VARINT => Err(no_such_type(FW_VARINT)),
        _ => Ok(tagged.write(w)?),
    };
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { append(writer, &value, write) }
}

/// Takes a SimpleRPC argument of `type`, which may be `FW_ANY`, from the front of `rest`. After an error `rest` is as
/// it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_read_tagged(
    rest: Option<&mut fw_bytes>,
    r#type: fw_type,
    value: Option<&mut MaybeUninit<fw_value>>,
) -> fw_status {
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { take(rest, value, |bytes| read_tagged(bytes, r#type)) }
}

fn read_tagged(bytes: &[u8], expected: fw_type) -> Result<(fw_value, &[u8])> {
    let mut values = tagged::values(bytes);
    let found = fw_value::from(values.next().ok_or(AT_END)??);
    match expected {
        _ if expected == FW_ANY || expected == found.r#type => Ok((found, values.rest())),
        FW_BOOL..=FW_F64 | FW_STRING | FW_BYTES => {
            Err(Error::WrongTag { expected: expected as u8, found: found.r#type as u8 }.into())
        }
        _ => Err(no_such_type(expected)),
    }
}

/// Evaluates `$body` with `$name` as the type of the plain format `$format`.
macro_rules! in_format {
    ($format:expr, $name:ident => $body:expr) => {
        in_format!($format, $name => $body; FW_U8 u8, FW_U16 u16, FW_I16 i16, FW_U32 u32, FW_I32 i32, FW_U64 u64,
            FW_VARINT Varint)
    };
    ($format:expr, $name:ident => $body:expr; $($count:ident $prefix:ty),*) => {
        match ($format & !FW_LITTLE_ENDIAN, $format & FW_LITTLE_ENDIAN != 0) {
            $(($count, false) => { type $name = Plain<BigEndian, $prefix>; $body })*
            $(($count, true) => { type $name = Plain<LittleEndian, $prefix>; $body })*
            _ => return Err(fail(FW_ERROR_ARGUMENT, format_args!("{:#x} is no plain format", $format))),
        }
    };
}

/// Writes a field of a plain body. A list is its count and then its items, and a struct is its fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_write_plain(
    writer: Option<&mut fw_writer>,
    format: fw_plain,
    value: fw_value,
) -> fw_status {
    let write = |field: Value<'_>, w: &mut Writer<'_>| {
        in_format!(format, F => match field {
            Value::U64(number) if value.r#type == FW_VARINT => w.varint(number),
            Value::Bool(value) => F::write(w, &value)?,
            Value::I8(value) => F::write(w, &value)?,
            Value::U8(value) => F::write(w, &value)?,
            Value::I16(value) => F::write(w, &value)?,
            Value::U16(value) | Value::Char(Char(value)) => F::write(w, &value)?,
            Value::I32(value) => F::write(w, &value)?,
            Value::U32(value) => F::write(w, &value)?,
            Value::I64(value) => F::write(w, &value)?,
            Value::U64(value) => F::write(w, &value)?,
            Value::F32(value) => F::write(w, &value)?,
            Value::F64(value) => F::write(w, &value)?,
            Value::String(value) => F::write(w, &value)?,
            Value::Message(value) => F::write(w, &value)?,
        });
        Ok(())
    };
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { append(writer, &value, write) }
}

/// Takes a plain field of `type` from the front of `rest`. After an error `rest` is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_read_plain(
    rest: Option<&mut fw_bytes>,
    format: fw_plain,
    r#type: fw_type,
    value: Option<&mut MaybeUninit<fw_value>>,
) -> fw_status {
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { take(rest, value, |bytes| read_plain(bytes, format, r#type)) }
}

fn read_plain(bytes: &[u8], format: fw_plain, expected: fw_type) -> Result<(fw_value, &[u8])> {
    let r = &mut Reader::new(bytes);
    let value = in_format!(format, F => match expected {
        FW_VARINT => return Ok((fw_value::varint(r.varint()?), r.rest())),
        FW_BOOL => Value::Bool(F::read(r)?),
        FW_CHAR => Value::Char(Char(F::read(r)?)),
        FW_I8 => Value::I8(F::read(r)?),
        FW_U8 => Value::U8(F::read(r)?),
        FW_I16 => Value::I16(F::read(r)?),
        FW_U16 => Value::U16(F::read(r)?),
        FW_I32 => Value::I32(F::read(r)?),
        FW_U32 => Value::U32(F::read(r)?),
        FW_I64 => Value::I64(F::read(r)?),
        FW_U64 => Value::U64(F::read(r)?),
        FW_F32 => Value::F32(F::read(r)?),
        FW_F64 => Value::F64(F::read(r)?),
        FW_STRING => Value::String(F::read(r)?),
        FW_BYTES => Value::Message(F::read(r)?),
        _ => return Err(no_such_type(expected)),
    });
    Ok((value.into(), r.rest()))
}

/// Writes the protobuf field `field`, even if it is zero. Integers and bools become varints, `FW_F32` and `FW_F64`
/// take 4 and 8 bytes, and a nested message is `FW_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_write_proto(writer: Option<&mut fw_writer>, field: u32, value: fw_value) -> fw_status {
    fn keyed<'a, T: support::Value<'a, Natural>>(field: u32, value: T, w: &mut Writer<'_>) -> Result<()> {
        match field_number(field)? {
            0 => Err(fail(FW_ERROR_ARGUMENT, "field numbers start at 1")),
            _ => Ok(value.write(support::key(field, T::WIRE_TYPE), w)?),
        }
    }
    let write = |value: Value<'_>, w: &mut Writer<'_>| match value {
        Value::Bool(value) => keyed(field, value, w),
        Value::I8(value) => keyed(field, i64::from(value), w),
        Value::U8(value) => keyed(field, u64::from(value), w),
        Value::I16(value) => keyed(field, i64::from(value), w),
        Value::U16(value) | Value::Char(Char(value)) => keyed(field, u64::from(value), w),
        Value::I32(value) => keyed(field, value, w),
        Value::U32(value) => keyed(field, value, w),
        Value::I64(value) => keyed(field, value, w),
        Value::U64(value) => keyed(field, value, w),
        Value::F32(value) => keyed(field, value, w),
        Value::F64(value) => keyed(field, value, w),
        Value::String(value) => keyed(field, value, w),
        Value::Message(value) => keyed(field, value, w),
    };
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { append(writer, &value, write) }
}

/// Takes a protobuf field from the front of `rest`, and gives its number. The wire has only four types: `FW_VARINT`,
/// `FW_F32` and `FW_F64`, which also stand for fixed integers, and `FW_BYTES`. After an error `rest` is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_read_proto(
    rest: Option<&mut fw_bytes>,
    field: Option<&mut MaybeUninit<u32>>,
    value: Option<&mut MaybeUninit<fw_value>>,
) -> fw_status {
    // SAFETY: the crate's rules hold for the arguments.
    unsafe { take(rest, value, |bytes| read_proto(bytes, given(field, "field")?)) }
}

fn read_proto<'a>(bytes: &'a [u8], field: &mut MaybeUninit<u32>) -> Result<(fw_value, &'a [u8])> {
    let mut fields = proto::fields(bytes);
    let (number, raw) = fields.next().ok_or(AT_END)??;
    field.write(number);
    let value = match raw {
        Raw::Varint(number) => fw_value::varint(number),
        Raw::Fixed32(u32) => fw_value { r#type: FW_F32, r#as: fw_contents { u32 } },
        Raw::Fixed64(u64) => fw_value { r#type: FW_F64, r#as: fw_contents { u64 } },
        Raw::Bytes(bytes) | Raw::Group(bytes) => Value::Message(bytes).into(),
    };
    Ok((value, fields.rest()))
}
