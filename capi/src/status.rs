//! Codes and texts for errors, and the guard that keeps a panic from crossing into C.

use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::fmt::Display;
use framewire::Error;
use fw_status::*;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a function, a call or a link ended. Errors are negative.
#[repr(i32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum fw_status {
    /// It worked.
    FW_OK = 0,
    /// There is nothing to give or to do. This is no error.
    FW_NONE = 1,
    /// A pointer is null.
    FW_ERROR_NULL = -1,
    /// An argument is out of range.
    FW_ERROR_ARGUMENT = -2,
    /// The text is no layout, or the layout cannot resync.
    FW_ERROR_LAYOUT = -3,
    /// A buffer has too little room.
    FW_ERROR_FULL = -4,
    /// A length is negative, too large or too small.
    FW_ERROR_LENGTH = -5,
    /// A header value does not fit its field, or a constant is wrong.
    FW_ERROR_HEADER = -6,
    /// The body ends inside a value.
    FW_ERROR_SHORT = -7,
    /// A tagged value has another type.
    FW_ERROR_TYPE = -8,
    /// A string is not UTF-8.
    FW_ERROR_UTF8 = -9,
    /// A tag, a varint or a protobuf field is malformed.
    FW_ERROR_MALFORMED = -10,
    /// As many calls are pending as the link has room for.
    FW_ERROR_TOO_MANY_CALLS = -11,
    /// The peer answered a call with an error code.
    FW_ERROR_REMOTE = -12,
    /// No reply came in time.
    FW_ERROR_TIMEOUT = -13,
    /// The call was cancelled.
    FW_ERROR_CANCELLED = -14,
    /// The link ended before the reply.
    FW_ERROR_LOST = -15,
    /// A call without a call id timed out, so later replies cannot be paired.
    FW_ERROR_OUT_OF_STEP = -16,
    /// Nothing was received, or nothing was sent, within the heartbeat's limit.
    FW_ERROR_IDLE = -17,
    /// The stream ended inside a frame.
    FW_ERROR_CUT_OFF = -18,
    /// The link is closed.
    FW_ERROR_CLOSED = -19,
    /// The library has a bug. Do not use the link again.
    FW_ERROR_PANIC = -20,
}

const TEXTS: [(fw_status, &CStr); 22] = [
    (FW_OK, c"no error"),
    (FW_NONE, c"nothing to give or to do"),
    (FW_ERROR_NULL, c"a pointer is null"),
    (FW_ERROR_ARGUMENT, c"an argument is out of range"),
    (FW_ERROR_LAYOUT, c"the layout is unusable"),
    (FW_ERROR_FULL, c"a buffer has too little room"),
    (FW_ERROR_LENGTH, c"a length is out of bounds"),
    (FW_ERROR_HEADER, c"a header does not fit the layout"),
    (FW_ERROR_SHORT, c"the body ends inside a value"),
    (FW_ERROR_TYPE, c"a value has another type"),
    (FW_ERROR_UTF8, c"a string is not UTF-8"),
    (FW_ERROR_MALFORMED, c"the bytes are malformed"),
    (FW_ERROR_TOO_MANY_CALLS, c"too many calls are pending"),
    (FW_ERROR_REMOTE, c"the peer answered with an error"),
    (FW_ERROR_TIMEOUT, c"the call timed out"),
    (FW_ERROR_CANCELLED, c"the call was cancelled"),
    (FW_ERROR_LOST, c"the link ended before the reply"),
    (FW_ERROR_OUT_OF_STEP, c"replies are out of step"),
    (FW_ERROR_IDLE, c"the link was idle for too long"),
    (FW_ERROR_CUT_OFF, c"the stream ended inside a frame"),
    (FW_ERROR_CLOSED, c"the link is closed"),
    (FW_ERROR_PANIC, c"framewire has a bug"),
];

const TEXT_SIZE: usize = 256;

thread_local! {
    /// It needs no destructor, whose registration would allocate.
    static LAST_ERROR: Cell<[u8; TEXT_SIZE]> = const { Cell::new([0; TEXT_SIZE]) };
}

/// The fixed text of an `fw_status`. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn fw_status_text(status: i32) -> *const c_char {
    TEXTS.iter().find(|(known, _)| *known as i32 == status).map_or(c"unknown status", |(_, text)| text).as_ptr()
}

/// The cause of this thread's latest error, from a function or in an event, such as "size 9000 exceeds the limit of
/// 8184". It is never null, and the thread's next error overwrites it.
#[unsafe(no_mangle)]
pub extern "C" fn fw_last_error() -> *const c_char {
    LAST_ERROR.with(Cell::as_ptr).cast()
}

/// An error whose cause has been left for [`fw_last_error`].
pub(crate) struct Failed(pub fw_status);

pub(crate) type Result<T> = core::result::Result<T, Failed>;

#[cold]
#[inline(never)]
pub(crate) fn fail(status: fw_status, cause: impl Display) -> Failed {
    let mut text = [0; TEXT_SIZE];
    // Only a peer's own text can be too long, and the event holds all of that.
    if write!(&mut text[..TEXT_SIZE - 1], "{cause}").is_err() {
        let whole = text[..TEXT_SIZE - 4].utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
        text[whole..whole + 4].copy_from_slice(b"...\0");
    }
    LAST_ERROR.set(text);
    Failed(status)
}

impl From<Error> for Failed {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Full { .. } => FW_ERROR_FULL,
            Error::NegativeLength(_) | Error::TooLarge { .. } | Error::TooSmall { .. } => FW_ERROR_LENGTH,
            Error::TooWide { .. } | Error::Constant { .. } => FW_ERROR_HEADER,
            Error::Short { .. } => FW_ERROR_SHORT,
            Error::WrongTag { .. } => FW_ERROR_TYPE,
            Error::Utf8 { .. } => FW_ERROR_UTF8,
            Error::TooManyCalls { .. } => FW_ERROR_TOO_MANY_CALLS,
            Error::OutOfStep => FW_ERROR_OUT_OF_STEP,
            Error::ReadIdle | Error::WriteIdle => FW_ERROR_IDLE,
            Error::CutOff { .. } => FW_ERROR_CUT_OFF,
            Error::Closed => FW_ERROR_CLOSED,
            _ => FW_ERROR_MALFORMED,
        };
        fail(status, error)
    }
}

/// Runs the body of a C function.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Result<fw_status>) -> fw_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(status) | Err(Failed(status))) => status,
        Err(_) => fail(FW_ERROR_PANIC, "framewire panicked: stderr has the place").0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        extern "C" fn buggy() -> fw_status {
            guard(|| panic!("a bug"))
        }
        assert_eq!(buggy(), FW_ERROR_PANIC);
    }
}
