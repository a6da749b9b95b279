//! One protobuf value: a scalar, a message or a map's entry.

use super::input::{Input, Span};
use super::raw::{DELIMITED, FIXED32, FIXED64, VARINT, key};
use crate::body::Encode;
use crate::bound;
use crate::error::{Error, Result};
use crate::fast;
use crate::store::{Sink, Stored, each_string};
use crate::writer::Writer;
use core::marker::PhantomData;

/// The encoding that a Rust type suggests: `int32` for `i32`, `uint64` for `u64`, `float` for `f32`, and so on.
#[derive(Debug)]
pub enum Natural {}

/// `sint32` and `sint64`: zigzag varints.
#[derive(Debug)]
pub enum Sint {}

/// `fixed32`, `fixed64`, `sfixed32` and `sfixed64`.
#[derive(Debug)]
pub enum Fixed {}

/// A map's entry, as a pair whose key has the encoding `K` and whose value has the encoding `V`.
#[derive(Debug)]
pub struct Entry<K = Natural, V = Natural>(PhantomData<(K, V)>);

/// A protobuf message. It can be a whole body, a field of another message, or a SimpleRPC argument.
pub trait Body<'a>: Encode + Default {
    /// The message of no bytes. Senders leave zeros out, so only its `required` fields follow its `Default`.
    #[doc(hidden)]
    #[inline]
    fn blank() -> Self {
        Self::default()
    }

    /// Reads fields up to the end of `input`, on top of those that it has.
    #[doc(hidden)]
    fn merge(&mut self, input: &mut Input<'a, '_>);

    /// Reads a whole body into this message, on top of what it has. Unlike [`from_body`](crate::Decode::from_body) it
    /// moves no message, which spares a small target the stack for a second one.
    ///
    /// # Errors
    /// As for `from_body`. The message then holds the fields before the bad one. A borrowed list that has items
    /// cannot take more from another body: that is [`Error::Pieces`].
    #[inline]
    fn merge_body(&mut self, body: &'a [u8]) -> Result<()> {
        Span::new(body)?.read(|input| self.merge(input))
    }
}

/// Reads a whole body.
#[cfg_attr(speed, inline(always))]
pub fn decode<'a, M: Body<'a>>(body: &'a [u8]) -> Result<M> {
    decode_span(Span::new(body)?)
}

#[cfg_attr(speed, inline(always))]
pub(super) fn decode_span<'a, M: Body<'a>>(mut span: Span<'a>) -> Result<M> {
    let mut message = M::blank();
    span.read(
        #[cfg_attr(speed, inline(always))]
        |input| message.merge(input),
    )?;
    Ok(message)
}

/// One value in the encoding `K`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a protobuf value of the encoding `{K}`",
    note = "use i32, i64, u32, u64, f32, f64, bool, a string, bytes, or a type that derives `Wire` as `proto`"
)]
pub trait Value<'a, K>: Default {
    /// The low bits of its key.
    const WIRE_TYPE: u32 = DELIMITED;
    /// The most bytes that it takes, without its key.
    const MAX_LEN: Option<usize> = None;

    /// The value of a field that was left out.
    #[inline(always)]
    fn blank() -> Self {
        Self::default()
    }

    /// Whether proto3 leaves it out.
    #[inline]
    fn is_zero(&self) -> bool {
        false
    }

    /// Writes `key`, unless it is 0, and the value.
    fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()>;

    /// Reads a value over this one, or for a message into it.
    fn merge(&mut self, input: &mut Input<'a, '_>);

    /// Writes a packed list.
    #[cfg_attr(speed, inline(always))]
    fn write_packed(items: &[Self], key: u32, w: &mut Writer<'_>) -> Result<()> {
        w.delimited(key, |w| {
            w.foresee(items.len());
            for item in items {
                item.write(0, w)?;
            }
            Ok(())
        })
    }

    /// Reads the items of a packed list, up to the end of `input`.
    #[inline]
    fn read_packed(input: &mut Input<'a, '_>, sink: &mut impl Sink<Self>) {
        input.until_end(|input| Self::read_into(input, sink));
    }

    /// Reads one value, and hands it to `sink` if it is well-formed.
    #[cfg_attr(speed, inline(always))]
    fn read_into(input: &mut Input<'a, '_>, sink: &mut impl Sink<Self>) {
        let mut item = Self::blank();
        item.merge(input);
        if input.is_sound() {
            input.check(sink.put(item));
        }
    }
}

macro_rules! varints {
    ($($ty:ty as $kind:ty, $max_len:literal: $to:expr, $from:expr;)*) => {$(
        impl<'a> Value<'a, $kind> for $ty {
            const WIRE_TYPE: u32 = VARINT;
            const MAX_LEN: Option<usize> = Some($max_len);

            #[inline(always)]
            fn is_zero(&self) -> bool {
                *self == Self::default()
            }

            #[inline(always)]
            fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
                w.keyed_varint(key, $to(*self));
                Ok(())
            }

            #[inline(always)]
            fn merge(&mut self, input: &mut Input<'a, '_>) {
                *self = $from(input.varint());
            }

            #[cfg_attr(speed, inline(always))]
            fn read_packed(input: &mut Input<'a, '_>, sink: &mut impl Sink<Self>) {
                input.varints(|raw| sink.put($from(raw)));
            }
        }
    )*};
}

varints! {
    bool as Natural, 1: u64::from, |raw| raw != 0;
    u32 as Natural, 5: u64::from, |raw| raw as u32;
    u64 as Natural, 10: |n| n, |raw| raw;
    i32 as Natural, 10: |n| i64::from(n).cast_unsigned(), |raw| raw as i32;
    i64 as Natural, 10: i64::cast_unsigned, u64::cast_signed;
    i32 as Sint, 5: |n| zigzag(i64::from(n)), |raw| unzigzag(raw & 0xffff_ffff) as i32;
    i64 as Sint, 10: zigzag, unzigzag;
}

#[inline]
fn zigzag(n: i64) -> u64 {
    (n << 1 ^ n >> 63).cast_unsigned()
}

#[inline]
fn unzigzag(raw: u64) -> i64 {
    (raw >> 1).cast_signed() ^ -(raw & 1).cast_signed()
}

macro_rules! fixed {
    ($($ty:ty as $kind:ty: $wire_type:ident, $bits:ty;)*) => {$(
        impl<'a> Value<'a, $kind> for $ty {
            const WIRE_TYPE: u32 = $wire_type;
            const MAX_LEN: Option<usize> = Some(size_of::<Self>());

            /// A float of -0 is left out too, as ET's encoders and prost do.
            #[inline(always)]
            fn is_zero(&self) -> bool {
                let bits = <$bits>::from_le_bytes(self.to_le_bytes());
                let negative_zero = <$bits>::from_le_bytes((-0.0_f32 as Self).to_le_bytes());
                bits & !negative_zero == 0
            }

            #[inline(always)]
            fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
                w.keyed_word(key, <$bits>::from_le_bytes(self.to_le_bytes()).into(), size_of::<Self>());
                Ok(())
            }

            #[inline(always)]
            fn merge(&mut self, input: &mut Input<'a, '_>) {
                *self = Self::from_le_bytes(input.array());
            }

            #[inline]
            fn write_packed(items: &[Self], key: u32, w: &mut Writer<'_>) -> Result<()> {
                w.keyed_varint(key, size_of_val(items) as u64);
                w.foresee(size_of_val(items));
                if let Some(room) = w.claim(size_of_val(items)) {
                    for (bytes, item) in room.as_chunks_mut().0.iter_mut().zip(items) {
                        *bytes = item.to_le_bytes();
                    }
                }
                Ok(())
            }

            #[cfg_attr(speed, inline(always))]
            fn read_packed(input: &mut Input<'a, '_>, sink: &mut impl Sink<Self>) {
                match input.take_rest().as_chunks() {
                    (items, []) => _ = input.check(sink.put_all(items.iter().map(|bytes| Self::from_le_bytes(*bytes)))),
                    (_, part) => input.fail(Error::Short { needed: size_of::<Self>(), available: part.len() }),
                }
            }
        }
    )*};
}

fixed! {
    f32 as Natural: FIXED32, u32;
    f64 as Natural: FIXED64, u64;
    u32 as Fixed: FIXED32, u32;
    i32 as Fixed: FIXED32, u32;
    u64 as Fixed: FIXED64, u64;
    i64 as Fixed: FIXED64, u64;
}

macro_rules! delimited {
    ([$($generics:tt)*] $ty:ty, $borrowed:ty, $validate:expr) => {
        impl<'a, $($generics)*> Value<'a, Natural> for $ty {
            const MAX_LEN: Option<usize> = bound::delimited(<Self as Stored<$borrowed>>::CAPACITY);

            #[inline(always)]
            fn is_zero(&self) -> bool {
                self.is_empty()
            }

            #[inline(always)]
            fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
                w.keyed_bytes(key, self.as_ref());
                Ok(())
            }

            #[cfg_attr(speed, inline(always))]
            fn merge(&mut self, input: &mut Input<'a, '_>) {
                let bytes = input.bytes();
                // Owned text costs more to copy than a call does.
                let result = fast::outline_if(
                    core::mem::needs_drop::<Self>(),
                    #[cfg_attr(speed, inline(always))]
                    move || $validate(bytes).and_then(Self::store).map(|value| *self = value),
                );
                input.check(result);
            }
        }
    };
}

macro_rules! string {
    ($generics:tt $ty:ty) => {
        delimited!($generics $ty, str, fast::utf8);
    };
}

each_string!(string);
delimited!([] &'a [u8], [u8], Ok);
delimited!([const N: usize, L: heapless::LenType] heapless::Vec<u8, N, L>, [u8], Ok);
#[cfg(feature = "alloc")]
delimited!([] alloc::vec::Vec<u8>, [u8], Ok);

impl<'a, M: Body<'a>> Value<'a, Natural> for M {
    const MAX_LEN: Option<usize> = bound::delimited(<M as Encode>::MAX_LEN);

    #[inline(always)]
    fn blank() -> Self {
        Body::blank()
    }

    #[cfg_attr(speed, inline(always))]
    fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
        w.delimited(
            key,
            #[cfg_attr(speed, inline(always))]
            |w| Encode::write(self, w),
        )
    }

    #[cfg_attr(speed, inline(always))]
    fn merge(&mut self, input: &mut Input<'a, '_>) {
        input.within(
            1,
            #[cfg_attr(speed, inline(always))]
            |input| Body::merge(self, input),
        );
    }
}

/// A box has no largest size, since it may hold its own parent.
#[cfg(feature = "alloc")]
impl<M: Encode> Encode for alloc::boxed::Box<M> {
    const NEEDS_ROLE: bool = M::NEEDS_ROLE;

    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        M::write(self, w)
    }
}

#[cfg(feature = "alloc")]
impl<'a, M: Body<'a>> Body<'a> for alloc::boxed::Box<M> {
    #[inline]
    fn blank() -> Self {
        Self::new(M::blank())
    }

    #[inline]
    fn merge(&mut self, input: &mut Input<'a, '_>) {
        M::merge(self, input);
    }
}

/// Writes field `number`, unless proto3 leaves it out.
#[inline(always)]
pub(super) fn write_unless_zero<'a, T: Value<'a, K>, K>(value: &T, number: u32, w: &mut Writer<'_>) -> Result<()> {
    if value.is_zero() { Ok(()) } else { value.write(key(number, T::WIRE_TYPE), w) }
}

/// Reads field `number` if it is the one whose key was `found`, and returns the key that is current afterwards.
#[cfg_attr(speed, inline(always))]
pub(super) fn merge_if<'a, T: Value<'a, K>, K>(
    value: &mut T,
    number: u32,
    found: u32,
    input: &mut Input<'a, '_>,
) -> u32 {
    if found != key(number, T::WIRE_TYPE) {
        return found;
    }
    value.merge(input);
    input.key_after(number)
}

/// Writes a map's entry: a message whose field 1 is the key and whose field 2 is the value.
#[inline]
pub(super) fn write_entry<'a, A: Value<'a, K>, B: Value<'a, V>, K, V>(
    (first, second): (&A, &B),
    key: u32,
    w: &mut Writer<'_>,
) -> Result<()> {
    w.delimited(key, |w| {
        write_unless_zero(first, 1, w)?;
        write_unless_zero(second, 2, w)
    })
}

impl<'a, A: Value<'a, K>, B: Value<'a, V>, K, V> Value<'a, Entry<K, V>> for (A, B) {
    const MAX_LEN: Option<usize> = bound::delimited(bound::sum(&[Some(2), A::MAX_LEN, B::MAX_LEN]));

    #[inline]
    fn blank() -> Self {
        (A::blank(), B::blank())
    }

    #[inline]
    fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
        write_entry((&self.0, &self.1), key, w)
    }

    #[inline]
    fn merge(&mut self, input: &mut Input<'a, '_>) {
        input.within(1, |input| {
            input.fields(&[1, 2], |input, found| {
                let found = merge_if(&mut self.0, 1, found, input);
                merge_if(&mut self.1, 2, found, input)
            });
        });
    }
}
