//! Null pointers, the texts of errors, and the promise not to allocate.

use crate::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::ptr::{null, null_mut};

/// Calls each function once for every argument in brackets, with that one null and the others good.
macro_rules! each_null {
    ($($function:ident($($arg:tt),*);)*) => {$( each_null!(@step $function [] $($arg)*); )*};
    (@step $function:ident [$($done:tt)*]) => {};
    (@step $function:ident [$($done:tt)*] $next:tt $($rest:tt)*) => {
        each_null!(@call $function [$($done)*] $next $($rest)*);
        each_null!(@step $function [$($done)* $next] $($rest)*);
    };
    (@call $function:ident [$($done:tt)*] [$null:expr] $($rest:tt)*) => {
        let status = $function($(each_null!(@good $done),)* Default::default(), $(each_null!(@good $rest)),*);
        assert_eq!(status, FW_ERROR_NULL, "{} without {}", stringify!($function), stringify!($null));
        assert!(last_error().ends_with("` is null"));
    };
    (@call $($other:tt)*) => {};
    (@good [$arg:expr]) => { $arg.into() };
    (@good $arg:expr) => { $arg };
}

#[test]
fn every_null_pointer_is_an_error() {
    fn blank<T>() -> MaybeUninit<T> {
        MaybeUninit::uninit()
    }
    let (mut engine, config, frame) = (Engine::new(c"et6"), config(c"et6"), frame(1, b""));
    let call = engine.call(frame, ET).unwrap();
    let (link, mut memory, one) = (engine.0, vec![0_u8; size(&config)], value(1));
    let (data, mut rest) = (memory.as_mut_ptr().cast::<std::ffi::c_void>(), fw_bytes::from(&b"\x08\x01\0"[..]));
    // SAFETY: each pointer is null, or comes from a live reference.
    unsafe {
        let to = out(|to| fw_link_reply_to(Some(link), Some(&frame), 0, to)).unwrap();
        each_null! {
            fw_link_init([&config], [data], (memory.len()), [&mut blank()]);
            fw_link_set_heartbeat([&mut *link], 0, [&heartbeat()]);
            fw_link_round_trip([&*link], [&mut blank()]);
            fw_link_close([&mut *link]);
            fw_link_reopen([&mut *link]);
            fw_link_space([&mut *link], [&mut blank()], [&mut blank()]);
            fw_link_received([&mut *link], 0);
            fw_link_feed([&mut *link], [data.cast_const()], 1, [&mut blank()]);
            fw_link_ended([&mut *link]);
            fw_link_unsent([&*link], [&mut blank()]);
            fw_link_sent([&mut *link], 0);
            fw_link_next([&mut *link], 0, [&mut blank()]);
            fw_link_deadline([&*link], [&mut blank()]);
            fw_link_send([&mut *link], 0, [&frame]);
            fw_link_call([&mut *link], 0, [&frame], [&ET], 1, [&mut blank()]);
            fw_link_cancel([&mut *link], [&call]);
            fw_link_reply_to([&mut *link], [&frame], 0, [&mut blank()]);
            fw_link_reply([&mut *link], 0, [&to], [&frame], 0);
            fw_hash([c"a".as_ptr()], [&mut blank()]);
            fw_write_tagged([&mut writer(&mut [])], one);
            fw_write_plain([&mut writer(&mut [])], FW_QFRAMEWORK, one);
            fw_write_proto([&mut writer(&mut [])], 1, one);
            fw_read_tagged([&mut rest], FW_ANY, [&mut blank()]);
            fw_read_plain([&mut rest], FW_QFRAMEWORK, FW_U8, [&mut blank()]);
            fw_read_proto([&mut rest], [&mut blank()], [&mut blank()]);
        }
    }
}

#[test]
fn a_null_pointer_inside_a_struct_is_an_error_unless_it_has_no_bytes() {
    let (mut engine, mut bytes) = (Engine::new(c"et6"), fw_bytes { data: null(), len: 1 });
    let bad = fw_frame { body: bytes, ..frame(1, b"") };
    assert_eq!((engine.send(bad), last_error()), (FW_ERROR_NULL, "`body.data` is null".into()));
    assert_eq!(engine.call(bad, ET).err(), Some(FW_ERROR_NULL));
    assert_eq!(engine.send(fw_frame { body: fw_bytes { data: null(), len: 0 }, ..bad }), FW_OK);
    assert_eq!(engine.flush(), b"\x02\0\x01\0");

    let (config, mut link) = (fw_config { layout: null(), ..config(c"") }, MaybeUninit::new(std::ptr::dangling_mut()));
    // SAFETY: each pointer is null, or comes from a live reference. `link` was initialised above.
    let statuses = unsafe {
        let init = fw_link_init(Some(&config), [0_u8; 2048].as_mut_ptr().cast(), 2048, Some(&mut link));
        assert!(link.assume_init().is_null());
        let string = fw_value { r#type: FW_STRING, r#as: fw_contents { bytes } };
        [
            init,
            fw_link_set_heartbeat(engine.link(), 0, Some(&fw_heartbeat { ping: bad, ping_ms: 1, ..heartbeat() })),
            fw_write_tagged(Some(&mut writer(&mut [0; 8])), string),
            fw_write_tagged(Some(&mut fw_writer { data: null_mut(), size: 8, len: 0, status: FW_OK }), value(1)),
            fw_read_tagged(Some(&mut bytes), FW_ANY, Some(&mut MaybeUninit::uninit())),
        ]
    };
    assert_eq!(statuses, [FW_ERROR_NULL; 5]);
}

#[test]
fn the_minus_one_of_a_failed_read_is_no_length() {
    let mut engine = Engine::new(c"et6");
    // SAFETY: the length is refused before anything is read.
    let taken = out(|taken| unsafe { fw_link_feed(engine.link(), b"".as_ptr().cast(), usize::MAX, taken) });
    assert_eq!((taken, last_error()), (Err(FW_ERROR_ARGUMENT), "the length of `data` is negative".into()));
}

#[test]
fn every_status_has_a_text_of_its_own() {
    // SAFETY: it is always a C string.
    let text = |status| unsafe { CStr::from_ptr(fw_status_text(status)) };
    let texts: HashSet<_> = (FW_ERROR_PANIC as i32..=FW_NONE as i32).map(text).collect();
    assert_eq!((texts.len(), text(99)), (22, c"unknown status"));
    assert!(!texts.contains(text(99)));
}

#[test]
fn each_thread_has_its_own_last_error() {
    assert_eq!(fw_link_close(None), FW_ERROR_NULL);
    assert_eq!(std::thread::spawn(last_error).join().unwrap(), "");
    assert_eq!(last_error(), "`link` is null");
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes everything on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as for the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as for the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn nothing_allocates_even_on_errors() {
    let (config, start) = (config(c"le len:u16 id:u16"), ALLOCATIONS.get());
    let memory = std::hint::black_box(vec![0; size(&config)]).leak();
    let mut engine = Engine::with(&config, memory).unwrap();
    engine.call(frame(1, b""), ET).unwrap();
    engine.call(frame(1, b""), ET).unwrap();
    assert_eq!(engine.send(frame(1, &[0; 64])), FW_ERROR_FULL);
    engine.feed(b"\x0d\0\x02\0\xd0\x05\x01\xd8\x05\x09\xe2\x05\x02no\0\0");
    let mut body = engine.next(0).unwrap().frame.body;
    // SAFETY: the body and the buffer are live.
    unsafe {
        assert_eq!(out(|value| fw_read_tagged(Some(&mut body), FW_ANY, value)).err(), Some(FW_ERROR_MALFORMED));
        assert_eq!(fw_write_proto(Some(&mut writer(&mut [0; 8])), 1, value("hi")), FW_OK);
    }
    assert_eq!([0; 2].map(|_| engine.next(0).unwrap().status), [FW_ERROR_LOST, FW_ERROR_LENGTH]);
    assert_eq!(ALLOCATIONS.get() - start, 1, "the test's own memory is the only allocation");
}
