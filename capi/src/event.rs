//! What happens on a link, and when to ask again.

use crate::frame::fw_frame;
use crate::link::fw_link;
use crate::pointer::{fw_bytes, given};
use crate::status::{Failed, fail, fw_status, fw_status::*, guard};
use core::mem::MaybeUninit;
use framewire::{CallError, Frame, Millis, Reply, link::Event};
use fw_event_kind::*;

/// A deadline that never comes.
pub const FW_NEVER: u64 = 0xffff_ffff_ffff_ffff;

/// The kinds of `fw_event`.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum fw_event_kind {
    /// A frame that ends no call.
    FW_EVENT_FRAME = 1,
    /// The end of a call. Every call has exactly one.
    FW_EVENT_REPLY = 2,
    /// Bad bytes were skipped, and the link goes on. Only `resync` gives this.
    FW_EVENT_SKIPPED = 3,
    /// The link has ended, and so have all its calls. Nothing follows until `fw_link_reopen`.
    FW_EVENT_CLOSED = 4,
}

/// What happened on a link. What does not apply is zero or empty. Its bytes lie in the input buffer, and last until
/// the next `fw_link_space`, `fw_link_feed` or `fw_link_reopen`.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_event {
    /// Which of the fields below apply.
    pub kind: fw_event_kind,
    /// Why the call failed, the bytes were skipped or the link ended. `fw_last_error` then has the details.
    pub status: fw_status,
    /// The frame, or the reply if `status` is `FW_OK` or `FW_ERROR_REMOTE`.
    pub frame: fw_frame,
    /// The `id` of the `fw_call` that ended.
    pub call: u64,
    /// The peer's code, with `FW_ERROR_REMOTE`.
    pub remote_code: i32,
    /// The peer's text, with `FW_ERROR_REMOTE`.
    pub remote_text: fw_bytes,
}

const NO_FRAME: Frame = Frame::new(0, &[]);

impl fw_event {
    #[inline(always)]
    fn new(kind: fw_event_kind, status: fw_status, frame: Frame<'_>) -> Self {
        Self { kind, status, frame: frame.into(), call: 0, remote_code: 0, remote_text: NO_FRAME.body.into() }
    }

    /// It takes each error apart and builds it anew. Passed on whole, an error would make every event go through
    /// memory, which the `Receive` and `Call` benchmarks show.
    #[inline(always)]
    fn reply(Reply { ticket, outcome }: Reply<'_>) -> Self {
        let ended = |status, frame| Self { call: ticket.serial(), ..Self::new(FW_EVENT_REPLY, status, frame) };
        let failed = |status, error: CallError<'_, ()>| fail(status, error).0;
        match outcome {
            Ok(frame) => ended(FW_OK, frame),
            Err(CallError::Remote { code, text, response }) => {
                let status = failed(FW_ERROR_REMOTE, CallError::Remote { code, text, response: None });
                let event = ended(status, response.unwrap_or(NO_FRAME));
                Self { remote_code: code, remote_text: text.as_bytes().into(), ..event }
            }
            Err(CallError::Malformed(error)) => ended(Failed::from(error).0, NO_FRAME),
            Err(CallError::Timeout) => ended(failed(FW_ERROR_TIMEOUT, CallError::Timeout), NO_FRAME),
            Err(CallError::Cancelled) => ended(failed(FW_ERROR_CANCELLED, CallError::Cancelled), NO_FRAME),
            Err(CallError::Lost) => ended(failed(FW_ERROR_LOST, CallError::Lost), NO_FRAME),
        }
    }
}

/// Takes the next event. Call it until it returns `FW_NONE`, and then write: it may queue a ping.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_next(
    link: Option<&mut fw_link>,
    now: u64,
    event: Option<&mut MaybeUninit<fw_event>>,
) -> fw_status {
    guard(|| {
        let (link, event) = (given(link, "link")?, given(event, "event")?);
        let Some((next, _)) = link.driver.next_event(Millis(now)) else { return Ok(FW_NONE) };
        match next {
            Event::Frame(frame) => event.write(fw_event::new(FW_EVENT_FRAME, FW_OK, frame)),
            Event::Reply(reply) => event.write(fw_event::reply(reply)),
            Event::Skipped(error) => event.write(fw_event::new(FW_EVENT_SKIPPED, Failed::from(error).0, NO_FRAME)),
            Event::Closed(error) => event.write(fw_event::new(FW_EVENT_CLOSED, Failed::from(error).0, NO_FRAME)),
        };
        Ok(FW_OK)
    })
}

/// Gives the time at which to call `fw_link_next` again if no bytes arrive. It may have passed, or be `FW_NEVER`.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_deadline(link: Option<&fw_link>, deadline: Option<&mut MaybeUninit<u64>>) -> fw_status {
    guard(|| {
        given(deadline, "deadline")?.write(given(link, "link")?.driver.deadline().map_or(FW_NEVER, |at| at.0));
        Ok(FW_OK)
    })
}
