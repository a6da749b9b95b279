//! A repeated field that borrows.

use super::field::{Field, List, Style, is_packed, read_list, write_list};
use super::input::{END, Input, Span};
use super::raw::{DELIMITED, key};
use super::value::{Entry, Natural, Value};
use crate::error::{Error, Result};
use crate::store::{Sink, Visit};
use crate::view::{Cursor, Source, View};
use crate::writer::Writer;
use core::marker::PhantomData;

/// A borrowed repeated field, whose items have the encoding `K`. See [`View`] for its methods.
///
/// It takes items that are packed, unpacked or mixed with other fields. The one legal input that it cannot hold is a
/// message that arrives in pieces with items in more than one; that is [`Error::Pieces`], and an owned list takes it.
///
/// A map is a `Repeated<(K, V), Entry>`. It yields entries as they were sent, so a later one overrides an earlier one
/// with the same key, as it does in [`get`](View::get) and when they are collected.
pub type Repeated<'a, T, K = Natural> = View<'a, T, Run<'a, K>>;

/// The wire form of a [`Repeated`].
pub struct Run<'a, K> {
    /// From the field's first key to the end of its last value.
    span: Span<'a>,
    number: u32,
    /// The end of the message that holds it, which tells one piece of that message from the next.
    piece_end: u32,
    /// The end of the packed list that `next` is in, if it is in one.
    packed_end: u32,
    encoding: PhantomData<K>,
}

impl<K> Copy for Run<'_, K> {}

impl<K> Clone for Run<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, K, T: Value<'a, K>> Cursor<T> for Run<'a, K> {
    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Result<T>> {
        let (packable, end) = (T::WIRE_TYPE != DELIMITED, self.span.end);
        let mut item = None;
        let result = self.span.read(|input| {
            loop {
                if packable && input.span.pos < self.packed_end {
                    input.span.end = self.packed_end;
                    break;
                }
                match input.key() {
                    END => return,
                    found if found == key(self.number, T::WIRE_TYPE) => break,
                    found if packable && found == key(self.number, DELIMITED) => {
                        let packed = input.sub_span(0);
                        (input.span.pos, self.packed_end) = (packed.pos, packed.end);
                    }
                    found => input.skip(found, &[]),
                }
            }
            item.insert(T::default()).merge(input);
        });
        if let Err(error) = result {
            (self.span.pos, self.packed_end) = (end, 0);
            return Some(Err(error));
        }
        item.map(Ok)
    }

    #[cfg_attr(speed, inline(always))]
    fn drain(mut self, sink: &mut impl Sink<T>) -> Result<()> {
        self.span.read(|input| input.fields(&[], |input, found| read_list(sink, self.number, found, input)))
    }
}

impl<'a, K, T: Value<'a, K>> Field<'a, K, List> for Repeated<'a, T, K> {
    const BOUND: Option<(usize, usize)> = None;

    #[inline]
    fn write(&self, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()> {
        match self.0 {
            Source::Slice(items) => write_list(items, number, style, w),
            Source::Wire(run) => w.aside(|w| rewrite::<T, K>(run, number, style, w)),
        }
    }

    /// Finds the items without reading them.
    #[cfg_attr(speed, inline(always))]
    fn merge(&mut self, number: u32, mut found: u32, input: &mut Input<'a, '_>) -> u32 {
        let is_ours = |found| found == key(number, DELIMITED) || found == key(number, T::WIRE_TYPE);
        if !is_ours(found) {
            return found;
        }
        let mut span = match self.0 {
            Source::Slice(_) => Span { pos: input.key_at, ..input.span },
            Source::Wire(run) if run.piece_end == input.span.end => run.span,
            Source::Wire(_) => {
                input.fail(Error::Pieces);
                return END;
            }
        };
        while is_ours(found) {
            if found & 7 == DELIMITED {
                input.sub_span(0);
            } else {
                T::default().merge(input);
            }
            span.end = input.span.pos;
            found = input.key();
        }
        self.0 = Source::Wire(Run { span, number, piece_end: input.span.end, packed_end: 0, encoding: PhantomData });
        found
    }
}

/// Writes received items again, in the form that this schema gives them.
#[inline(never)]
fn rewrite<'a, T: Value<'a, K>, K>(run: Run<'a, K>, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()> {
    let write_all = |key, w: &mut Writer<'_>| run.drain(&mut Visit(|item: T| Value::write(&item, key, w)));
    if is_packed::<T, K>(style) && Cursor::<T>::next(&mut { run }).is_some() {
        w.delimited(key(number, DELIMITED), |w| write_all(0, w))
    } else {
        write_all(key(number, T::WIRE_TYPE), w)
    }
}

impl<'a, A, B, K, V> View<'a, (A, B), Run<'a, Entry<K, V>>>
where
    A: Value<'a, K> + Clone + PartialEq,
    B: Value<'a, V> + Clone,
{
    /// The value of `key` in a map. This reads all entries.
    ///
    /// # Errors
    /// That of the first malformed entry.
    pub fn get(&self, key: &A) -> Result<Option<B>> {
        let mut last = None;
        self.each(|(found, value)| {
            if found == *key {
                last = Some(value);
            }
        })?;
        Ok(last)
    }
}
