//! Making calls and answering them.

use crate::frame::fw_frame;
use crate::link::fw_link;
use crate::pointer::given;
use crate::status::{Result, fail, fw_status, fw_status::*, guard};
use core::{mem::MaybeUninit, time::Duration};
use framewire::{CallFields, Error, Expect, Millis, ReplyTo, Ticket};

/// The largest number of a protobuf field.
pub const FW_MAX_FIELD: u32 = 0x1fff_ffff;

/// What a call waits for. The reply is paired by the header's `seq` where the layout has one, else by the protobuf
/// fields named here, and else by order. A field number of 0 means that there is no such field.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default)]
pub struct fw_expect {
    /// The id of the reply.
    pub reply_id: u32,
    /// The field of the request that gets the call id. ET names it `RpcId`, and mostly numbers it 90.
    pub request_field: u32,
    /// The field of the reply that holds the call id.
    pub reply_field: u32,
    /// The field of the reply that holds an error code. ET names it `Error`, and mostly numbers it 91.
    pub error_field: u32,
    /// The field of the reply that holds the error's text. ET names it `Message`, and mostly numbers it 92.
    pub text_field: u32,
}

impl fw_expect {
    #[inline(always)]
    pub(crate) fn get(&self) -> Result<Expect> {
        let reply_fields = CallFields {
            id: field_number(self.reply_field)?,
            error: field_number(self.error_field)?,
            error_text: field_number(self.text_field)?,
        };
        Ok(Expect { request_field: field_number(self.request_field)?, reply_id: self.reply_id, reply_fields })
    }
}

#[inline(always)]
pub(crate) fn field_number(number: u32) -> Result<u32> {
    match number {
        ..=FW_MAX_FIELD => Ok(number),
        _ => Err(fail(FW_ERROR_ARGUMENT, "a protobuf field's number has at most 29 bits")),
    }
}

/// Names a call on the link that made it. It may be copied.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_call {
    /// Counts from 1 and is never used again on this link. The call's event has it.
    pub id: u64,
    opaque: [MaybeUninit<u64>; 3],
}

/// The way back to a caller, on the link that the request came on. It may be copied, and kept to answer later.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_reply_to {
    opaque: [MaybeUninit<u64>; 8],
}

/// Hides `value` in words that C can hold.
fn pack<T: Copy, const N: usize>(value: T) -> [MaybeUninit<u64>; N] {
    const { assert!(size_of::<T>() <= 8 * N) };
    let mut words = [MaybeUninit::new(0); N];
    // SAFETY: it fits, and the words may hold any bytes.
    unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
    words
}

/// Queues a copy of `request` with a fresh call id. Its end comes as one `FW_EVENT_REPLY`. After an error there is no
/// call, and nothing is queued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_call(
    link: Option<&mut fw_link>,
    now: u64,
    request: Option<&fw_frame>,
    expect: Option<&fw_expect>,
    timeout_ms: u32,
    call: Option<&mut MaybeUninit<fw_call>>,
) -> fw_status {
    guard(|| {
        let (link, expect, call) = (given(link, "link")?, given(expect, "expect")?.get()?, given(call, "call")?);
        // SAFETY: the crate's rules make the body valid, and keep it out of the output buffer.
        let request = unsafe { given(request, "request")?.get() }?;
        let timeout = Duration::from_millis(timeout_ms.into());
        let ticket = link.driver.sender(Millis(now)).call_expecting::<()>(&request, expect, timeout)?.ticket();
        call.write(fw_call { id: ticket.serial(), opaque: pack(ticket) });
        Ok(FW_OK)
    })
}

/// Makes a call end with `FW_ERROR_CANCELLED`, or returns `FW_NONE` if it is no longer waiting.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_cancel(link: Option<&mut fw_link>, call: Option<&fw_call>) -> fw_status {
    guard(|| {
        // SAFETY: only `fw_link_call` makes an `fw_call`, and packs a ticket. All zeros are a ticket too, of no call.
        let ticket = unsafe { given(call, "call")?.opaque.as_ptr().cast::<Ticket>().read_unaligned() };
        Ok(if given(link, "link")?.driver.sender(Millis(0)).cancel(ticket) { FW_OK } else { FW_NONE })
    })
}

/// Gives the way to answer `request`, which has its call id in the protobuf field `field`, or in none for 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_reply_to(
    link: Option<&mut fw_link>,
    request: Option<&fw_frame>,
    field: u32,
    to: Option<&mut MaybeUninit<fw_reply_to>>,
) -> fw_status {
    guard(|| {
        let link = given(link, "link")?.driver.sender(Millis(0)).link();
        // SAFETY: the crate's rules make the body valid.
        let request = unsafe { given(request, "request")?.get() }?;
        given(to, "to")?.write(fw_reply_to { opaque: pack(ReplyTo::<()>::new(link, &request, field_number(field)?)) });
        Ok(FW_OK)
    })
}

/// Queues a copy of `response` with the request's `seq` and `extra`, and with its call id in the protobuf field `field`
/// unless that is 0. A request from before `fw_link_reopen` gives `FW_ERROR_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_reply(
    link: Option<&mut fw_link>,
    now: u64,
    to: Option<&fw_reply_to>,
    response: Option<&fw_frame>,
    field: u32,
) -> fw_status {
    guard(|| {
        let mut sender = given(link, "link")?.driver.sender(Millis(now));
        // SAFETY: only `fw_link_reply_to` makes an `fw_reply_to`, and packs this type.
        let to = unsafe { given(to, "to")?.opaque.as_ptr().cast::<ReplyTo<()>>().read_unaligned() };
        // SAFETY: the crate's rules make the body valid, and keep it out of the output buffer.
        let response = unsafe { given(response, "response")?.get() }?;
        if to.link() != sender.link() {
            return Err(Error::Closed.into());
        }
        sender.send(&to.stamp(&response, field_number(field)?))?;
        Ok(FW_OK)
    })
}
