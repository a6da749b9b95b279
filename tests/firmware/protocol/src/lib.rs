//! The layout and the messages that the device and its host share. A product would pick one body format; this has a
//! request in each.
//!
//! ```text
//! | fa 57 | reply u8 | seq u8 | id u32 | length u8 | body | CRC-16 |
//! ```
#![no_std]
#![allow(missing_docs, reason = "the fields' names say it all")]

use crc::{CRC_16_MODBUS, Crc, NoTable};
use framewire::heapless::{String, Vec};
use framewire::layout::{Counts, Field, Order, Width::*};
use framewire::{Encode, Layout, Wire};

/// The magic number lets the device find the next frame after noise, and the checksum tells it a damaged one.
pub const LINE: Layout = Layout::new(
    Order::Big,
    Counts::Body,
    &[Field::constant(U16, 0xfa57), Field::reply(U8, 1), Field::seq(U8), Field::id(U32), Field::length(U8)],
)
.with_checksum(U16, |bytes| Crc::<u16, NoTable>::new(&CRC_16_MODBUS).checksum(bytes).into())
.with_max_body(MAX_BODY);

/// The largest message. Every field is bounded, so the compiler works it out.
pub const MAX_BODY: usize = Summarise::MAX_LEN.unwrap();

/// Plain: switches the LEDs of `mask` over.
#[derive(Debug, Wire)]
#[wire(id = 1, reply = Leds)]
pub struct Toggle {
    pub mask: u8,
}

#[derive(Debug, PartialEq, Wire)]
#[wire(id = 2)]
pub struct Leds {
    pub lit: u8,
    pub toggles: u32,
}

/// Tagged: gives the device a new name. In SimpleRPC's terms the device is a client, so no role id is sent.
#[derive(Debug, Wire)]
#[wire(tagged, to_client, reply = Renamed)]
pub struct Rename(pub String<16>);

#[derive(Debug, PartialEq, Wire)]
#[wire(tagged, to_client)]
pub struct Renamed {
    pub from: String<16>,
    pub to: String<16>,
}

/// Protobuf: asks for the range and the sum of some samples.
#[derive(Debug, Default, Wire)]
#[wire(proto, id = 3, reply = Summary)]
pub struct Summarise {
    #[wire(1, sint)]
    pub samples: Vec<i32, 16>,
}

#[derive(Debug, Default, PartialEq, Wire)]
#[wire(proto, id = 4)]
pub struct Summary {
    #[wire(1, sint)]
    pub least: Option<i32>,
    #[wire(2, sint)]
    pub most: Option<i32>,
    #[wire(3, sint)]
    pub sum: i64,
}

/// All that the device answers.
#[derive(Debug, Wire)]
pub enum Request {
    Toggle(Toggle),
    Rename(Rename),
    Summarise(Summarise),
}

/// All that the device sends unasked.
#[derive(Debug, PartialEq, Wire)]
#[wire(big_endian)]
pub enum Notice {
    /// Its heartbeat.
    #[wire(id = 5)]
    Alive,
    /// It has dropped some bytes.
    #[wire(id = 6)]
    Dropped(Cause),
}

#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[repr(u8)]
pub enum Cause {
    /// Bytes that start no frame.
    Noise,
    /// A length above [`MAX_BODY`].
    Oversized,
    /// A wrong checksum.
    Damaged,
    /// A sound frame with an unknown id or a malformed body.
    Unreadable,
}
