//! Tagged bodies: SimpleRPC's arguments, each a tag byte and a little-endian value, up to the end of the frame.
//!
//! ```text
//! 09 7d 00 00 00            i32 125
//! 12 02 00 00 00 70 31      string "p1"
//! 13 02 00 00 00 08 0a      a protobuf message, whose type is not named
//! ```

use crate::body::Encode;
use crate::bound;
use crate::error::{Error, Result};
use crate::fast;
use crate::plain::{Plain, Prefix};
use crate::proto;
use crate::reader::Reader;
use crate::store::{Stored, each_string};
use crate::writer::Writer;
use byteorder::LittleEndian;

/// What follows a tag.
type Untagged = Plain<LittleEndian, i32>;

const STRING: u8 = 18;
const MESSAGE: u8 = 19;

/// Reads one argument.
///
/// # Errors
/// [`Error::WrongTag`] if it has another type, or the error of a short or malformed value.
///
/// ```
/// use framewire::{Reader, tagged};
///
/// assert_eq!(tagged::read(&mut Reader::new(b"\x09\x7d\0\0\0")), Ok(125_i32));
/// ```
#[cfg_attr(speed, inline(always))]
pub fn read<'a, T: Arg<'a>>(r: &mut Reader<'a>) -> Result<T> {
    match r.array()? {
        [tag] if tag == T::TAG => T::read_untagged(r),
        [found] => {
            fast::unlikely();
            Err(Error::WrongTag { expected: T::TAG, found })
        }
    }
}

/// Writes one argument.
///
/// # Errors
/// That of a message which cannot be encoded.
#[cfg_attr(speed, inline(always))]
pub fn write<'a, T: Arg<'a>>(w: &mut Writer<'_>, value: &T) -> Result<()> {
    value.write_tagged(w)
}

/// A type that SimpleRPC has a tag for. See [`read`] and [`write()`].
#[diagnostic::on_unimplemented(
    message = "SimpleRPC has no tag for `{Self}`",
    note = "use a number, bool, `tagged::Char`, string or protobuf message; put lists and bytes in a message"
)]
pub trait Arg<'a>: Sized {
    /// The byte before the value.
    const TAG: u8;
    /// The most bytes that it takes, with its tag.
    const MAX_LEN: Option<usize>;

    #[doc(hidden)]
    fn write_tagged(&self, w: &mut Writer<'_>) -> Result<()>;
    #[doc(hidden)]
    fn read_untagged(r: &mut Reader<'a>) -> Result<Self>;
}

/// A C# `char`: one UTF-16 unit, which may be half of a surrogate pair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Char(pub u16);

macro_rules! scalars {
    ($($variant:ident($ty:ty) = $tag:literal $(as $field:tt)?,)*) => {
        $(impl<'a> Arg<'a> for $ty {
            const TAG: u8 = $tag;
            const MAX_LEN: Option<usize> = Some(1 + size_of::<Self>());

            #[cfg_attr(speed, inline(always))]
            fn write_tagged(&self, w: &mut Writer<'_>) -> Result<()> {
                let Some([tag, value @ ..]) = w.claim(1 + size_of::<Self>()) else { return Ok(()) };
                *tag = $tag;
                Untagged::write(&mut Writer::new(value), &(*self)$(.$field)?)
            }

            #[cfg_attr(speed, inline(always))]
            fn read_untagged(r: &mut Reader<'a>) -> Result<Self> {
                let value = Untagged::read(r)?;
                $(let value = Self { $field: value };)?
                Ok(value)
            }
        })*

        /// An argument of any type, for calls without a schema. A slice of them is a body.
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum Value<'a> {
            $(#[doc = concat!("Tag ", $tag, ".")] $variant($ty),)*
            /// Tag 18.
            String(&'a str),
            /// Tag 19: the bytes of a protobuf message.
            Message(&'a [u8]),
        }

        impl<'a> Value<'a> {
            #[cfg_attr(speed, inline(always))]
            fn read(r: &mut Reader<'a>) -> Result<Self> {
                Ok(match r.array()? {
                    $([$tag] => Self::$variant(Arg::read_untagged(r)?),)*
                    [STRING] => Self::String(Untagged::read(r)?),
                    [MESSAGE] => Self::Message(Untagged::read(r)?),
                    [tag] => return Err(Error::UnknownTag(tag)),
                })
            }
        }

        impl Encode for Value<'_> {
            #[cfg_attr(speed, inline(always))]
            fn write(&self, w: &mut Writer<'_>) -> Result<()> {
                match self {
                    $(Self::$variant(value) => value.write_tagged(w),)*
                    Self::String(text) => text.write_tagged(w),
                    Self::Message(bytes) => write_message(w, *bytes),
                }
            }
        }

        $(impl From<$ty> for Value<'_> {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

scalars! {
    Bool(bool) = 3,
    Char(Char) = 4 as 0,
    I8(i8) = 5,
    U8(u8) = 6,
    I16(i16) = 7,
    U16(u16) = 8,
    I32(i32) = 9,
    U32(u32) = 10,
    I64(i64) = 11,
    U64(u64) = 12,
    F32(f32) = 13,
    F64(f64) = 14,
}

/// A tag and a byte count.
#[inline]
fn head(tag: u8, len: usize) -> Result<[u8; 5]> {
    let [a, b, c, d] = i32::try_from(len).map_err(|_| Error::TooLarge { len, max: i32::MAX as usize })?.to_le_bytes();
    Ok([tag, a, b, c, d])
}

macro_rules! string {
    ([$($generics:tt)*] $ty:ty) => {
        impl<'a, $($generics)*> Arg<'a> for $ty {
            const TAG: u8 = STRING;
            const MAX_LEN: Option<usize> = bound::sum(&[Some(5), <Self as Stored<str>>::CAPACITY]);

            #[cfg_attr(speed, inline(always))]
            fn write_tagged(&self, w: &mut Writer<'_>) -> Result<()> {
                w.headed(&head(STRING, self.len())?, self.as_bytes(), fast::copy_short);
                Ok(())
            }

            #[cfg_attr(speed, inline(always))]
            fn read_untagged(r: &mut Reader<'a>) -> Result<Self> {
                Untagged::read(r)
            }
        }
    };
}

each_string!(string);

impl<'a, M: proto::Body<'a>> Arg<'a> for M {
    const TAG: u8 = MESSAGE;
    const MAX_LEN: Option<usize> = bound::sum(&[Some(5), <M as Encode>::MAX_LEN]);

    #[inline]
    fn write_tagged(&self, w: &mut Writer<'_>) -> Result<()> {
        write_message(w, self)
    }

    #[inline]
    fn read_untagged(r: &mut Reader<'a>) -> Result<Self> {
        let len = i32::read_count::<LittleEndian>(r)?;
        proto::decode(r.bytes(len)?)
    }
}

#[inline]
fn write_message(w: &mut Writer<'_>, message: &(impl Encode + ?Sized)) -> Result<()> {
    let at = w.position();
    w.claim(5);
    let start = w.position();
    message.write(w)?;
    let head = head(MESSAGE, w.position() - start)?;
    if let Some(room) = w.patch(at, head.len()) {
        fast::copy(room, &head);
    }
    Ok(())
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text)
    }
}

impl Encode for [Value<'_>] {
    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        self.iter().try_for_each(|value| value.write(w))
    }
}

/// The arguments in `body`, without a schema. In a call to the server the first is the role id.
///
/// ```
/// use framewire::tagged::{self, Value};
///
/// let args: Result<Vec<_>, _> = tagged::values(b"\x03\x01\x12\x02\0\0\0hi").collect();
/// assert_eq!(args, Ok(vec![Value::Bool(true), Value::String("hi")]));
/// ```
#[inline]
pub fn values(body: &[u8]) -> Values<'_> {
    Values(Reader::new(body))
}

/// The iterator of [`values`]. An error is its last item.
#[derive(Debug, Clone)]
pub struct Values<'a>(Reader<'a>);

impl<'a> Values<'a> {
    /// The bytes of the arguments not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.0.rest()
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Result<Value<'a>>;

    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest().is_empty() {
            return None;
        }
        Some(Value::read(&mut self.0).inspect_err(|_| self.0 = Reader::new(&[])))
    }
}
