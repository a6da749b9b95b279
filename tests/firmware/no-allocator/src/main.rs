//! Passes on a frame of each demo. It has no allocator, so it links only if no crate that it uses names `alloc`.
#![no_std]
#![no_main]

use board as _;
use core::hint::black_box;
use framewire::{FromFrame, Layout, ToFrame};
use framewire_protos::{et4, et5, et6, simple_rpc};
use panic_halt as _;

fn pass_on<T: FromFrame<'static> + ToFrame>(layout: Layout) {
    if let Ok(Some((frame, _))) = layout.split(black_box(&[]))
        && let Ok(message) = frame.decode::<T>()
    {
        _ = black_box(layout.encode(&message, &mut [0; 64]));
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        pass_on::<et4::C2rLogin>(Layout::ET4);
        pass_on::<et5::C2rLogin>(Layout::ET5);
        pass_on::<et6::C2rLogin>(Layout::ET6);
        pass_on::<simple_rpc::ToClient>(Layout::SIMPLE_RPC);
    }
}
