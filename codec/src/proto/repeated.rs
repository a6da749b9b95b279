//! A repeated field that borrows.

use super::field::{Field, List, Style, is_item, is_packed, read_any_list, read_list, write_list};
use super::input::{END, Input, Span};
use super::raw::{DELIMITED, key};
use super::value::{Entry, Natural, Value};
use crate::error::{Error, Result};
use crate::fast::WIDE;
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
                    found => input.pass(found),
                }
            }
            item.insert(T::blank()).merge(input);
        });
        if let Err(error) = result {
            (self.span.pos, self.packed_end) = (end, 0);
            return Some(Err(error));
        }
        item.map(Ok)
    }

    #[cfg_attr(speed, inline(always))]
    fn drain(&self, sink: &mut impl Sink<T>) -> Result<()> {
        if !WIDE {
            return self.drain_any(T::WIRE_TYPE, &mut |input| T::read_into(input, sink));
        }
        self.sweep(|input, found| read_list(sink, self.number, found, input))
    }
}

/// These know nothing of the item type, so that all lists share one copy where they are not inlined.
impl<'a, K> Run<'a, K> {
    /// Starts at the latest key. Any `earlier` items count as another piece, which [`extend`](Self::extend) refuses.
    #[cfg_attr(speed, inline(always))]
    #[cfg_attr(not(speed), inline(never))]
    fn start(number: u32, earlier: usize, input: &Input<'a, '_>) -> Self {
        let (span, piece_end) =
            (Span { pos: input.key_at, ..input.span }, if earlier == 0 { input.span.end } else { 0 });
        Self { span, number, piece_end, packed_end: 0, encoding: PhantomData }
    }

    #[cfg_attr(speed, inline(always))]
    fn sweep(&self, read: impl FnMut(&mut Input<'a, '_>, u32) -> u32) -> Result<()> {
        { self.span }.read(|input| input.fields(&[], read))
    }

    fn drain_any(&self, wire_type: u32, read_one: &mut dyn FnMut(&mut Input<'a, '_>)) -> Result<()> {
        self.sweep(|input, found| read_any_list(key(self.number, wire_type), found, input, read_one))
    }

    /// Steps over the items from the key that was `found` on, and holds them too. Returns the next key.
    #[cfg_attr(speed, inline(always))]
    fn extend(&mut self, item_key: u32, mut found: u32, input: &mut Input<'a, '_>) -> u32 {
        if self.piece_end != input.span.end || !core::ptr::eq(self.span.buf, input.span.buf) {
            input.fail(Error::Pieces);
            return END;
        }
        loop {
            match found & 7 {
                _ if !WIDE => input.pass(found),
                DELIMITED => _ = input.sub_span(0),
                _ => _ = input.value(item_key),
            }
            let end = input.span.pos;
            found = input.key();
            if !is_item(found, item_key) {
                self.span.end = end;
                return found;
            }
        }
    }

    /// Writes received items again, in the form that this schema gives them. `write_all` writes each under a key.
    #[inline(never)]
    fn rewrite(
        &self,
        item_key: u32,
        packed: bool,
        w: &mut Writer<'_>,
        write_all: fn(&Self, u32, &mut Writer<'_>) -> Result<()>,
    ) -> Result<()> {
        if !packed {
            return write_all(self, item_key, w);
        }
        let (start, mut is_empty) = (w.position(), false);
        w.delimited(key(item_key >> 3, DELIMITED), |w| {
            let first = w.position();
            write_all(self, 0, w).inspect(|()| is_empty = w.position() == first)
        })?;
        if is_empty {
            w.rewind(start);
        }
        Ok(())
    }
}

impl<'a, K, T: Value<'a, K>> Field<'a, K, List> for Repeated<'a, T, K> {
    const BOUND: Option<(usize, usize)> = None;

    #[inline]
    fn write(&self, number: u32, style: Style, w: &mut Writer<'_>) -> Result<()> {
        match &self.0 {
            Source::Slice(items) => write_list(items, number, style, w),
            Source::Wire(run) => w.aside(|w| {
                run.rewrite(key(number, T::WIRE_TYPE), is_packed::<T, K>(style), w, |run, key, w| {
                    run.drain(&mut Visit(|item: T| Value::write(&item, key, w)))
                })
            }),
        }
    }

    /// Finds the items without reading them.
    #[cfg_attr(speed, inline(always))]
    fn merge(&mut self, number: u32, found: u32, input: &mut Input<'a, '_>) -> u32 {
        let item_key = key(number, T::WIRE_TYPE);
        if !is_item(found, item_key) {
            return found;
        }
        input.list(move |input| {
            if let Source::Slice(items) = self.0 {
                self.0 = Source::Wire(Run::start(number, items.len(), input));
            }
            if let Source::Wire(run) = &mut self.0 { run.extend(item_key, found, input) } else { found }
        })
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
