//! prost's messages as bodies.

use super::input::Input;
use super::raw::fields;
use super::value::{Body, decode};
use crate::body::{Decode, Encode};
use crate::error::{Error, Result};
use crate::writer::Writer;

/// Any prost message, as a body, a field of one of our messages, or a SimpleRPC argument.
///
/// A prost type of your own needs no wrapper: derive `Wire` on it with `#[wire(prost)]`, which can give it an id too.
///
/// ```
/// use framewire::{Encode, Layout, proto::Prost};
///
/// let mut frame = Vec::new();
/// Layout::ET6.encode(&Prost(String::from("hi")).with_id(7), &mut frame)?;
/// assert_eq!(frame, b"\x06\0\x07\0\x0a\x02hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Prost<M>(pub M);

impl<M: prost::Message> Encode for Prost<M> {
    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        write_prost(&self.0, w)
    }
}

impl<'a, M: prost::Message + Default> Body<'a> for Prost<M> {
    #[inline]
    fn merge(&mut self, input: &mut Input<'a, '_>) {
        merge_prost(&mut self.0, input);
    }
}

impl<M: prost::Message + Default> Decode<'_> for Prost<M> {
    #[inline]
    fn from_body(body: &[u8]) -> Result<Self> {
        decode(body)
    }
}

/// [`Encode::write`] for a prost message.
#[inline]
pub fn write_prost(message: &impl prost::Message, w: &mut Writer<'_>) -> Result<()> {
    let len = message.encoded_len();
    w.foresee(len);
    if let Some(mut room) = w.claim(len) {
        // `encode` would measure a second time.
        message.encode_raw(&mut room);
    }
    Ok(())
}

/// [`Body::merge`] for a prost message.
#[inline]
pub fn merge_prost(message: &mut impl prost::Message, input: &mut Input<'_, '_>) {
    let bytes = input.take_rest();
    if message.merge(bytes).is_err() {
        // prost's error lives on the heap and hides its cause, so look for the cause ourselves.
        input.fail(fields(bytes).find_map(Result::err).unwrap_or(Error::Prost));
    }
}
