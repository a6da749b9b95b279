//! Sends each frame back.
#![no_std]
#![no_main]

use core::borrow::Borrow;
use framewire::{Buffered, Framed, Layout};
use panic_halt as _;

/// The layout, as a constant.
struct Line;

impl Borrow<Layout> for Line {
    fn borrow(&self) -> &Layout {
        &Layout::QFRAMEWORK
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; 256]; 2] = [[0; 256]; 2];
    let [input, output] = BUFFERS;
    let (mut uart, mut echo) = (board::Uart::enable(), Framed::with_layout(Line, input, output));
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
