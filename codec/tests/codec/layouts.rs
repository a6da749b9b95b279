//! Headers: the systems in use, their limits, and descriptions of them.

use crate::{framed, hex, layout};
use framewire::layout::Width::{I32, U8, U16, U32, Varint};
use framewire::layout::{Counts, Field, Order, Part};
use framewire::{Error, Frame, Header, Layout};

const NONE: Header = Header::new(0);
const SEVEN: Header = Header::new(7);

/// Each system by its preset or description, with a frame whose body is `hi`.
const SYSTEMS: &[(&str, Header, &str)] = &[
    ("simplerpc", SEVEN, "06000000 07000000 6869"),
    ("qframework", SEVEN, "00000006 00000007 6869"),
    ("et4", SEVEN, "0500 00 0700 6869"),
    ("et4", Header { reply: true, flags: 0x82, ..SEVEN }, "0500 83 0700 6869"),
    ("et5", SEVEN, "0400 0700 6869"),
    ("et6", SEVEN, "0400 0700 6869"),
    ("et6-server", SEVEN, "0c000000 0000000000000000 0700 6869"),
    ("et6-server", Header { extra: [u64::MAX - 1, 0], ..SEVEN }, "0c000000 feffffffffffffff 0700 6869"),
    ("zinx", SEVEN, "00000007 00000002 6869"),
    ("zinx-le", SEVEN, "02000000 07000000 6869"),
    ("leaf", SEVEN, "0004 0007 6869"),
    ("skynet", NONE, "0002 6869"),
    ("pomelo", Header::new(4), "04 000002 6869"),
    // Pomelo's data frame, for a peer that always compresses its route.
    ("be const:u8=4 len:u24 flags:u8 id:u16", Header { flags: 3, ..SEVEN }, "04 000005 03 0007 6869"),
    ("telepathy", NONE, "00000002 6869"),
    ("noahgameframe", SEVEN, "0007 00000008 6869"),
    // StarForce.
    ("le len:i32", NONE, "02000000 6869"),
    ("cellnet", SEVEN, "0400 0700 6869"),
    ("due", Header { seq: 1, ..SEVEN }, "00000007 00 0007 0001 6869"),
    ("due", Header { flags: 0x80, ..NONE }, "00000003 80 6869"),
    // Netty's length field and Erlang's `{packet,N}`.
    ("be len:u8", NONE, "02 6869"),
    ("be len:u16", NONE, "0002 6869"),
    ("le len:u24", NONE, "020000 6869"),
    ("be len:u64", NONE, "0000000000000002 6869"),
    ("be len:u16 counts=-2", NONE, "0004 6869"),
    ("be const:u8=0xca len:u16 id:u8 counts=1", SEVEN, "ca 0002 07 6869"),
    ("netty-varint", NONE, "02 6869"),
    ("grpc", NONE, "00 00000002 6869"),
    ("thrift", NONE, "00000002 6869"),
    ("minecraft", SEVEN, "03 07 6869"),
    ("minecraft", Header::new(300), "04 ac02 6869"),
    ("godot", NONE, "02000000 6869"),
    ("modbus", Header { seq: 1, extra: [1, 0], ..SEVEN }, "0001 0000 0004 01 07 6869"),
    ("mqtt", SEVEN, "70 02 6869"),
    ("mqtt", Header { flags: 0xb, ..Header::new(3) }, "3b 02 6869"),
    ("esphome", SEVEN, "00 02 07 6869"),
    ("esphome", Header::new(300), "00 02 ac02 6869"),
    ("meshtastic", NONE, "94c3 0002 6869"),
    ("le len:u8 extra:u8 extra:u16", Header { extra: [1, 2], ..NONE }, "05 01 0200 6869"),
];

fn crc16_modbus(bytes: &[u8]) -> u32 {
    let bit = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xa001 } else { crc >> 1 };
    bytes.iter().fold(0xffff, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), bit))
}

pub const ZINX_DEVICE: Layout =
    Layout::new(Order::Little, Counts::Body, &[Field::constant(U8, 0xa2), Field::id(U8), Field::length(U8)])
        .with_checksum(U16, crc16_modbus);

fn systems() -> impl Iterator<Item = (Layout, Frame<'static>, &'static str)> {
    let rows = SYSTEMS.iter().map(|&(text, header, bytes)| (layout(text), Frame { header, body: b"hi" }, bytes));
    rows.chain([
        (ZINX_DEVICE, Frame::new(7, b"hi"), "a2 07 02 6869 9283"),
        (layout("due"), Frame { header: Header { flags: 0x80, ..NONE }, body: b"" }, "00000001 80"),
        (layout("pomelo"), Frame::new(3, b""), "03 000000"),
        (layout("pomelo"), Frame::new(4, hex("03 0007 6869")), "04 000005 03 0007 6869"),
    ])
}

#[test]
fn every_system_reads_and_writes_its_own_bytes() {
    for (layout, frame, text) in systems() {
        let bytes = hex(text);
        let mut exact = vec![0xaa; bytes.len()];
        assert_eq!((layout.encode(&frame, &mut exact[..]), &exact[..]), (Ok(bytes.len()), bytes), "{text}");
        assert_eq!(layout.split(bytes), Ok(Some((frame, &[][..]))), "{text}");
        (0..bytes.len()).for_each(|cut| assert_eq!(layout.split(&bytes[..cut]), Ok(None), "{text} cut at {cut}"));
        assert!(bytes.len() <= layout.max_frame(frame.body.len()));
    }
}

#[test]
fn every_preset_has_a_row() {
    Layout::names().for_each(|name| assert!(SYSTEMS.iter().any(|row| row.0 == name), "{name}"));
}

#[test]
fn frames_back_to_back_leave_no_byte_over() {
    for (layout, frame, text) in systems() {
        let frames = [&b"x"[..], &[7; 200], b"last"].map(|body| Frame { body, ..frame });
        let stream = frames.map(|frame| framed(&layout, &frame)).concat();
        let rest = frames.iter().fold(&stream[..], |bytes, frame| {
            let (found, rest) = layout.split(bytes).unwrap().unwrap();
            assert_eq!(found, *frame, "{text}");
            rest
        });
        assert_eq!(rest, [], "{text}");
    }
}

/// Short headers go as one word on 64-bit targets. A checksum turns that off.
#[test]
fn the_word_path_agrees_with_the_general_path() {
    for &(text, header, bytes) in SYSTEMS {
        let (word, general) = (layout(text), layout(text).with_checksum(U8, |_| 0));
        for (at, byte) in (0..hex(bytes).len()).flat_map(|at| [0, 1, 2, 0x7f, 0x80, 0xff].map(|byte| (at, byte))) {
            let mut bytes = [hex(bytes), &[0; 300]].concat();
            bytes[at] = byte;
            let peek = |layout: &Layout, len| {
                layout.peek(&bytes[..len]).map(|head| head.map(|head| (head.header, head.header_len, head.body_len)))
            };
            let found = peek(&word, bytes.len());
            let header_len = found.ok().flatten().map_or(bytes.len(), |head| head.1);
            assert_eq!(found, peek(&general, header_len), "{text}, with {byte} at {at}");
        }
        for value in [0, 1, 0x0f, 0x80, 0xff, 0x100, 0xffff, 0x1_0000, u32::MAX] {
            for header in [
                Header { id: value, ..header },
                Header { seq: value, ..header },
                Header { flags: value, ..header },
                Header { extra: [value.into(), 0], ..header },
                Header { extra: [0, value.into()], reply: true, ..header },
            ] {
                let (frame, mut a, mut b) = (Frame { header, body: b"hi" }, Vec::new(), Vec::new());
                assert_eq!(word.encode(&frame, &mut a), general.encode(&frame, &mut b).map(|len| len - 1), "{text}");
                assert_eq!(a, b[..a.len()], "{text} {header:?}");
            }
        }
    }
}

#[test]
fn the_largest_body_is_the_same_both_ways() {
    for fields in ["len:u16 id:u16", "id:u8 len:u32 extra:u64", "len:var3 id:var2"] {
        for counts in ["rest", "body", "frame", "-3", "1"] {
            let roomy = layout(&format!("be {fields} counts={counts}"));
            let strict = roomy.with_max_body(127);
            for len in [126, 127, 128] {
                let (frame, mut buf) = (Frame::new(7, &[1; 128][..len]), vec![9]);
                let (bytes, too_large) = (framed(&roomy, &frame), Error::TooLarge { len, max: 127 });
                if len <= 127 {
                    assert_eq!(framed(&strict, &frame), bytes);
                    assert_eq!(strict.split(&bytes), Ok(Some((frame, &[][..]))));
                } else {
                    assert_eq!((strict.encode(&frame, &mut buf), &buf[..]), (Err(too_large), &[9][..]));
                    assert_eq!(strict.split(&bytes[..bytes.len() - len]), Err(too_large), "{fields} {counts}");
                }
            }
        }
    }
}

/// The originals drop such a frame in silence, or wrap its length.
#[test]
fn a_frame_above_its_systems_limit_is_refused_and_writes_nothing() {
    for (name, largest_frame) in [
        ("simplerpc", 8192),
        ("qframework", 65_536),
        ("et4", 65_537),
        ("et5", 65_537),
        ("et6", 65_537),
        ("et6-server", 1_048_564),
        ("modbus", 260),
        ("meshtastic", 516),
    ] {
        let (layout, mut buf) = (layout(name), Vec::new());
        let (max, body) = (layout.max_body(), vec![0; layout.max_body() + 1]);
        assert_eq!(layout.encode(&Frame::new(0, &body), &mut buf), Err(Error::TooLarge { len: max + 1, max }));
        assert_eq!(layout.encode(&Frame::new(0, &body[..max]), &mut buf), Ok(largest_frame), "{name}");
        assert_eq!(layout.split(&buf), Ok(Some((Frame::new(0, &body[..max]), &[][..]))));
    }
}

#[test]
fn a_varint_length_of_any_size_may_be_cut_anywhere() {
    let (layout, body) = (Layout::prefixed(Order::Big, Varint(5)).with_max_body(1 << 30), vec![1; 1 << 21]);
    for (len, prefix) in
        [(127, "7f"), (128, "8001"), (16_384, "808001"), (1 << 21, "80808001"), (1 << 28, "8080808001")]
    {
        let prefix = hex(prefix);
        (0..=prefix.len()).for_each(|cut| assert_eq!(layout.split(&prefix[..cut]), Ok(None)));
        assert_eq!(
            layout.peek(prefix).unwrap().map(|head| (head.header_len, head.body_len)),
            Some((prefix.len(), len))
        );
        if let Some(body) = body.get(..len) {
            let bytes = framed(&layout, &Frame::new(0, body));
            assert!(
                bytes == [prefix, body].concat() && layout.split(&bytes) == Ok(Some((Frame::new(0, body), &[][..])))
            );
        }
    }
}

#[test]
fn a_bad_header_is_refused_as_soon_as_it_shows() {
    for (name, bytes, error) in [
        ("simplerpc", "ffffffff", Error::NegativeLength(-1)),
        ("simplerpc", "fd1f0000", Error::TooLarge { len: 8185, max: 8184 }),
        ("simplerpc", "03000000", Error::TooSmall { len: 3, min: 4 }),
        ("qframework", "80000000", Error::NegativeLength(i32::MIN)),
        ("et4", "0200", Error::TooSmall { len: 2, min: 3 }),
        ("et6", "0000", Error::TooSmall { len: 0, min: 2 }),
        ("telepathy", "00000000", Error::TooSmall { len: 0, min: 1 }),
        ("noahgameframe", "0007 00000005", Error::TooSmall { len: 5, min: 6 }),
        ("due", "00000001 00 0007 0001", Error::TooSmall { len: 1, min: 5 }),
        ("meshtastic", "94c4", Error::Constant { expected: 0x94c3, found: 0x94c4 }),
        ("mqtt", "70 ffffffff", Error::Varint),
        ("be len:var10", "ffffffffffffffffff02", Error::Varint),
        ("be len:u64", "ffffffffffffffff", Error::TooLarge { len: usize::MAX, max: 1 << 20 }),
        ("be len:i16", "fffe", Error::NegativeLength(-2)),
        ("be id:u64 len:u8", "0000000100000000", Error::TooWide { part: Part::Id, max: u32::MAX }),
    ] {
        assert_eq!(layout(name).split(hex(bytes)), Err(error), "{name} {bytes}");
        assert_eq!(layout(name).split(&[hex(bytes), &[0; 16]].concat()), Err(error), "{name} {bytes} and more");
    }
    assert_eq!(ZINX_DEVICE.split(hex("a2 07 02 6869 9383")), Err(Error::Checksum { expected: 0x8392, found: 0x8393 }));
}

#[test]
fn a_header_value_is_never_cut_to_fit() {
    for (name, header, part, max) in [
        ("et6", Header::new(0x1_0000), Part::Id, 0xffff),
        ("mqtt", Header::new(16), Part::Id, 15),
        ("mqtt", Header { flags: 16, ..SEVEN }, Part::Flags, 15),
        ("skynet", SEVEN, Part::Id, 0),
        ("et6", Header { seq: 1, ..SEVEN }, Part::Seq, 0),
        ("et6", Header { flags: 1, ..SEVEN }, Part::Flags, 0),
        ("modbus", Header { extra: [256, 0], ..SEVEN }, Part::Extra, 255),
        ("modbus", Header { extra: [0, 1], ..SEVEN }, Part::Extra, 0),
        ("due", Header { flags: 0x80, ..SEVEN }, Part::Id, 0),
    ] {
        let result = layout(name).encode(&Frame { header, body: b"hi" }, &mut [0; 32]);
        assert_eq!(result, Err(Error::TooWide { part, max }), "{name}");
    }
    assert_eq!(layout("telepathy").encode(&Frame::new(0, b""), &mut [0; 8]), Err(Error::TooSmall { len: 0, min: 1 }));
    assert_eq!(framed(&Layout::ET6, &Frame { header: Header { reply: true, ..SEVEN }, body: b"" }), hex("0200 0700"));
}

#[test]
fn a_description_gives_the_same_layout_as_its_fields() {
    const MQTT: Layout = Layout::new(Order::Big, Counts::Rest, &[Field::id(U8).masked(0xf0), Field::length(Varint(4))]);
    for (text, expected) in [
        ("le len:u16 reply:u8&1 id:u16", Layout::ET4),
        ("  le,len:i32, id:i32\tmax=0x1ff8\r\n", Layout::SIMPLE_RPC),
        ("ET6", Layout::ET6),
        ("qframework max=9 min=2", Layout::QFRAMEWORK.with_max_body(9).with_min_body(2)),
        ("be id:u8&0xf0 len:var4", MQTT),
        ("be len:i32 counts=body", Layout::prefixed(Order::Big, I32)),
    ] {
        assert_eq!(format!("{:?}", layout(text)), format!("{expected:?}"), "{text}");
    }
    assert_eq!(
        [layout("be len:u8 id:u8 max=999"), layout("le len:i16")].map(|layout| layout.max_body()),
        [254, 32_767]
    );
}

#[test]
fn a_bad_description_names_its_fault() {
    for (text, cause) in [
        ("", "word 1 of the layout: expected `be`, `le` or a preset"),
        ("et7", "word 1"),
        ("be", "exactly one length"),
        ("be len:u8 len:u8", "exactly one length"),
        ("be len:u8 id:u8 id:u8", "at most one id"),
        ("be len:u8 flags:u8 id:u8&0xf0", "one field with flags or a mask"),
        ("be len:u8 extra:u8 extra:u8 extra:u8", "two extra"),
        ("be len:u17", "word 2 of the layout: a width is"),
        ("be len:var0", "1 to 10 bytes"),
        ("be len:var11", "1 to 10 bytes"),
        ("be len:u8 size:u8", "word 3 of the layout: a field is"),
        ("be len", "expected a field"),
        ("be len:u8 const:u8", "a constant is written as"),
        ("be len:u8 const:u8=256", "wider than its field"),
        ("be len:u8 id:u8=1", "a mask is written as"),
        ("be len:u8 id:u8&5", "adjacent bits"),
        ("be flags:u8?1 len:u8", "after the length"),
        ("be len:u8 counts=all", "a length counts"),
        ("be len:u8 max=-1", "expected a number"),
        ("be len:u8 min=9 max=8", "smallest body exceeds"),
        ("et6 id:u8", "a preset takes only"),
    ] {
        let error = text.parse::<Layout>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
    let error = Layout::try_new(Order::Big, Counts::Rest, &[Field::constant(U32, 0); 9]).unwrap_err();
    assert_eq!(error.to_string(), "a header has at most 8 fields");
}
