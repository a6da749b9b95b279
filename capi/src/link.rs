//! A link in the engine's memory: its start, its heartbeat and its end.

use crate::call::fw_expect;
use crate::frame::fw_frame;
use crate::pointer::{c_str, given};
use crate::status::{fail, fw_status, fw_status::*, guard};
use core::ffi::{c_char, c_void};
use core::{mem::MaybeUninit, ptr::NonNull, slice, time::Duration};
use framewire::{Framed, Heartbeat, Layout, Link, Millis, Slot};

/// The bytes that a link takes beside its buffers and calls. See `FW_LINK_SIZE`.
pub const FW_LINK_BASE_SIZE: usize = 1024;

/// The bytes that each pending call takes. See `FW_LINK_SIZE`.
pub const FW_CALL_SIZE: usize = 64;

/// The largest input or output buffer.
pub const FW_MAX_BUFFER: usize = 0x7fff_ffff;

/// The most calls that a link can have room for.
pub const FW_MAX_CALLS: usize = 0x10_0000;

// The two sizes leave slack, so that programs need no rebuild when the driver grows.
const _: () = {
    assert!(align_of::<fw_link>() + size_of::<fw_link>() <= FW_LINK_BASE_SIZE);
    assert!(size_of::<Slot>() <= FW_CALL_SIZE && align_of::<Slot>() <= align_of::<fw_link>());
};

/// One connection, with its buffers, calls and heartbeat.
#[derive(Debug)]
pub struct fw_link {
    pub(crate) driver: Link<'static, &'static mut [u8], &'static mut [u8], &'static mut [Slot]>,
    /// The bytes that `fw_link_space` has lent and `fw_link_received` has not taken in.
    pub(crate) lent: usize,
}

/// What `fw_link_init` makes.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_config {
    /// A preset such as "et6", "simplerpc" or "qframework", or a description such as "be id:u32 len:u32 counts=body".
    pub layout: *const c_char,
    /// The bytes of the input buffer. A larger frame closes the link with `FW_ERROR_FULL`.
    pub input_size: usize,
    /// The bytes of the output buffer, which holds all frames not yet written.
    pub output_size: usize,
    /// How many calls may be pending at once. Answering calls needs none.
    pub max_calls: usize,
    /// Whether to scan for the next frame after bad bytes, as on a serial line. The layout needs a constant.
    pub resync: bool,
}

/// When to ping a peer, and how long a link may be idle. Zero turns each part off.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_heartbeat {
    /// The ping, which is copied. Its body has at most 64 bytes.
    pub ping: fw_frame,
    /// The time between pings.
    pub ping_ms: u32,
    /// Whether the ping is a request. The next one then follows `ping_ms` after the answer, which arrives as a frame.
    pub has_pong: bool,
    /// The answer, with `has_pong`.
    pub pong: fw_expect,
    /// Closes the link when no frame has arrived for this long.
    pub read_idle_ms: u32,
    /// Closes the link when no frame has been sent for this long.
    pub write_idle_ms: u32,
}

/// Makes a link in `memory`, which needs `FW_LINK_SIZE` bytes of any alignment and content. After an error `*link` is
/// null. It keeps nothing of `config`, and owns nothing: to be rid of it, free or reuse the memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_init(
    config: Option<&fw_config>,
    memory: *mut c_void,
    size: usize,
    link: Option<&mut MaybeUninit<*mut fw_link>>,
) -> fw_status {
    guard(|| {
        let link = given(link, "link")?.write(core::ptr::null_mut());
        let fw_config { layout, input_size, output_size, max_calls, resync } = *given(config, "config")?;
        let memory = given(NonNull::new(memory), "memory")?.cast::<u8>();
        // SAFETY: the crate's rules make it a C string.
        let layout: Layout = unsafe { c_str(layout, "layout") }?.parse().map_err(|e| fail(FW_ERROR_LAYOUT, e))?;
        if [input_size, output_size].iter().any(|size| !(1..=FW_MAX_BUFFER).contains(size)) {
            return Err(fail(FW_ERROR_ARGUMENT, format_args!("a buffer has 1 to {FW_MAX_BUFFER} bytes")));
        }
        if max_calls > FW_MAX_CALLS {
            return Err(fail(FW_ERROR_ARGUMENT, format_args!("`max_calls` is at most {FW_MAX_CALLS}")));
        }
        let needed = (FW_LINK_BASE_SIZE + max_calls * FW_CALL_SIZE) as u64 + input_size as u64 + output_size as u64;
        if needed > size as u64 {
            return Err(fail(FW_ERROR_FULL, format_args!("the link needs {needed} bytes, but `memory` has {size}")));
        }
        // SAFETY: the memory is ours for as long as the link is used. The size check and the assertions above show
        // that it holds these four parts in turn, aligned. Each is initialised before it is borrowed.
        let (place, slots, input, output) = unsafe {
            let place = memory.add(memory.addr().get().wrapping_neg() % align_of::<fw_link>()).cast::<fw_link>();
            let slots = place.add(1).cast::<Slot>().as_ptr();
            (0..max_calls).for_each(|index| slots.add(index).write(Slot::EMPTY));
            let bytes = slots.add(max_calls).cast::<u8>();
            bytes.write_bytes(0, input_size + output_size);
            let (input, output) = slice::from_raw_parts_mut(bytes, input_size + output_size).split_at_mut(input_size);
            (place, slice::from_raw_parts_mut(slots, max_calls), input, output)
        };
        let framed = Framed::new(layout, input, output);
        let framed = if resync { framed.with_resync().map_err(|e| fail(FW_ERROR_LAYOUT, e))? } else { framed };
        // SAFETY: `place` is the aligned room for it, as above.
        unsafe { place.write(fw_link { driver: Link::with_calls(framed, slots), lent: 0 }) };
        *link = place.as_ptr();
        Ok(FW_OK)
    })
}

/// Starts `heartbeat`. It ends with the link, so set it again after `fw_link_reopen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_link_set_heartbeat(
    link: Option<&mut fw_link>,
    now: u64,
    heartbeat: Option<&fw_heartbeat>,
) -> fw_status {
    guard(|| {
        let (link, heartbeat) = (given(link, "link")?, given(heartbeat, "heartbeat")?);
        let span = |ms: u32| (ms > 0).then(|| Duration::from_millis(ms.into()));
        let mut rule = Heartbeat::OFF;
        if let Some(interval) = span(heartbeat.ping_ms) {
            // SAFETY: the crate's rules make the body valid.
            rule = rule.with_ping(&unsafe { heartbeat.ping.get() }?, interval)?;
        }
        if heartbeat.has_pong {
            rule = rule.with_pong(heartbeat.pong.get()?);
        }
        rule = span(heartbeat.read_idle_ms).map_or(rule, |limit| rule.with_read_idle(limit));
        rule = span(heartbeat.write_idle_ms).map_or(rule, |limit| rule.with_write_idle(limit));
        link.driver.set_heartbeat(rule, Millis(now));
        Ok(FW_OK)
    })
}

/// Gives the time from the latest answered ping to its answer, or returns `FW_NONE` before the first.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_round_trip(link: Option<&fw_link>, ms: Option<&mut MaybeUninit<u64>>) -> fw_status {
    guard(|| {
        let (link, ms) = (given(link, "link")?, given(ms, "ms")?);
        let Some(time) = link.driver.round_trip() else { return Ok(FW_NONE) };
        ms.write(time.as_millis() as u64);
        Ok(FW_OK)
    })
}

/// Ends the link. Its calls end as lost, and `FW_EVENT_CLOSED` follows. What is queued can still be written.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_close(link: Option<&mut fw_link>) -> fw_status {
    guard(|| {
        given(link, "link")?.driver.sender(Millis(0)).close();
        Ok(FW_OK)
    })
}

/// Starts clean on a new stream: nothing of the old one is sent, received or answered. It fails until
/// `FW_EVENT_CLOSED` has been taken.
#[unsafe(no_mangle)]
pub extern "C" fn fw_link_reopen(link: Option<&mut fw_link>) -> fw_status {
    guard(|| {
        let link = given(link, "link")?;
        if !link.driver.reopen() {
            return Err(fail(FW_ERROR_ARGUMENT, "the link has not ended: take its `FW_EVENT_CLOSED` first"));
        }
        link.lent = 0;
        Ok(FW_OK)
    })
}
