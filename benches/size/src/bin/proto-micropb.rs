//! The game messages with micropb and heapless.
#![no_std]
#![no_main]

use core::hint::black_box;
use generated::game_ as game;
use micropb::{MessageDecode, MessageEncode, PbEncoder};

#[allow(nonstandard_style, unused, clippy::all, reason = "micropb's code")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/micropb.rs"));
}

fn transcode<M: MessageDecode + MessageEncode + Default>(input: &[u8], mut output: &mut [u8]) -> Option<usize> {
    let (mut message, room) = (M::default(), output.len());
    message.decode_from_bytes(input).ok()?;
    black_box(&message).encode(&mut PbEncoder::new(&mut output)).ok()?;
    Some(room - output.len())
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
