//! Frames, and the ids of SimpleRPC's methods.

use crate::link::fw_link;
use crate::pointer::{c_str, fw_bytes, given};
use crate::status::{Result, fw_status, fw_status::FW_OK, guard};
use core::{ffi::c_char, mem::MaybeUninit};
use framewire::{Frame, Header, Millis, simple_rpc};

/// A header's values and a body. A value that the layout has no field for reads as zero, and must be zero to be sent.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_frame {
    /// An opcode or a name hash. A signed id is held as the bits of its field, so -1 in an `i16` is 0xffff.
    pub id: u32,
    /// Pairs a reply with its request. `fw_link_call` and `fw_link_reply` set it.
    pub seq: u32,
    /// The flags field, or the bits that a masked field leaves over.
    pub flags: u32,
    /// Whether it is marked as a reply, as in ET4. Layouts without that bit ignore it.
    pub reply: bool,
    /// Further fields in layout order, such as ET6's actor id or a Modbus unit.
    pub extra: [u64; 2],
    /// The bytes after the header.
    pub body: fw_bytes,
}

impl From<Frame<'_>> for fw_frame {
    #[inline]
    fn from(Frame { header: Header { id, seq, flags, reply, extra }, body }: Frame<'_>) -> Self {
        Self { id, seq, flags, reply, extra, body: body.into() }
    }
}

impl fw_frame {
    /// # Safety
    /// As for [`fw_bytes::get`], of the body.
    #[inline(always)]
    pub(crate) unsafe fn get(&self) -> Result<Frame<'_>> {
        let Self { id, seq, flags, reply, extra, body } = *self;
        // SAFETY: the caller vouches for the body.
        Ok(Frame { header: Header { id, seq, flags, reply, extra }, body: unsafe { body.get("body.data") }? })
    }
}

/// Queues a copy of `frame`. After an error nothing is queued and the link goes on: for `FW_ERROR_FULL`, write some of
/// `fw_link_unsent` and try again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_send(link: Option<&mut fw_link>, now: u64, frame: Option<&fw_frame>) -> fw_status {
    guard(|| {
        // SAFETY: the crate's rules make the body valid, and keep it out of the output buffer.
        let frame = unsafe { given(frame, "frame")?.get() }?;
        given(link, "link")?.driver.sender(Millis(now)).send(&frame)?;
        Ok(FW_OK)
    })
}

/// Gives the id of the SimpleRPC method `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_hash(name: *const c_char, id: Option<&mut MaybeUninit<u32>>) -> fw_status {
    guard(|| {
        // SAFETY: the crate's rules make it a C string.
        given(id, "id")?.write(simple_rpc::hash(unsafe { c_str(name, "name") }?));
        Ok(FW_OK)
    })
}
