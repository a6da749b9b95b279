//! The codec through its public API. It needs no files, sockets or clock, so it also runs under an emulator.

mod buffers;
mod calls;
mod heartbeats;
mod layouts;
mod plain;
mod proto;
mod routing;
mod streams;
mod tagged;

use core::fmt::Debug;
use framewire::{Decode, Encode, Layout, ToFrame};

/// The bytes that `text` spells, which live for ever so that values can borrow them. Spaces are for the reader.
fn hex(text: &str) -> &'static [u8] {
    let digits: Vec<u8> = text.bytes().filter(|byte| *byte != b' ').collect();
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    digits.chunks(2).map(byte).collect::<Vec<_>>().leak()
}

#[track_caller]
fn layout(description: &str) -> Layout {
    description.parse().unwrap()
}

#[track_caller]
fn framed(layout: &Layout, frame: &impl ToFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    assert_eq!(layout.encode(frame, &mut bytes), Ok(bytes.len()));
    bytes
}

#[track_caller]
fn body(value: &(impl Encode + ?Sized)) -> Vec<u8> {
    let mut bytes = Vec::new();
    assert_eq!(value.encode_into(&mut bytes), Ok(bytes.len()));
    assert_eq!(value.wire_len(), Ok(bytes.len()));
    bytes
}

/// `value` and the bytes in `text` stand for each other, and what was received can be sent on.
#[track_caller]
fn both_ways<T: Encode + Decode<'static> + PartialEq + Debug>(value: T, text: &str) {
    let received = T::from_body(hex(text)).unwrap();
    assert_eq!(received, value);
    assert_eq!(body(&value), hex(text));
    assert_eq!(body(&received), hex(text));
}

/// Runs `test` on a stack that unbounded recursion soon overflows.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}
