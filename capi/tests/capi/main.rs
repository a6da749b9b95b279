//! The C API, called as C calls it.
#![allow(unsafe_code, reason = "it calls the C API")]

mod bodies;
mod calls;
mod errors;
mod links;

use framewire::Frame;
use framewire_c::{fw_status::*, *};
use std::ffi::CStr;
use std::mem::MaybeUninit;

/// What `function` gives through its last argument, or its status.
fn out<T>(function: impl FnOnce(Option<&mut MaybeUninit<T>>) -> fw_status) -> Result<T, fw_status> {
    let mut value = MaybeUninit::uninit();
    match function(Some(&mut value)) {
        // SAFETY: `FW_OK` says that it was written.
        FW_OK => Ok(unsafe { value.assume_init() }),
        status => Err(status),
    }
}

fn last_error() -> String {
    // SAFETY: it is always a C string.
    unsafe { CStr::from_ptr(fw_last_error()) }.to_str().unwrap().into()
}

fn to_vec(bytes: fw_bytes) -> Vec<u8> {
    // SAFETY: the tests pass bytes that the library has just lent.
    unsafe { std::slice::from_raw_parts(bytes.data, bytes.len) }.into()
}

fn frame(id: u32, body: &'static [u8]) -> fw_frame {
    Frame::new(id, body).into()
}

fn config(layout: &'static CStr) -> fw_config {
    fw_config { layout: layout.as_ptr(), input_size: 512, output_size: 32, max_calls: 2, resync: false }
}

fn size(config: &fw_config) -> usize {
    FW_LINK_BASE_SIZE + config.input_size + config.output_size + config.max_calls * FW_CALL_SIZE
}

/// A link, with the short forms that the tests use. Their unsafe calls pass only live references and static bodies.
struct Engine(&'static mut fw_link);

impl Engine {
    fn new(layout: &'static CStr) -> Self {
        Self::with(&config(layout), vec![0xaa; size(&config(layout))].leak()).unwrap()
    }

    fn with(config: &fw_config, memory: &'static mut [u8]) -> Result<Self, fw_status> {
        // SAFETY: the memory is given away for good.
        unsafe {
            out(|link| fw_link_init(Some(config), memory.as_mut_ptr().cast(), memory.len(), link))
                .map(|link| Self(&mut *link))
        }
    }

    fn link(&mut self) -> Option<&mut fw_link> {
        Some(self.0)
    }

    fn feed(&mut self, bytes: &[u8]) -> usize {
        // SAFETY: see the type.
        out(|taken| unsafe { fw_link_feed(self.link(), bytes.as_ptr().cast(), bytes.len(), taken) }).unwrap()
    }

    fn next(&mut self, now: u64) -> Option<fw_event> {
        out(|event| fw_link_next(self.link(), now, event)).inspect_err(|&status| assert_eq!(status, FW_NONE)).ok()
    }

    /// The kind, the status and the call of each event.
    fn events(&mut self, now: u64) -> Vec<(fw_event_kind, fw_status, u64)> {
        std::iter::from_fn(|| self.next(now)).map(|event| (event.kind, event.status, event.call)).collect()
    }

    fn send(&mut self, frame: fw_frame) -> fw_status {
        // SAFETY: see the type.
        unsafe { fw_link_send(self.link(), 0, Some(&frame)) }
    }

    /// A call at time 0, which times out at 100.
    fn call(&mut self, request: fw_frame, expect: fw_expect) -> Result<fw_call, fw_status> {
        // SAFETY: see the type.
        out(|call| unsafe { fw_link_call(self.link(), 0, Some(&request), Some(&expect), 100, call) })
    }

    fn deadline(&self) -> u64 {
        out(|deadline| fw_link_deadline(Some(self.0), deadline)).unwrap()
    }

    fn flush(&mut self) -> Vec<u8> {
        let bytes = to_vec(out(|bytes| fw_link_unsent(Some(self.0), bytes)).unwrap());
        assert_eq!(fw_link_sent(self.link(), bytes.len()), FW_OK);
        bytes
    }
}

/// Id 2 answers, with ET's field numbers.
const ET: fw_expect = fw_expect { reply_id: 2, request_field: 90, reply_field: 90, error_field: 91, text_field: 92 };

fn heartbeat() -> fw_heartbeat {
    fw_heartbeat { ping: frame(1, b""), ping_ms: 0, has_pong: false, pong: ET, read_idle_ms: 0, write_idle_ms: 0 }
}

fn writer(buffer: &mut [u8]) -> fw_writer {
    fw_writer { data: buffer.as_mut_ptr(), size: buffer.len(), len: 0, status: FW_OK }
}

fn value(value: impl Into<framewire::tagged::Value<'static>>) -> fw_value {
    value.into().into()
}
