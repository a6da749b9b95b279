//! The game messages with prost and a linked-list allocator.
#![no_std]
#![no_main]
#![allow(unsafe_code, reason = "the heap's start-up")]

use core::hint::black_box;
use cortex_m as _;
use embedded_alloc::LlffHeap;
use prost::Message;

mod game {
    include!(concat!(env!("OUT_DIR"), "/game.rs"));
}

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

fn transcode<M: Message + Default>(input: &[u8], mut output: &mut [u8]) -> Option<usize> {
    let (mut message, room) = (M::default(), output.len());
    message.merge(input).ok()?;
    black_box(&message).encode(&mut output).ok()?;
    Some(room - output.len())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; 256]; 2] = [[0; 256]; 2];
    // SAFETY: this runs once, before any allocation.
    unsafe {
        embedded_alloc::init!(HEAP, 4096);
    }
    framewire_size::serve(BUFFERS, |kind, input, output| match kind {
        b'L' => transcode::<game::Login>(input, output),
        b'M' => transcode::<game::Move>(input, output),
        b'I' => transcode::<game::Inventory>(input, output),
        b'S' => transcode::<game::Snapshot>(input, output),
        _ => None,
    })
}
