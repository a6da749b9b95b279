//! The baseline of the protobuf images: it refuses every message.
#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; 256]; 2] = [[0; 256]; 2];
    framewire_size::serve(BUFFERS, |_, _, _| None)
}
