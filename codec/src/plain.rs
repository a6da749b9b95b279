//! Plain bodies: fields in declaration order, with no tags. The defaults are QFramework's.
//!
//! ```text
//! 00 00 00 01            i32 1           numbers have their own width; floats are IEEE; a bool is one byte
//! 00 00 00 02 68 69      "hi"            strings, bytes and lists follow a count
//! ```
//!
//! Structs and arrays are their items, inline. Bytes after the last field are ignored.

use crate::bound;
use crate::error::{Error, Result, saturate};
use crate::fast::{self, WIDE};
use crate::reader::Reader;
use crate::store::{Sink, Stored, Visit, each_list, each_string};
use crate::view::{Cursor, Source, View};
use crate::writer::Writer;
use byteorder::{BigEndian, ByteOrder};
use core::marker::PhantomData;

/// The plain format in byte order `O`, with counts of type `P`. It reads and writes fields by hand:
///
/// ```
/// use framewire::{Decode, Encode, Message, Reader, Result, Writer, plain::QFramework};
///
/// struct Say<'a> { room: i16, text: &'a str }
///
/// impl Encode for Say<'_> {
///     fn write(&self, w: &mut Writer) -> Result<()> {
///         QFramework::write(w, &self.room)?;
///         QFramework::write(w, &self.text)
///     }
/// }
///
/// impl<'a> Decode<'a> for Say<'a> {
///     fn from_body(body: &'a [u8]) -> Result<Self> {
///         let r = &mut Reader::new(body);
///         Ok(Self { room: QFramework::read(r)?, text: QFramework::read(r)? })
///     }
/// }
///
/// impl Message for Say<'_> {
///     const ID: u32 = 7;
/// }
///
/// assert_eq!(Say::from_body(b"\0\x01\0\0\0\x02hi")?.text, "hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Plain<O = BigEndian, P = i32>(PhantomData<(O, P)>);

/// QFramework's plain format: big-endian, with `i32` counts.
pub type QFramework = Plain<BigEndian, i32>;

impl<O, P> Plain<O, P> {
    /// Reads one value.
    ///
    /// # Errors
    /// The input is short or malformed, or a `heapless` container is too small.
    #[cfg_attr(speed, inline(always))]
    pub fn read<'a, T: Value<'a, Self>>(r: &mut Reader<'a>) -> Result<T> {
        T::read(r)
    }

    /// Writes one value.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if a count does not fit `P`.
    #[cfg_attr(speed, inline(always))]
    pub fn write<'a, T: Value<'a, Self>>(w: &mut Writer<'_>, value: &T) -> Result<()> {
        value.write(w)
    }
}

/// A value in the plain format `F`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value of the plain format `{F}`",
    note = "use a number, bool, string, bytes, array, `plain::List`, `Vec`, or a type that derives `Wire`",
    note = "a nested struct or `List` must name the same byte order and prefix as the struct around it"
)]
pub trait Value<'a, F>: Sized {
    /// The fewest bytes that it takes.
    const MIN_LEN: usize = 0;
    /// The most bytes that it takes.
    const MAX_LEN: Option<usize> = None;

    /// See [`Plain::write`].
    fn write(&self, w: &mut Writer<'_>) -> Result<()>;

    /// See [`Plain::read`].
    fn read(r: &mut Reader<'a>) -> Result<Self>;

    /// Reads the last value of a body, whose end nobody needs to find.
    #[doc(hidden)]
    #[cfg_attr(speed, inline(always))]
    fn read_last(r: &mut Reader<'a>) -> Result<Self> {
        Self::read(r)
    }

    #[doc(hidden)]
    #[cfg_attr(speed, inline(always))]
    fn write_all(items: &[Self], w: &mut Writer<'_>) -> Result<()> {
        for item in items {
            item.write(w)?;
        }
        Ok(())
    }

    #[doc(hidden)]
    #[cfg_attr(speed, inline(always))]
    fn read_all(r: &mut Reader<'a>, count: usize, sink: &mut impl Sink<Self>) -> Result<()> {
        sink.foresee(count);
        for _ in 0..count {
            sink.put(Self::read(r)?)?;
        }
        Ok(())
    }
}

macro_rules! numbers {
    ($($ty:ty: $read:expr, $write:expr;)*) => {$(
        impl<'a, O: ByteOrder, P> Value<'a, Plain<O, P>> for $ty {
            const MIN_LEN: usize = size_of::<Self>();
            const MAX_LEN: Option<usize> = Some(size_of::<Self>());

            #[cfg_attr(speed, inline(always))]
            fn write(&self, w: &mut Writer<'_>) -> Result<()> {
                <Self as Value<Plain<O, P>>>::write_all(core::slice::from_ref(self), w)
            }

            #[cfg_attr(speed, inline(always))]
            fn read(r: &mut Reader<'a>) -> Result<Self> {
                Ok($read(&r.array::<{ size_of::<$ty>() }>()?))
            }

            #[cfg_attr(speed, inline(always))]
            fn write_all(items: &[Self], w: &mut Writer<'_>) -> Result<()> {
                if let Some(room) = w.claim(size_of_val(items)) {
                    for (bytes, item) in room.as_chunks_mut::<{ size_of::<$ty>() }>().0.iter_mut().zip(items) {
                        $write(bytes, *item);
                    }
                }
                Ok(())
            }

            #[cfg_attr(speed, inline(always))]
            fn read_all(r: &mut Reader<'a>, count: usize, sink: &mut impl Sink<Self>) -> Result<()> {
                let (items, _) = r.bytes(count.saturating_mul(size_of::<Self>()))?.as_chunks::<{ size_of::<$ty>() }>();
                sink.put_all(items.iter().map(|bytes| $read(bytes)))
            }
        }
    )*};
}

numbers! {
    bool: |b: &[u8; 1]| b[0] != 0, |b: &mut [u8; 1], value| b[0] = u8::from(value);
    u8: |b: &[u8; 1]| b[0], |b: &mut [u8; 1], value| b[0] = value;
    i8: |b: &[u8; 1]| b[0].cast_signed(), |b: &mut [u8; 1], value: i8| b[0] = value.cast_unsigned();
    u16: O::read_u16, O::write_u16;
    i16: O::read_i16, O::write_i16;
    u32: O::read_u32, O::write_u32;
    i32: O::read_i32, O::write_i32;
    u64: O::read_u64, O::write_u64;
    i64: O::read_i64, O::write_i64;
    f32: O::read_f32, O::write_f32;
    f64: O::read_f64, O::write_f64;
}

/// The type of the count before a string, bytes or a list: `u8`, `u16`, `i16`, `u32`, `i32`, `u64` or [`Varint`].
pub trait Prefix {
    #[doc(hidden)]
    const MIN_LEN: usize;
    #[doc(hidden)]
    const MAX_LEN: Option<usize> = Some(Self::MIN_LEN);

    #[doc(hidden)]
    fn read_count<O: ByteOrder>(r: &mut Reader<'_>) -> Result<usize>;

    /// Writes `count` and then `bytes`, which a list leaves empty.
    #[doc(hidden)]
    fn write_count<O: ByteOrder>(w: &mut Writer<'_>, count: usize, bytes: &[u8]) -> Result<()>;
}

macro_rules! prefixes {
    ($($ty:ty),*) => {$(
        impl Prefix for $ty {
            const MIN_LEN: usize = size_of::<Self>();

            #[cfg_attr(speed, inline(always))]
            fn read_count<O: ByteOrder>(r: &mut Reader<'_>) -> Result<usize> {
                let count: Self = Plain::<O>::read(r)?;
                u64::try_from(count).map(saturate).map_err(|_| Error::NegativeLength(count as i32))
            }

            #[cfg_attr(speed, inline(always))]
            fn write_count<O: ByteOrder>(w: &mut Writer<'_>, len: usize, bytes: &[u8]) -> Result<()> {
                let count = Self::try_from(len).map_err(|_| Error::TooLarge { len, max: Self::MAX as usize })?;
                let mut head = [0; size_of::<Self>()];
                Plain::<O>::write(&mut Writer::new(&mut head), &count)?;
                w.headed(&head, bytes, fast::copy);
                Ok(())
            }
        }
    )*};
}

prefixes!(u8, u16, i16, u32, i32, u64);

/// A count as a base-128 varint, which is how C#'s `BinaryWriter` prefixes strings.
#[derive(Debug)]
pub enum Varint {}

impl Prefix for Varint {
    const MIN_LEN: usize = 1;
    const MAX_LEN: Option<usize> = Some(5);

    #[inline]
    fn read_count<O>(r: &mut Reader<'_>) -> Result<usize> {
        r.varint().map(saturate)
    }

    #[inline]
    fn write_count<O>(w: &mut Writer<'_>, count: usize, bytes: &[u8]) -> Result<()> {
        w.varint(count as u64);
        w.bytes(bytes);
        Ok(())
    }
}

macro_rules! string {
    ([$($generics:tt)*] $ty:ty) => {
        impl<'a, O: ByteOrder, P: Prefix, $($generics)*> Value<'a, Plain<O, P>> for $ty {
            const MIN_LEN: usize = P::MIN_LEN;
            const MAX_LEN: Option<usize> = bound::sum(&[P::MAX_LEN, <Self as Stored<str>>::CAPACITY]);

            #[cfg_attr(speed, inline(always))]
            fn write(&self, w: &mut Writer<'_>) -> Result<()> {
                P::write_count::<O>(w, self.len(), self.as_bytes())
            }

            #[cfg_attr(speed, inline(always))]
            fn read(r: &mut Reader<'a>) -> Result<Self> {
                let len = P::read_count::<O>(r)?;
                Self::store(r.str(len)?)
            }
        }
    };
}

each_string!(string);

impl<'a, O: ByteOrder, P: Prefix> Value<'a, Plain<O, P>> for &'a [u8] {
    const MIN_LEN: usize = P::MIN_LEN;

    #[cfg_attr(speed, inline(always))]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        P::write_count::<O>(w, self.len(), self)
    }

    #[cfg_attr(speed, inline(always))]
    fn read(r: &mut Reader<'a>) -> Result<Self> {
        let len = P::read_count::<O>(r)?;
        r.bytes(len)
    }
}

impl<'a, F, T: Value<'a, F>, const N: usize> Value<'a, F> for [T; N] {
    const MIN_LEN: usize = N * T::MIN_LEN;
    const MAX_LEN: Option<usize> = bound::times(N, T::MAX_LEN);

    #[cfg_attr(speed, inline(always))]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        T::write_all(self, w)
    }

    #[inline]
    fn read(r: &mut Reader<'a>) -> Result<Self> {
        let mut items = heapless::Vec::<T, N>::new();
        T::read_all(r, N, &mut items)?;
        items.into_array().map_err(|_| Error::Capacity { capacity: N })
    }
}

/// Reads a list's count, and checks it against what is left. Items of no bytes would let a short frame keep us busy, so
/// they do not compile:
///
/// ```compile_fail,E0080
/// use framewire::{Reader, plain::QFramework};
///
/// _ = QFramework::read::<heapless::Vec<[u8; 0], 4>>(&mut Reader::new(b""));
/// ```
#[cfg_attr(speed, inline(always))]
fn read_count<'a, T: Value<'a, Plain<O, P>>, O: ByteOrder, P: Prefix>(r: &mut Reader<'a>) -> Result<usize> {
    const { assert!(!matches!(T::MAX_LEN, Some(0)), "a list's items take no bytes: send their count as a number") };
    let count = P::read_count::<O>(r)?;
    r.require(count.saturating_mul(T::MIN_LEN.max(1)))?;
    Ok(count)
}

macro_rules! list {
    ([$($generics:tt)*] $ty:ty, $bound:expr) => {
        impl<'a, T: Value<'a, Plain<O, P>>, O: ByteOrder, P: Prefix, $($generics)*> Value<'a, Plain<O, P>> for $ty {
            const MIN_LEN: usize = P::MIN_LEN;
            const MAX_LEN: Option<usize> = $bound;

            #[inline]
            fn write(&self, w: &mut Writer<'_>) -> Result<()> {
                P::write_count::<O>(w, self.len(), &[])?;
                T::write_all(self, w)
            }

            #[inline]
            fn read(r: &mut Reader<'a>) -> Result<Self> {
                let (count, mut items) = (read_count::<T, O, P>(r)?, Self::new());
                r.nested(|r| T::read_all(r, count, &mut items))?;
                Ok(items)
            }
        }
    };
}

each_list!(list, bound::sum(&[P::MAX_LEN, bound::times(N, T::MAX_LEN)]));

/// A borrowed list in the plain format `F`. See [`View`] for its methods.
///
/// As the last field of a body it is not read until it is visited. Elsewhere its items are read once more, to find
/// the next field.
///
/// ```
/// use framewire::{Decode, Wire, plain::List};
///
/// #[derive(Wire)]
/// struct Scores<'a>(List<'a, i16>);
///
/// assert!(Scores::from_body(b"\0\0\0\x02\0\x07\0\x09")?.0.iter().eq([Ok(7), Ok(9)]));
/// # Ok::<(), framewire::Error>(())
/// ```
pub type List<'a, T, F = QFramework> = View<'a, T, Counted<'a, F>>;

/// The wire form of a [`List`].
#[doc(hidden)]
pub struct Counted<'a, F> {
    items: Reader<'a>,
    count: usize,
    format: PhantomData<F>,
}

impl<F> Copy for Counted<'_, F> {}

impl<F> Clone for Counted<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, F, T: Value<'a, F>> Cursor<T> for Counted<'a, F> {
    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Result<T>> {
        self.count = self.count.checked_sub(1)?;
        Some(self.items.nested(T::read).inspect_err(|_| self.count = 0))
    }

    #[cfg_attr(speed, inline(always))]
    fn drain(&self, sink: &mut impl Sink<T>) -> Result<()> {
        { self.items }.nested(|r| T::read_all(r, self.count, sink))
    }
}

impl<'a, T: Value<'a, Plain<O, P>>, O: ByteOrder, P: Prefix> Value<'a, Plain<O, P>> for List<'a, T, Plain<O, P>> {
    const MIN_LEN: usize = P::MIN_LEN;

    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        match self.0 {
            Source::Slice(items) => {
                P::write_count::<O>(w, items.len(), &[])?;
                T::write_all(items, w)
            }
            Source::Wire(wire) => {
                P::write_count::<O>(w, wire.count, &[])?;
                w.aside(|w| wire.drain(&mut Visit(|item: T| item.write(w))))
            }
        }
    }

    #[inline]
    fn read(r: &mut Reader<'a>) -> Result<Self> {
        let list = Self::read_last(r)?;
        if let Source::Wire(Counted { count, .. }) = list.0 {
            r.nested(|r| T::read_all(r, count, &mut Visit(|_| Ok(()))))?;
        }
        Ok(list)
    }

    #[cfg_attr(speed, inline(always))]
    fn read_last(r: &mut Reader<'a>) -> Result<Self> {
        let count = read_count::<T, O, P>(r)?;
        Ok(Self(Source::Wire(Counted { items: *r, count, format: PhantomData })))
    }
}

/// Writes a struct's fields. If its size is fixed, one bounds check serves them all.
#[doc(hidden)]
#[cfg_attr(speed, inline(always))]
pub fn write_struct<'a, T: Value<'a, F>, F>(
    w: &mut Writer<'_>,
    fields: impl FnOnce(&mut Writer<'_>) -> Result<()>,
) -> Result<()> {
    if !WIDE || T::MAX_LEN != Some(T::MIN_LEN) {
        return fields(w);
    }
    w.claim(T::MIN_LEN).map_or(Ok(()), |room| fields(&mut Writer::new(room)))
}

/// Checks once that the bytes which a struct needs at the least are there, which serves all its fixed-size fields.
#[doc(hidden)]
#[cfg_attr(speed, inline(always))]
pub fn check_struct<'a, T: Value<'a, F>, F>(r: &Reader<'a>) -> Result<()> {
    if T::MAX_LEN == Some(T::MIN_LEN) { r.require(T::MIN_LEN).inspect_err(|_| fast::unlikely()) } else { Ok(()) }
}
