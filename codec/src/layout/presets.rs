//! The layouts of known systems.

use super::Counts::{Body, Frame, Rest};
use super::Order::{Big, Little};
use super::Width::{I16, I32, I64, U8, U16, U24, U32, Varint};
use super::{Field, Layout};

impl Layout {
    /// SimpleRPC: a little-endian `i32` length and an `i32` name hash, in frames of up to 8,192 bytes.
    pub const SIMPLE_RPC: Self = Self::new(Little, Rest, &[Field::length(I32), Field::id(I32)]).with_max_body(8192 - 8);

    /// QFramework: a big-endian `i32` length and an `i32` id, in frames of up to 65,536 bytes.
    pub const QFRAMEWORK: Self = Self::new(Big, Rest, &[Field::length(I32), Field::id(I32)]).with_max_body(65_536 - 8);

    /// ET4 and its GameFramework client: a little-endian `u16` length, a flag byte whose bit 0 marks a reply, and a
    /// `u16` opcode.
    pub const ET4: Self = Self::new(Little, Rest, &[Field::length(U16), Field::reply(U8, 1), Field::id(U16)]);

    /// ET5's client link: a little-endian `u16` length and a `u16` opcode.
    pub const ET5: Self = Self::new(Little, Rest, &[Field::length(U16), Field::id(U16)]);

    /// ET6's client link, which is that of ET5.
    pub const ET6: Self = Self::ET5;

    /// ET6's link between servers: a little-endian `i32` length, an `i64` actor id in `extra[0]`, and a `u16` opcode.
    pub const ET6_SERVER: Self =
        Self::new(Little, Rest, &[Field::length(I32), Field::extra(I64), Field::id(U16)]).with_max_body(1_048_560 - 10);
}

macro_rules! others {
    ($($name:literal, $text:literal, $constant:ident = $layout:expr;)*) => {
        /// The framing of other systems, without their handshakes or bodies.
        impl Layout {
            $(#[doc = concat!("`", $name, "`, which is `", $text, "`.")]
            pub const $constant: Self = $layout;)*
        }

        const OTHERS: &[(&str, &Layout)] = &[$(($name, &Layout::$constant)),*];

        #[cfg(test)]
        #[test]
        fn each_constant_is_what_its_docs_say() {
            extern crate std;
            let show = |layout: Layout| std::format!("{layout:?}");
            $(assert_eq!(show(Layout::$constant), show($text.parse().unwrap()));)*
        }
    };
}

others! {
    "cellnet", "le len:u16 id:u16",
    CELLNET = Self::new(Little, Rest, &[Field::length(U16), Field::id(U16)]);
    "due", "be len:i32 flags:u8?0x80 id:i16 seq:i16 max=5000",
    DUE = Self::new(Big, Rest, &[Field::length(I32), Field::flags_ending_on(U8, 0x80), Field::id(I16), Field::seq(I16)])
        .with_max_body(5000);
    "esphome", "be const:u8=0 len:var3 id:var3 counts=body max=65535",
    ESPHOME = Self::new(Big, Body, &[Field::constant(U8, 0), Field::length(Varint(3)), Field::id(Varint(3))])
        .with_max_body(65_535);
    "godot", "le len:u32 max=65532",
    GODOT = Self::new(Little, Rest, &[Field::length(U32)]).with_max_body(65_532);
    "grpc", "be flags:u8 len:u32 max=4194304",
    GRPC = Self::new(Big, Rest, &[Field::flags(U8), Field::length(U32)]).with_max_body(4 << 20);
    "leaf", "be len:u16 id:u16 max=4094",
    LEAF = Self::new(Big, Rest, &[Field::length(U16), Field::id(U16)]).with_max_body(4094);
    "meshtastic", "be const:u16=0x94c3 len:u16 max=512",
    MESHTASTIC = Self::new(Big, Rest, &[Field::constant(U16, 0x94c3), Field::length(U16)]).with_max_body(512);
    "minecraft", "be len:var3 id:var5 max=2097152",
    MINECRAFT = Self::new(Big, Rest, &[Field::length(Varint(3)), Field::id(Varint(5))]).with_max_body(2 << 20);
    "modbus", "be seq:u16 const:u16=0 len:u16 extra:u8 id:u8 max=252 error=0x80",
    MODBUS = Self::new(Big, Rest, &[Field::seq(U16), Field::constant(U16, 0), Field::length(U16), Field::extra(U8), Field::id(U8)])
        .with_max_body(252).with_error_bit(0x80);
    "mqtt", "be id:u8&0xf0 len:var4 max=268435455",
    MQTT = Self::new(Big, Rest, &[Field::id(U8).masked(0xf0), Field::length(Varint(4))]).with_max_body(268_435_455);
    "netty-varint", "be len:var5",
    NETTY_VARINT = Self::new(Big, Rest, &[Field::length(Varint(5))]);
    "noahgameframe", "be id:u16 len:u32 counts=frame",
    NOAHGAMEFRAME = Self::new(Big, Frame, &[Field::id(U16), Field::length(U32)]);
    "pomelo", "be id:u8 len:u24 max=16777215",
    POMELO = Self::new(Big, Rest, &[Field::id(U8), Field::length(U24)]).with_max_body(16_777_215);
    "skynet", "be len:u16",
    SKYNET = Self::new(Big, Rest, &[Field::length(U16)]);
    "telepathy", "be len:i32 min=1 max=16384",
    TELEPATHY = Self::new(Big, Rest, &[Field::length(I32)]).with_max_body(16_384).with_min_body(1);
    "thrift", "be len:i32 max=16384000",
    THRIFT = Self::new(Big, Rest, &[Field::length(I32)]).with_max_body(16_384_000);
    "zinx", "be id:u32 len:u32 counts=body max=4096",
    ZINX = Self::new(Big, Body, &[Field::id(U32), Field::length(U32)]).with_max_body(4096);
    "zinx-le", "le len:u32 id:u32 counts=body max=4096",
    ZINX_LE = Self::new(Little, Body, &[Field::length(U32), Field::id(U32)]).with_max_body(4096);
}

const ORIGINALS: &[(&str, &Layout)] = &[
    ("simplerpc", &Layout::SIMPLE_RPC),
    ("qframework", &Layout::QFRAMEWORK),
    ("et4", &Layout::ET4),
    ("et5", &Layout::ET5),
    ("et6", &Layout::ET6),
    ("et6-server", &Layout::ET6_SERVER),
];

impl Layout {
    /// The names that [parsing](Self#impl-FromStr-for-Layout) takes in place of a description.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ORIGINALS.iter().chain(OTHERS).map(|preset| preset.0)
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        ORIGINALS.iter().chain(OTHERS).find(|preset| preset.0.eq_ignore_ascii_case(name)).map(|preset| *preset.1)
    }
}
