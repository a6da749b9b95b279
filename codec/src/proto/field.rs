//! A message's field: one value, an optional one, an owned list or a map.

use super::input::Input;
use super::raw::{DELIMITED, key};
use super::value::{Entry, Value, merge_if, write_entry, write_unless_zero};
use crate::error::Result;
use crate::fast::WIDE;
use crate::store::{Sink, each_list};
use crate::writer::Writer;
use crate::{bound, varint};

/// How a field's attribute changes the way that it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Zero is left out, and a list of numbers is packed.
    Usual,
    /// Zero is written too.
    Required,
    /// Each number of a list has its own key.
    Unpacked,
}

/// The most keys that a field writes, and the most bytes beside them.
type Bound = Option<(usize, usize)>;

/// A field whose values have the encoding `K`. The compiler infers `Shape`, which only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a protobuf field of the encoding `{K}`",
    note = "use i32, i64, u32, u64, f32, f64, bool, a string, bytes or a message, or an `Option`, `Repeated` or `Vec` of one",
    note = "`sint` and `fixed` suit integers only, a `Repeated` names them as its third parameter, and a map needs `map`"
)]
pub trait Field<'a, K, Shape>: Default {
    /// For [`field_len`].
    const BOUND: Bound;

    /// Its value in a message that leaves it out.
    #[inline(always)]
    fn blank() -> Self {
        Self::default()
    }

    /// Writes it as field `number`.
    fn write(&self, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()>;

    /// Reads it if the key that was `found` is that of field `number`, and returns the key that is current afterwards.
    fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32;
}

/// The enum of a `oneof`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a oneof", note = "derive `Wire` with `#[wire(oneof)]` on it")]
pub trait Oneof<'a>: Sized {
    /// The numbers of its members, ascending.
    const NUMBERS: &'static [u32];
    /// The most bytes that a member takes, with its key.
    const MAX_LEN: Option<usize>;

    /// Writes the member that is set.
    fn write(&self, w: &mut Writer<'_>) -> Result<()>;

    /// As [`Field::merge`], for any member.
    fn merge(slot: &mut Option<Self>, found: u32, input: &mut Input<'a, '_>) -> u32;
}

/// The field that holds a [`Oneof`].
#[diagnostic::on_unimplemented(message = "`{Self}` cannot hold a oneof", note = "use an `Option` of the oneof's enum")]
pub trait OneofField<'a> {
    /// See [`Oneof::NUMBERS`].
    const NUMBERS: &'static [u32];
    /// See [`Oneof::MAX_LEN`].
    const MAX_LEN: Option<usize>;

    /// Writes the member that is set, if one is.
    fn write(&self, w: &mut Writer<'_>) -> Result<()>;

    /// See [`Oneof::merge`].
    fn merge(&mut self, found: u32, input: &mut Input<'a, '_>) -> u32;
}

impl<'a, O: Oneof<'a>> OneofField<'a> for Option<O> {
    const NUMBERS: &'static [u32] = O::NUMBERS;
    const MAX_LEN: Option<usize> = O::MAX_LEN;

    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        self.as_ref().map_or(Ok(()), |member| member.write(w))
    }

    #[inline]
    fn merge(&mut self, found: u32, input: &mut Input<'a, '_>) -> u32 {
        O::merge(self, found, input)
    }
}

/// The most bytes that field `number` takes.
pub const fn field_len(number: u32, bound: Bound) -> Option<usize> {
    let Some((keys, bytes)) = bound else { return None };
    Some(keys.saturating_mul(varint::len(key(number, 0) as u64)).saturating_add(bytes))
}

/// Whether a field lists the same numbers as its oneof.
pub const fn same_numbers(mut left: &[u32], mut right: &[u32]) -> bool {
    while let ([a, more_left @ ..], [b, more_right @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (more_left, more_right);
    }
    left.is_empty() && right.is_empty()
}

/// The bound of `count` values of `size`. A list gets room to be written either packed or not.
const fn many(count: usize, size: Option<usize>, packable: bool) -> Bound {
    let bytes = bound::times(count, size);
    match if packable { bound::delimited(bytes) } else { bytes } {
        Some(bytes) => Some((count, bytes)),
        None => None,
    }
}

pub enum Single {}
pub enum Optional {}
pub enum List {}
pub enum Map {}

impl<'a, K, T: Value<'a, K>> Field<'a, K, Single> for T {
    const BOUND: Bound = many(1, T::MAX_LEN, false);

    #[inline(always)]
    fn blank() -> Self {
        Value::blank()
    }

    // Inlined on small targets too, where a check of the result would outweigh the call.
    #[inline(always)]
    fn write(&self, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()> {
        match style {
            Style::Required => Value::write(self, key(number, T::WIRE_TYPE), w),
            _ => write_unless_zero(self, number, w),
        }
    }

    #[cfg_attr(speed, inline(always))]
    fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32 {
        merge_if(self, number, found, input)
    }
}

impl<'a, K, T: Value<'a, K>> Field<'a, K, Optional> for Option<T> {
    const BOUND: Bound = many(1, T::MAX_LEN, false);

    #[cfg_attr(speed, inline(always))]
    fn write(&self, number: u32, _: Style, w: &mut Writer<'_>) -> Result<()> {
        match self {
            Some(value) => Value::write(value, key(number, T::WIRE_TYPE), w),
            None => Ok(()),
        }
    }

    #[cfg_attr(speed, inline(always))]
    fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32 {
        if found != key(number, T::WIRE_TYPE) {
            return found;
        }
        merge_if(self.get_or_insert_with(T::blank), number, found, input)
    }
}

/// Whether a list of `T` is written packed.
#[inline(always)]
pub(super) fn is_packed<'a, T: Value<'a, K>, K>(style: Style) -> bool {
    T::WIRE_TYPE != DELIMITED && style != Style::Unpacked
}

#[cfg_attr(speed, inline(always))]
pub(super) fn write_list<'a, T: Value<'a, K>, K>(
    items: &[T],
    number: u32,
    style: Style,
    w: &mut Writer<'_>,
) -> Result<()> {
    if is_packed::<T, K>(style) && !items.is_empty() {
        return T::write_packed(items, key(number, DELIMITED), w);
    }
    for item in items {
        Value::write(item, key(number, T::WIRE_TYPE), w)?;
    }
    Ok(())
}

/// Whether `found` is `item_key`, or the key of a packed list of such items.
#[inline(always)]
pub(super) fn is_item(found: u32, item_key: u32) -> bool {
    found == key(item_key >> 3, DELIMITED) || found == item_key
}

/// [`Field::merge`] for a list or a map that stores its items.
#[cfg_attr(speed, inline(always))]
fn merge_list<'a, T: Value<'a, K>, K>(
    sink: &mut impl Sink<T>,
    number: u32,
    found: u32,
    input: &mut Input<'a, '_>,
) -> u32 {
    if WIDE && !is_item(found, key(number, T::WIRE_TYPE)) {
        return found;
    }
    input.list(move |input| read_list(sink, number, found, input))
}

/// Reads items, packed or not, for as long as the keys are those of field `number`. Returns the first other key.
#[cfg_attr(speed, inline(always))]
pub(super) fn read_list<'a, T: Value<'a, K>, K>(
    sink: &mut impl Sink<T>,
    number: u32,
    found: u32,
    input: &mut Input<'a, '_>,
) -> u32 {
    let item_key = key(number, T::WIRE_TYPE);
    if !WIDE {
        return read_any_list(item_key, found, input, &mut |input| T::read_into(input, sink));
    }
    read_items(
        item_key,
        found,
        input,
        #[cfg_attr(speed, inline(always))]
        |input, packed| if packed { T::read_packed(input, sink) } else { T::read_into(input, sink) },
    )
}

/// As [`read_list`], in one copy for all item types, which saves a small target's flash.
pub(super) fn read_any_list<'a>(
    item_key: u32,
    found: u32,
    input: &mut Input<'a, '_>,
    read_one: &mut dyn FnMut(&mut Input<'a, '_>),
) -> u32 {
    read_items(
        item_key,
        found,
        input,
        |input, packed| if packed { input.until_end(&mut *read_one) } else { read_one(input) },
    )
}

/// Calls `read` with each item that has `item_key`, and with each packed list of them, which it is told.
#[cfg_attr(speed, inline(always))]
fn read_items<'a>(
    item_key: u32,
    mut found: u32,
    input: &mut Input<'a, '_>,
    mut read: impl FnMut(&mut Input<'a, '_>, bool),
) -> u32 {
    loop {
        if found == item_key {
            read(input, false);
        } else if found == key(item_key >> 3, DELIMITED) {
            input.within(0, |input| read(input, true));
        } else {
            return found;
        }
        found = input.key();
    }
}

macro_rules! list {
    ([$($generics:tt)*] $ty:ty, $bound:expr) => {
        impl<'a, K, T: Value<'a, K>, $($generics)*> Field<'a, K, List> for $ty {
            const BOUND: Bound = $bound;

            #[inline]
            fn write(&self, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()> {
                write_list(self, number, style, w)
            }

            #[inline]
            fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32 {
                merge_list(self, number, found, input)
            }
        }
    };
}

each_list!(list, many(N, T::MAX_LEN, T::WIRE_TYPE != DELIMITED));

macro_rules! map {
    ([$order:path $(, $($generics:tt)*)?] $ty:ty, $bound:expr) => {
        impl<'a, A, B, K, V $(, $($generics)*)?> Field<'a, Entry<K, V>, Map> for $ty
        where
            A: Value<'a, K> + $order,
            B: Value<'a, V>,
        {
            const BOUND: Bound = $bound;

            fn write(&self, number: u32, _: Style, w: &mut Writer<'_>) -> Result<()> {
                self.iter().try_for_each(|entry| write_entry(entry, key(number, DELIMITED), w))
            }

            #[inline]
            fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32 {
                merge_list::<(A, B), Entry<K, V>>(self, number, found, input)
            }
        }
    };
}

map!([Eq, const N: usize] heapless::LinearMap<A, B, N>, many(N, <(A, B) as Value<Entry<K, V>>>::MAX_LEN, false));
#[cfg(feature = "alloc")]
map!([Ord] alloc::collections::BTreeMap<A, B>, None);
