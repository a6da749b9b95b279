//! The baseline of the framed echo: it sends each byte back.
#![no_std]
#![no_main]

use panic_halt as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut uart = board::Uart::enable();
    loop {
        let byte = uart.get();
        uart.put(byte);
    }
}
