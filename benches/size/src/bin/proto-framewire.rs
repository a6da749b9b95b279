//! The game messages with framewire, in its default borrowed storage.
#![no_std]
#![no_main]

use core::hint::black_box;
use framewire::{Writer, proto::Body};

mod game {
    include!(concat!(env!("OUT_DIR"), "/framewire.rs"));
}

fn transcode<'a, M: Body<'a>>(input: &'a [u8], output: &mut [u8]) -> Option<usize> {
    let mut message = M::default();
    message.merge_body(input).ok()?;
    let mut w = Writer::new(output);
    black_box(&message).write(&mut w).ok()?;
    w.finish().ok()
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
