//! Moving bytes between the engine's socket and a link.

use crate::link::fw_link;
use crate::pointer::{fw_bytes, given};
use crate::status::{Failed, fail, fw_status, fw_status::*, guard};
use core::{ffi::c_void, mem::MaybeUninit};
use framewire::Buffered;

/// Lends the room for incoming bytes: read into it, and call `fw_link_received` next. It is empty only while events
/// wait to be taken, or once the link has ended.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_space(
    link: Option<&mut fw_link>,
    room: Option<&mut MaybeUninit<*mut u8>>,
    len: Option<&mut MaybeUninit<usize>>,
) -> fw_status {
    guard(|| {
        let (link, room, len) = (given(link, "link")?, given(room, "room")?, given(len, "len")?);
        let space = link.driver.space();
        link.lent = *len.write(space.len());
        room.write(space.as_mut_ptr());
        Ok(FW_OK)
    })
}

/// Takes in the first `len` bytes of the room that `fw_link_space` has just lent.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_received(link: Option<&mut fw_link>, len: usize) -> fw_status {
    guard(|| {
        let link = given(link, "link")?;
        if len > link.lent {
            return Err(too_many(len, link.lent));
        }
        link.lent = 0;
        link.driver.received(len);
        Ok(FW_OK)
    })
}

/// Copies in as many of the `len` bytes at `data` as fit, and gives that number. If some are left, take the events and
/// feed the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_feed(
    link: Option<&mut fw_link>,
    data: *const c_void,
    len: usize,
    taken: Option<&mut MaybeUninit<usize>>,
) -> fw_status {
    guard(|| {
        let (link, taken) = (given(link, "link")?, given(taken, "taken")?);
        // SAFETY: the crate's rules make the bytes valid, and keep them out of the input buffer.
        taken.write(link.driver.feed(unsafe { fw_bytes { data: data.cast(), len }.get("data") }?));
        link.lent = 0;
        Ok(FW_OK)
    })
}

/// Notes that no more bytes will come. The link closes after the frames that did arrive.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_ended(link: Option<&mut fw_link>) -> fw_status {
    guard(|| {
        given(link, "link")?.driver.ended();
        Ok(FW_OK)
    })
}

/// Lends the bytes that wait to be written, until the link is next used.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_unsent(link: Option<&fw_link>, bytes: Option<&mut MaybeUninit<fw_bytes>>) -> fw_status {
    guard(|| {
        given(bytes, "bytes")?.write(given(link, "link")?.driver.unsent().into());
        Ok(FW_OK)
    })
}

/// Drops the first `len` bytes of `fw_link_unsent`, which have been written.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_sent(link: Option<&mut fw_link>, len: usize) -> fw_status {
    guard(|| {
        let driver = &mut given(link, "link")?.driver;
        if len > driver.unsent().len() {
            return Err(too_many(len, driver.unsent().len()));
        }
        driver.sent(len);
        Ok(FW_OK)
    })
}

#[cold]
#[inline(never)]
fn too_many(len: usize, lent: usize) -> Failed {
    fail(FW_ERROR_ARGUMENT, format_args!("`len` is {len}, but only {lent} bytes were lent"))
}
