//! A sub-message that borrows.

use super::input::{Input, Span};
use super::value::{Body, Natural, Value, decode_span};
use crate::error::{Error, Result};
use crate::writer::Writer;
use core::fmt;

/// A borrowed sub-message, which lets a message hold its own type without a `Box`.
///
/// To send one, make it from a reference. A received one is decoded by [`get`](Self::get). A message that arrives in
/// several pieces is [`Error::Pieces`]; a `Box` takes it.
///
/// ```
/// use framewire::{Decode, Wire, proto::Lazy};
///
/// #[derive(Clone, Default, Wire)]
/// #[wire(proto)]
/// struct Node<'a> { #[wire(1)] value: u32, #[wire(2)] next: Option<Lazy<'a, Node<'a>>> }
///
/// let next = Node::from_body(b"\x12\x02\x08\x07")?.next.expect("field 2 is there");
/// assert_eq!(next.get()?.value, 7);
/// # Ok::<(), framewire::Error>(())
/// ```
pub struct Lazy<'a, M>(Held<'a, M>);

enum Held<'a, M> {
    Value(&'a M),
    Wire(Span<'a>),
}

impl<'a, M: Body<'a> + Clone> Lazy<'a, M> {
    /// The message.
    ///
    /// # Errors
    /// Its bytes are malformed.
    #[inline]
    pub fn get(&self) -> Result<M> {
        match self.0 {
            Held::Value(message) => Ok(message.clone()),
            Held::Wire(span) => decode_span(span),
        }
    }
}

impl<'a, M: Body<'a>> Value<'a, Natural> for Lazy<'a, M> {
    #[inline]
    fn write(&self, key: u32, w: &mut Writer<'_>) -> Result<()> {
        match self.0 {
            Held::Value(message) => Value::write(message, key, w),
            Held::Wire(span) => Value::write(&decode_span::<M>(span)?, key, w),
        }
    }

    #[inline]
    fn merge(&mut self, input: &mut Input<'a, '_>) {
        let piece = input.sub_span(1);
        match self.0 {
            Held::Wire(held) if held.pos < held.end && piece.pos < piece.end => input.fail(Error::Pieces),
            Held::Wire(held) if held.pos < held.end => {}
            _ => self.0 = Held::Wire(piece),
        }
    }
}

impl<'a, M> From<&'a M> for Lazy<'a, M> {
    fn from(message: &'a M) -> Self {
        Self(Held::Value(message))
    }
}

impl<M> Default for Lazy<'_, M> {
    fn default() -> Self {
        Self(Held::Wire(Span { buf: &[], pos: 0, end: 0, depth: 0 }))
    }
}

impl<M> Copy for Lazy<'_, M> {}

impl<M> Clone for Lazy<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Held<'_, M> {}

impl<M> Clone for Held<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, M: Body<'a> + Clone + PartialEq> PartialEq for Lazy<'a, M> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<'a, M: Body<'a> + Clone + Eq> Eq for Lazy<'a, M> {}

impl<'a, M: Body<'a> + Clone + fmt::Debug> fmt::Debug for Lazy<'a, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get() {
            Ok(message) => message.fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}
