//! The one error of the core.

use crate::header::Part;
use core::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// How deep messages, groups and lists may nest. Bare-metal targets get less, to spare their stack.
pub const MAX_DEPTH: u8 = if cfg!(target_os = "none") { 16 } else { 100 };

/// Why reading or writing failed.
///
/// Where an error comes from tells whose fault it is and what survives:
/// - From **encoding or sending**: ours. Nothing was written and the connection goes on.
/// - From **decoding a body**: the peer's. The stream is still in step, so the next frame can be read.
/// - From **splitting the stream**: the peer's. The next frame cannot be found, so the connection must end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
// With a one-byte tag, 32-bit code moves the other eleven bytes one by one.
#[repr(u32)]
pub enum Error {
    /// The input ends inside a value.
    Short {
        /// Bytes that the value needs.
        needed: usize,
        /// Bytes that are left.
        available: usize,
    },
    /// A buffer has too little room.
    Full {
        /// Bytes that would have been enough.
        needed: usize,
        /// Bytes that the buffer has room for.
        available: usize,
    },
    /// A `heapless` field cannot hold what was received.
    Capacity {
        /// The bytes or items that it holds.
        capacity: usize,
    },
    /// A signed length or count is below zero.
    NegativeLength(i32),
    /// A body exceeds the layout's limit, or a string or list exceeds its prefix.
    TooLarge {
        /// The size met.
        len: usize,
        /// The largest size allowed.
        max: usize,
    },
    /// A frame's length does not cover its own header and the layout's smallest body.
    TooSmall {
        /// The bytes that the length counts.
        len: usize,
        /// The fewest that it may count.
        min: usize,
    },
    /// A header value does not fit its field, or the layout has no such field.
    TooWide {
        /// The value that does not fit.
        part: Part,
        /// The largest that would, and 0 without a field.
        max: u32,
    },
    /// A header's constant has another value.
    Constant {
        /// The layout's value.
        expected: u32,
        /// The value read.
        found: u32,
    },
    /// A frame's trailer differs from the sum of its bytes.
    Checksum {
        /// The sum of the bytes.
        expected: u32,
        /// The trailer.
        found: u32,
    },
    /// A varint has more bytes or bits than its field allows.
    Varint,
    /// A string is not UTF-8.
    Utf8 {
        /// The offset of the first bad byte in the string.
        at: usize,
    },
    /// A tagged argument has another type.
    WrongTag {
        /// The tag of the type asked for.
        expected: u8,
        /// The tag read.
        found: u8,
    },
    /// A tagged argument has a tag that SimpleRPC gives no encoding.
    UnknownTag(u8),
    /// A plain enum has no variant for this number, given as its low 32 bits.
    UnknownVariant(i32),
    /// No message of the type asked for has this id.
    UnknownId(u32),
    /// A protobuf field has number 0, an unknown wire type, or a wire type that its schema rules out.
    WireType {
        /// The field's number.
        field: u32,
        /// The wire type read.
        found: u8,
    },
    /// Values nest deeper than [`MAX_DEPTH`].
    TooDeep,
    /// A protobuf message came in several pieces, which a borrowed view cannot join.
    Pieces,
    /// prost refused a body whose top-level fields are well-formed. Decoding it with prost itself names the field.
    Prost,
    /// A SimpleRPC call to the server lacks its role id, or a call to a client was asked for one.
    NoRole,
    /// The table of pending calls is full.
    TooManyCalls {
        /// The calls that are pending.
        pending: usize,
    },
    /// Nothing arrived for the heartbeat's read limit.
    ReadIdle,
    /// Nothing was sent for the heartbeat's write limit.
    WriteIdle,
    /// A call without a call id timed out, so later replies can no longer be paired with their requests.
    OutOfStep,
    /// The stream ended inside a frame.
    CutOff {
        /// The bytes of the frame that did arrive.
        received: usize,
    },
    /// The connection is closed.
    Closed,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Short { needed, available } => write!(f, "input ends early: {needed} bytes needed, {available} left"),
            Self::Full { needed, available } => write!(f, "buffer is full: {needed} bytes needed, {available} free"),
            Self::Capacity { capacity } => write!(f, "a field received more than its capacity of {capacity}"),
            Self::NegativeLength(len) => write!(f, "length {len} is negative"),
            Self::TooLarge { len, max } => write!(f, "size {len} exceeds the limit of {max}"),
            Self::TooSmall { len, min } => write!(f, "frame length {len} is below the minimum of {min}"),
            Self::TooWide { part, max: 0 } => write!(f, "the frame has a non-zero `{part}`, but the layout has none"),
            Self::TooWide { part, max } => write!(f, "the frame's `{part}` exceeds {max}, the most that fits"),
            Self::Constant { expected, found } => write!(f, "header has {found:#x} for the constant {expected:#x}"),
            Self::Checksum { expected, found } => write!(f, "checksum is {found:#x}, but the sum is {expected:#x}"),
            Self::Varint => f.write_str("a varint is too long for its field"),
            Self::Utf8 { at } => write!(f, "a string is not UTF-8 at its byte {at}"),
            Self::WrongTag { expected, found } => write!(f, "an argument has tag {found} where {expected} is due"),
            Self::UnknownTag(tag) => write!(f, "an argument has the unknown tag {tag}"),
            Self::UnknownVariant(value) => write!(f, "the enum has no variant {value}"),
            Self::UnknownId(id) if id.cast_signed() < 0 => write!(f, "unexpected message id {}", id.cast_signed()),
            Self::UnknownId(id) => write!(f, "unexpected message id {id}"),
            Self::WireType { field, found } => write!(f, "protobuf field {field} cannot have wire type {found}"),
            Self::TooDeep => write!(f, "values nest deeper than {MAX_DEPTH} levels"),
            Self::Pieces => f.write_str(
                "a message came in pieces, which `Repeated` and `Lazy` cannot join: use the owned `Vec` or `Box`",
            ),
            Self::Prost => f.write_str("prost refused a field for its wire type, its UTF-8, its contents or its depth"),
            Self::NoRole => f.write_str(
                "calls to the server, and only those, have a role id: set it on the connection or use `WithRole`",
            ),
            Self::TooManyCalls { pending } => write!(f, "no room for another call beside the {pending} pending"),
            Self::ReadIdle => f.write_str("idle: nothing was received in time"),
            Self::WriteIdle => f.write_str("idle: nothing was sent in time"),
            Self::OutOfStep => f.write_str("a call without a call id timed out, so replies are out of step"),
            Self::CutOff { received } => write!(f, "the stream ended {received} bytes into a frame"),
            Self::Closed => f.write_str("the connection is closed"),
        }
    }
}

impl core::error::Error for Error {}

/// A length from the wire as a `usize`. One that does not fit is too large for any buffer either way.
#[inline]
pub(crate) fn saturate(len: u64) -> usize {
    usize::try_from(len).unwrap_or(usize::MAX)
}
