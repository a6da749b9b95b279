//! UART0 of QEMU's `mps2-an386` as an embedded-io stream. On a real board, its HAL takes the place of this crate.
#![no_std]
#![allow(unsafe_code, reason = "memory-mapped registers")]

use core::convert::Infallible;
use embedded_io::{ErrorType, Read, ReadReady, Write};

/// The processor's clock.
pub const CLOCK_HZ: u32 = 25_000_000;

/// The registers of a CMSDK UART, by their offsets.
#[derive(Clone, Copy)]
enum Register {
    Data = 0,
    State = 4,
    Control = 8,
    Divider = 16,
}

const SEND_FULL: u32 = 1;
const BYTE_WAITING: u32 = 2;
const SEND_AND_RECEIVE: u32 = 3;

impl Register {
    const UART0: usize = 0x4000_4000;

    fn get(self) -> u32 {
        // SAFETY: the board has this register, and no Rust object lies there.
        unsafe { ((Self::UART0 + self as usize) as *const u32).read_volatile() }
    }

    fn set(self, value: u32) {
        // SAFETY: as in `get`.
        unsafe { ((Self::UART0 + self as usize) as *mut u32).write_volatile(value) }
    }
}

/// The serial port, which moves one byte at a time.
#[derive(Debug)]
pub struct Uart(());

impl Uart {
    /// Switches it on.
    pub fn enable() -> Self {
        Register::Divider.set(16);
        Register::Control.set(SEND_AND_RECEIVE);
        Self(())
    }

    /// Waits for a byte.
    pub fn get(&mut self) -> u8 {
        while Register::State.get() & BYTE_WAITING == 0 {}
        Register::Data.get() as u8
    }

    /// Waits for room, and sends a byte.
    pub fn put(&mut self, byte: u8) {
        while Register::State.get() & SEND_FULL != 0 {}
        Register::Data.set(byte.into());
    }
}

impl ErrorType for Uart {
    type Error = Infallible;
}

impl Read for Uart {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, Infallible> {
        let Some(first) = buf.first_mut() else { return Ok(0) };
        *first = self.get();
        Ok(1)
    }
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(Register::State.get() & BYTE_WAITING != 0)
    }
}

impl Write for Uart {
    fn write(&mut self, buf: &[u8]) -> Result<usize, Infallible> {
        let Some(&first) = buf.first() else { return Ok(0) };
        self.put(first);
        Ok(1)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while Register::State.get() & SEND_FULL != 0 {}
        Ok(())
    }
}
