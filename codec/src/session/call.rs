//! The tickets of a call, on both ends, and the way that it ends.

use crate::error::{Error, Result};
use crate::frame::{CallFields, Frame, FromFrame, Message, Request, Response, ToFrame};
use crate::header::Header;
use crate::proto::{self, Raw};
use crate::writer::Writer;
use core::{fmt, marker::PhantomData};

/// Tells one connection of a driver from all its others, past and future.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LinkId {
    /// The driver's name for the peer.
    pub peer: u64,
    /// How often that peer has been reconnected.
    pub attempt: u32,
}

/// Names one call among all calls of one driver, whatever its type. It suits a map's key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub(super) link: LinkId,
    pub(super) serial: u64,
}

impl Ticket {
    /// The connection that the call was made on.
    pub fn link(&self) -> LinkId {
        self.link
    }

    /// The call's number on its connection, from 1. It is never used again.
    pub fn serial(&self) -> u64 {
        self.serial
    }
}

/// A call that awaits an `R`. It borrows nothing; pass it to [`Reply::of`].
pub struct Call<R> {
    ticket: Ticket,
    reply: PhantomData<fn() -> R>,
}

impl<R> Call<R> {
    pub(super) fn new(ticket: Ticket) -> Self {
        Self { ticket, reply: PhantomData }
    }

    /// The call without its type.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }
}

/// What a call waits for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Expect {
    /// The protobuf field of the request that holds the call id, or 0.
    pub request_field: u32,
    /// The id of the reply.
    pub reply_id: u32,
    /// Where the reply keeps the parts of a call.
    pub reply_fields: CallFields,
}

impl Expect {
    /// What a call of `R` waits for.
    pub const fn of<R: Request>() -> Self {
        Self { request_field: R::CALL_ID, reply_id: R::Reply::ID, reply_fields: R::Reply::CALL }
    }

    #[inline]
    pub(super) fn is_answered_by(&self, id: u32, error_bit: u32) -> bool {
        id == self.reply_id || id == self.reply_id | error_bit
    }
}

/// The end of a call. Every call has exactly one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reply<'a> {
    /// The call that ended.
    pub ticket: Ticket,
    /// The answering frame, or why the call failed. [`of`](Self::of) and [`decode`](Self::decode) give it its type.
    pub outcome: Result<Frame<'a>, CallError<'a, Frame<'a>>>,
}

impl<'a> Reply<'a> {
    /// The response, if this is the end of `call`, which may be an `Option`.
    ///
    /// # Errors
    /// This is the end of `call`, and it failed.
    #[inline]
    pub fn of<R: Response>(
        &self,
        call: impl Into<Option<Call<R>>>,
    ) -> Result<Option<R::At<'a>>, CallError<'a, R::At<'a>>> {
        call.into().filter(|call| call.ticket == self.ticket).map(|_| self.decode()).transpose()
    }

    /// The response as an `R`, which may be a routing enum, whichever call this ends.
    ///
    /// # Errors
    /// The call failed, or its response is not a well-formed `R`.
    #[inline]
    pub fn decode<R: FromFrame<'a>>(&self) -> Result<R, CallError<'a, R>> {
        match self.outcome {
            Ok(frame) => frame.decode().map_err(CallError::Malformed),
            Err(CallError::Remote { code, text, response }) => {
                Err(CallError::Remote { code, text, response: response.and_then(|frame| frame.decode().ok()) })
            }
            Err(CallError::Malformed(error)) => Err(CallError::Malformed(error)),
            Err(CallError::Timeout) => Err(CallError::Timeout),
            Err(CallError::Cancelled) => Err(CallError::Cancelled),
            Err(CallError::Lost) => Err(CallError::Lost),
        }
    }
}

/// Why a call gave no good response.
///
/// It may borrow from the frame, so it is no `Error` itself, but `?` turns it into a `Box<dyn Error>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallError<'a, R> {
    /// The peer answered with a code other than zero.
    Remote {
        /// The peer's code, or `i32::MAX` for one of more than 32 bits.
        code: i32,
        /// The peer's text, which may be empty.
        text: &'a str,
        /// The whole response, if it decodes.
        response: Option<R>,
    },
    /// The response does not decode.
    Malformed(Error),
    /// No response came in time.
    Timeout,
    /// The caller gave up.
    Cancelled,
    /// The connection ended first. The event that follows says why.
    Lost,
}

impl<R> fmt::Display for CallError<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote { code, text: "", .. } => write!(f, "the peer answered with error {code}"),
            // Escaped, since a peer wrote it.
            Self::Remote { code, text, .. } => {
                write!(f, "the peer answered with error {code}: {}", text.escape_debug())
            }
            Self::Malformed(error) => write!(f, "the response is malformed: {error}"),
            Self::Timeout => f.write_str("the call timed out"),
            Self::Cancelled => f.write_str("the call was cancelled"),
            Self::Lost => f.write_str("the connection ended before the response"),
        }
    }
}

#[cfg(feature = "alloc")]
mod boxed {
    use alloc::{boxed::Box, string::ToString};

    impl<R> From<super::CallError<'_, R>> for Box<dyn core::error::Error> {
        fn from(error: super::CallError<'_, R>) -> Self {
            error.to_string().into()
        }
    }

    impl<R> From<super::CallError<'_, R>> for Box<dyn core::error::Error + Send + Sync> {
        fn from(error: super::CallError<'_, R>) -> Self {
            error.to_string().into()
        }
    }
}

/// The parts of a call in a protobuf body. The last of a repeated field holds, and a malformed field ends the search.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub id: u64,
    pub error: i32,
    pub text: &'a [u8],
}

impl<'a> Parts<'a> {
    #[inline]
    pub fn find(body: &'a [u8], at: CallFields) -> Self {
        if at == CallFields::NONE { Self::default() } else { Self::default().updated(body, at) }
    }

    /// These parts, and any that `fields` holds.
    #[cfg_attr(speed, inline(always))]
    pub fn updated(mut self, fields: &'a [u8], at: CallFields) -> Self {
        for (number, value) in proto::fields(fields).map_while(Result::ok) {
            match value {
                Raw::Varint(id) if number == at.id => self.id = id,
                Raw::Varint(code) if number == at.error => self.error = narrow(code),
                Raw::Bytes(text) if number == at.error_text => self.text = text,
                _ => {}
            }
        }
        self
    }
}

/// An error code as an `i32`. One that has more than 32 bits must not pass for 0.
#[inline]
fn narrow(code: u64) -> i32 {
    i32::try_from(code.cast_signed()).or(u32::try_from(code).map(u32::cast_signed)).unwrap_or(i32::MAX)
}

/// The way back to a caller that awaits an `R`. It borrows nothing, so it can be kept and answered later.
pub struct ReplyTo<R> {
    link: LinkId,
    request: Header,
    call_id: u64,
    reply: PhantomData<fn() -> R>,
}

impl<R> ReplyTo<R> {
    /// The way back for `request`, which came on `link` and keeps its call id in the protobuf field `field`, or 0.
    #[inline]
    pub fn new(link: LinkId, request: &Frame<'_>, field: u32) -> Self {
        let call_id = Parts::find(request.body, CallFields { id: field, ..CallFields::NONE }).id;
        Self { link, request: request.header, call_id, reply: PhantomData }
    }

    /// The way back for `request`, which was decoded from `frame`.
    #[inline]
    pub fn of<Q: Request<Reply = R>>(link: LinkId, frame: &Frame<'_>, request: &Q) -> Self {
        match request.call_id() {
            0 => Self::new(link, frame, Q::CALL_ID),
            call_id => Self { link, request: frame.header, call_id, reply: PhantomData },
        }
    }

    /// The connection that the request came on.
    pub fn link(&self) -> LinkId {
        self.link
    }

    /// `response` as the answer. It gets the request's call id in the protobuf field `field`, unless that is 0, and the
    /// request's `seq` and `extra`.
    #[inline]
    pub fn stamp<'a, T: ToFrame>(&self, response: &'a T, field: u32) -> Stamped<'a, T> {
        let header = Header { seq: self.request.seq, extra: self.request.extra, reply: true, ..response.header() };
        Stamped { inner: response, header, field, call_id: self.call_id }
    }
}

/// A request or a response with its call id, ready to send.
#[derive(Debug)]
pub struct Stamped<'a, T> {
    pub(super) inner: &'a T,
    pub(super) header: Header,
    /// The protobuf field that gets `call_id`, or 0.
    pub(super) field: u32,
    pub(super) call_id: u64,
}

impl<T: ToFrame> ToFrame for Stamped<'_, T> {
    #[inline]
    fn header(&self) -> Header {
        self.header
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        self.inner.write_call(self.field, self.call_id, w)
    }

    #[inline]
    fn needs_role(&self) -> bool {
        self.inner.needs_role()
    }
}

/// The usual traits, without the bounds on `R` that a derive would add.
macro_rules! ticket_traits {
    ($($ty:ident: $($field:ident),*;)*) => {$(
        impl<R> Copy for $ty<R> {}

        impl<R> Clone for $ty<R> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<R> PartialEq for $ty<R> {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&*
            }
        }

        impl<R> Eq for $ty<R> {}

        impl<R> fmt::Debug for $ty<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($ty))$(.field(stringify!($field), &self.$field))*.finish()
            }
        }
    )*};
}

ticket_traits! {
    Call: ticket;
    ReplyTo: link, request, call_id;
}
