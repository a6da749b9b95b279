//! The layouts of known systems.

use super::Width::{I32, I64, U8, U16};
use super::{Counts::Rest, Field, Layout, Order};

impl Layout {
    /// SimpleRPC: a little-endian `i32` length and an `i32` name hash, in frames of up to 8,192 bytes.
    pub const SIMPLE_RPC: Self =
        Self::new(Order::Little, Rest, &[Field::length(I32), Field::id(I32)]).with_max_body(8192 - 8);

    /// QFramework: a big-endian `i32` length and an `i32` id, in frames of up to 65,536 bytes.
    pub const QFRAMEWORK: Self =
        Self::new(Order::Big, Rest, &[Field::length(I32), Field::id(I32)]).with_max_body(65_536 - 8);

    /// ET4 and its GameFramework client: a little-endian `u16` length, a flag byte whose bit 0 marks a reply, and a
    /// `u16` opcode.
    pub const ET4: Self = Self::new(Order::Little, Rest, &[Field::length(U16), Field::reply(U8, 1), Field::id(U16)]);

    /// ET5's client link: a little-endian `u16` length and a `u16` opcode.
    pub const ET5: Self = Self::new(Order::Little, Rest, &[Field::length(U16), Field::id(U16)]);

    /// ET6's client link, which is that of ET5.
    pub const ET6: Self = Self::ET5;

    /// ET6's link between servers: a little-endian `i32` length, an `i64` actor id in `extra[0]`, and a `u16` opcode.
    pub const ET6_SERVER: Self =
        Self::new(Order::Little, Rest, &[Field::length(I32), Field::extra(I64), Field::id(U16)])
            .with_max_body(1_048_560 - 10);

    /// The names that [`from_str`](Self::from_str) takes in place of a description.
    pub fn names() -> impl Iterator<Item = &'static str> {
        CONSTS.iter().map(|preset| preset.0).chain(DESCRIBED.iter().map(|preset| preset.0))
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let is_it = |known: &str| known.eq_ignore_ascii_case(name);
        let described = || DESCRIBED.iter().find(|preset| is_it(preset.0)).and_then(|preset| preset.1.parse().ok());
        CONSTS.iter().find(|preset| is_it(preset.0)).map(|preset| *preset.1).or_else(described)
    }
}

const CONSTS: [(&str, &Layout); 6] = [
    ("simplerpc", &Layout::SIMPLE_RPC),
    ("qframework", &Layout::QFRAMEWORK),
    ("et4", &Layout::ET4),
    ("et5", &Layout::ET5),
    ("et6", &Layout::ET6),
    ("et6-server", &Layout::ET6_SERVER),
];

const DESCRIBED: [(&str, &str); 18] = [
    ("cellnet", "le len:u16 id:u16"),
    ("due", "be len:i32 flags:u8?0x80 id:i16 seq:i16 max=5000"),
    ("esphome", "be const:u8=0 len:var3 id:var3 counts=body max=65535"),
    ("godot", "le len:u32 max=65532"),
    ("grpc", "be flags:u8 len:u32 max=4194304"),
    ("leaf", "be len:u16 id:u16 max=4094"),
    ("meshtastic", "be const:u16=0x94c3 len:u16 max=512"),
    ("minecraft", "be len:var3 id:var5 max=2097152"),
    ("modbus", "be seq:u16 const:u16=0 len:u16 extra:u8 id:u8 max=252 error=0x80"),
    ("mqtt", "be id:u8&0xf0 len:var4 max=268435455"),
    ("netty-varint", "be len:var5"),
    ("noahgameframe", "be id:u16 len:u32 counts=frame"),
    ("pomelo", "be id:u8 len:u24 max=16777215"),
    ("skynet", "be len:u16"),
    ("telepathy", "be len:i32 min=1 max=16384"),
    ("thrift", "be len:i32 max=16384000"),
    ("zinx", "be id:u32 len:u32 counts=body max=4096"),
    ("zinx-le", "le len:u32 id:u32 counts=body max=4096"),
];
