//! A frame, and what can become one or be made from one.

use crate::body::{Decode, Encode, WithHeader};
use crate::error::{Error, Result};
use crate::header::Header;
use crate::proto;
use crate::writer::Writer;

/// A header's values and a borrowed body. Sending a received frame forwards it, in any layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The id and the other values of the header.
    pub header: Header,
    /// The bytes after the header, without any trailer.
    pub body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// A frame with an id and no other header values.
    #[inline]
    pub const fn new(id: u32, body: &'a [u8]) -> Self {
        Self { header: Header::new(id), body }
    }

    /// Decodes it as a [`Message`], or as whichever variant of a derived enum has its id.
    ///
    /// # Errors
    /// [`Error::UnknownId`], or the body is malformed. Either way the next frame can be read.
    #[inline]
    pub fn decode<T: FromFrame<'a>>(&self) -> Result<T> {
        T::from_frame(*self)
    }
}

/// Anything that can be sent: a [`Message`], a derived enum, a [`Frame`], or a body [`with_id`](Encode::with_id).
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no id, so it cannot be sent",
    note = "add `#[wire(id = ..)]` to the type, or send `body.with_id(id)`"
)]
pub trait ToFrame {
    /// The values of its header.
    fn header(&self) -> Header;

    /// Writes its body, without any role id.
    ///
    /// # Errors
    /// As for [`Encode::write`].
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()>;

    /// See [`Encode::NEEDS_ROLE`].
    #[inline]
    fn needs_role(&self) -> bool {
        false
    }

    /// Writes its body with `call_id` in the protobuf field `field`, unless that is 0.
    #[doc(hidden)]
    #[inline]
    fn write_call(&self, field: u32, call_id: u64, w: &mut Writer<'_>) -> Result<()> {
        patch_call(self, field, call_id, w)
    }
}

/// Sets a call id in the bytes of a body, which serves any type.
#[inline]
fn patch_call(frame: &(impl ToFrame + ?Sized), field: u32, call_id: u64, w: &mut Writer<'_>) -> Result<()> {
    let start = w.position();
    frame.write_body(w)?;
    if field == 0 { Ok(()) } else { w.aside(|w| proto::set_varint(w, start, field, call_id)) }
}

/// Anything that [`Frame::decode`] can give.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no id, so it cannot be told from other frames",
    note = "add `#[wire(id = ..)]` to the type, or use `Decode::from_body(frame.body)`"
)]
pub trait FromFrame<'a>: Sized {
    /// See [`Frame::decode`].
    ///
    /// # Errors
    /// The id is not its own, or the body is malformed.
    fn from_frame(frame: Frame<'a>) -> Result<Self>;
}

/// A body with an id of its own.
pub trait Message: Encode {
    /// Its opcode or name hash.
    const ID: u32;

    /// Where its body keeps the parts of a call.
    const CALL: CallFields = CallFields::NONE;

    /// Whether the type has a [`write_with`](Self::write_with) of its own, which spares calls a search of its bytes.
    #[doc(hidden)]
    const WRITES_CALL_ID: bool = false;

    /// As [`Encode::write`], with any `call_id` in place of its own.
    #[doc(hidden)]
    #[inline]
    fn write_with(&self, _call_id: Option<u64>, w: &mut Writer<'_>) -> Result<()> {
        self.write(w)
    }
}

/// The numbers of the protobuf fields that hold the parts of a call, with 0 for those that a message lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CallFields {
    /// The call id, which ET names `RpcId`.
    pub id: u32,
    /// The error code, which ET names `Error`.
    pub error: u32,
    /// The error's text, which ET names `Message`.
    pub error_text: u32,
}

impl CallFields {
    /// No such fields.
    pub const NONE: Self = Self { id: 0, error: 0, error_text: 0 };
}

/// A message that another one answers. `#[wire(reply = Type)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` names no reply",
    note = "add `#[wire(reply = Type)]` to the type, or for a generated one, `Request -> Reply` to an id file"
)]
pub trait Request: ToFrame {
    /// The answer, with `'static` for any lifetime.
    type Reply: Response;

    /// The protobuf field that holds its call id, or 0.
    const CALL_ID: u32;

    /// The value of that field, or 0 if only the frame's bytes can tell.
    #[doc(hidden)]
    #[inline]
    fn call_id(&self) -> u64 {
        0
    }
}

/// A message that can be named without a frame to borrow from. The derive implements it for every message.
pub trait Response: Message {
    /// The same type, borrowing for `'a`.
    type At<'a>: Message + Decode<'a>;
}

impl<M: Message> ToFrame for M {
    #[inline]
    fn header(&self) -> Header {
        Header { reply: M::CALL.id != 0 && M::CALL.error != 0, ..Header::new(M::ID) }
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        self.write(w)
    }

    #[inline]
    fn needs_role(&self) -> bool {
        M::NEEDS_ROLE
    }

    #[inline]
    fn write_call(&self, field: u32, call_id: u64, w: &mut Writer<'_>) -> Result<()> {
        if M::WRITES_CALL_ID && field == M::CALL.id {
            self.write_with(Some(call_id), w)
        } else {
            patch_call(self, field, call_id, w)
        }
    }
}

impl<'a, M: Message + Decode<'a>> FromFrame<'a> for M {
    #[inline]
    fn from_frame(frame: Frame<'a>) -> Result<Self> {
        if frame.header.id == M::ID { M::from_body(frame.body) } else { Err(Error::UnknownId(frame.header.id)) }
    }
}

impl ToFrame for Frame<'_> {
    #[inline]
    fn header(&self) -> Header {
        self.header
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        self.body.write(w)
    }
}

impl<B: Encode + ?Sized> ToFrame for WithHeader<'_, B> {
    #[inline]
    fn header(&self) -> Header {
        self.header
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        self.body.write(w)
    }

    #[inline]
    fn needs_role(&self) -> bool {
        B::NEEDS_ROLE
    }
}

/// A request keeps its reply under another header, such as one with a Modbus unit.
impl<B: Encode + Request> Request for WithHeader<'_, B> {
    type Reply = B::Reply;
    const CALL_ID: u32 = B::CALL_ID;
}
