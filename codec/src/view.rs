//! A list that borrows: from a slice when it is sent, from the frame when it was received.

use crate::error::Result;
use crate::store::{Sink, Visit};
use core::fmt;

/// A borrowed list, known as [`proto::Repeated`](crate::proto::Repeated) and [`plain::List`](crate::plain::List).
///
/// To send one, make it from a slice. A received one decodes its items as they are visited, so it needs no capacity
/// and no heap, and a malformed item shows as an error then. [`each`](Self::each) is the fastest way through it.
pub struct View<'a, T, C>(pub(crate) Source<'a, T, C>);

pub(crate) enum Source<'a, T, C> {
    Slice(&'a [T]),
    Wire(C),
}

/// The items of a list that are still in wire form.
pub trait Cursor<T>: Copy {
    /// The next item. After an error there are none.
    fn next(&mut self) -> Option<Result<T>>;

    /// Hands all items to `sink`.
    fn drain(&self, sink: &mut impl Sink<T>) -> Result<()>;
}

impl<'a, T: Clone, C: Cursor<T>> View<'a, T, C> {
    /// Calls `visit` with each item, in one pass.
    ///
    /// # Errors
    /// That of the first malformed item. The items before it have been visited.
    #[cfg_attr(speed, inline(always))]
    pub fn each(&self, mut visit: impl FnMut(T)) -> Result<()> {
        match &self.0 {
            Source::Slice(items) => {
                items.iter().cloned().for_each(visit);
                Ok(())
            }
            Source::Wire(cursor) => cursor.drain(&mut Visit(|item| {
                visit(item);
                Ok(())
            })),
        }
    }

    /// The items. An error is the last of them.
    #[inline]
    pub fn iter(&self) -> Items<'a, T, C> {
        Items(self.0)
    }
}

/// The iterator of a [`View`].
pub struct Items<'a, T, C>(Source<'a, T, C>);

impl<T: Clone, C: Cursor<T>> Iterator for Items<'_, T, C> {
    type Item = Result<T>;

    #[cfg_attr(speed, inline(always))]
    fn next(&mut self) -> Option<Result<T>> {
        match &mut self.0 {
            Source::Slice(items) => items.split_off_first().cloned().map(Ok),
            Source::Wire(cursor) => cursor.next(),
        }
    }
}

impl<'a, T: Clone, C: Cursor<T>> IntoIterator for View<'a, T, C> {
    type Item = Result<T>;
    type IntoIter = Items<'a, T, C>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, C> From<&'a [T]> for View<'a, T, C> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        Self(Source::Slice(items))
    }
}

impl<'a, T, C, const N: usize> From<&'a [T; N]> for View<'a, T, C> {
    #[inline]
    fn from(items: &'a [T; N]) -> Self {
        Self(Source::Slice(items))
    }
}

impl<T, C> Default for View<'_, T, C> {
    #[inline]
    fn default() -> Self {
        Self(Source::Slice(&[]))
    }
}

impl<T, C: Copy> Copy for Source<'_, T, C> {}

impl<T, C: Copy> Clone for Source<'_, T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, C: Copy> Copy for View<'_, T, C> {}

impl<T, C: Copy> Clone for View<'_, T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Clone + PartialEq, C: Cursor<T>> PartialEq for View<'_, T, C> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Clone + Eq, C: Cursor<T>> Eq for View<'_, T, C> {}

impl<T: Clone + fmt::Debug, C: Cursor<T>> fmt::Debug for View<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_list();
        if let Err(error) = self.each(|item| _ = list.entry(&item)) {
            list.entry(&error);
        }
        list.finish()
    }
}
