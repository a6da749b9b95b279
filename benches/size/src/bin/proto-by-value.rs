//! The game messages with framewire's `from_body` and `encode_into`, which move the message and measure it first.
#![no_std]
#![no_main]

use core::hint::black_box;
use framewire::{Decode, Encode};

mod game {
    include!(concat!(env!("OUT_DIR"), "/framewire.rs"));
}

fn transcode<'a, M: Decode<'a> + Encode>(input: &'a [u8], output: &mut [u8]) -> Option<usize> {
    let message = M::from_body(input).ok()?;
    black_box(&message).encode_into(output).ok()
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; 256]; 2] = [[0; 256]; 2];
    framewire_size::serve(BUFFERS, |kind, input, output| match kind {
        b'L' => transcode::<game::Login>(input, output),
        b'M' => transcode::<game::Move>(input, output),
        b'I' => transcode::<game::Inventory>(input, output),
        b'S' => transcode::<game::Snapshot>(input, output),
        _ => None,
    })
}
