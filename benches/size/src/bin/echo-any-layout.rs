//! Sends each frame back, with the layout as a value, which brings the code for every kind of header.
#![no_std]
#![no_main]

use framewire::{Buffered, Framed, Layout};
use panic_halt as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; 256]; 2] = [[0; 256]; 2];
    let [input, output] = BUFFERS;
    let (mut uart, mut echo) = (board::Uart::enable(), Framed::new(Layout::QFRAMEWORK, input, output));
    loop {
        let Ok(()) = echo.read_from(&mut uart);
        let failed = match echo.next_frame() {
            Ok(Some((frame, mut out))) => out.send(&frame).is_err(),
            Ok(None) => false,
            Err(_) => true,
        };
        if failed || echo.write_to(&mut uart).is_err() {
            echo.reset();
        }
    }
}
