//! What the protobuf images have in common, so that it cancels out.
#![no_std]

use board::Uart;
use core::hint::black_box;
use panic_halt as _;

/// Decodes a message and encodes it again, and returns its length. The first argument names the type: `L`ogin, `M`ove,
/// `I`nventory or `S`napshot.
pub type Transcode = fn(u8, &[u8], &mut [u8]) -> Option<usize>;

/// Answers each request on the UART: a type, a length byte and a message. A bad one gets `!`.
pub fn serve([input, output]: &mut [[u8; 256]; 2], transcode: Transcode) -> ! {
    let mut uart = Uart::enable();
    loop {
        let (kind, input) = (uart.get(), &mut input[..uart.get().into()]);
        input.fill_with(|| uart.get());
        let answer = black_box(transcode)(kind, input, output).and_then(|len| output.get(..len));
        answer.unwrap_or(b"!").iter().for_each(|&byte| uart.put(byte));
    }
}
