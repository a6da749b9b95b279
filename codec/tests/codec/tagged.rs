//! SimpleRPC's arguments, role id and name hash.

use crate::{body, both_ways, framed, hex};
use framewire::simple_rpc::{Dynamic, WithRole, hash, split_role};
use framewire::tagged::{self, Char, Value};
use framewire::{Buffered, Decode, Encode, Error, Frame, Framed, Layout, Link, Millis, Wire, heapless};

#[derive(Debug, Clone, Copy, Default, PartialEq, Wire)]
#[wire(proto)]
struct Move {
    #[wire(1)]
    x: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[wire(tagged, to_server)]
struct ReqMove(Move);

#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[wire(tagged, to_client, name = "Chat")]
struct Said<'a>(&'a str, i32);

const REQ_MOVE: &str = "12000000 f3afd06c 12 02000000 7031 13 02000000 080a";

/// The original reads two bytes for a `u8` and cannot send an `i8`.
#[test]
fn every_tag_is_typed_and_dynamic() {
    #[derive(Debug, PartialEq, Wire)]
    #[wire(tagged, to_client, nonstandard)]
    struct All<'a>(bool, Char, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, &'a str, Move);
    let text = "0301 043dd8 05ff 0607 07feff 080300 09fcffffff 0a05000000 0bfaffffffffffffff 0c0700000000000000 \
                0d0000c03f 0e00000000000004c0 120100000073 1302000000080a";
    both_ways(All(true, Char(0xd83d), -1, 7, -2, 3, -4, 5, -6, 7, 1.5, -2.5, "s", Move { x: 10 }), text);
    use Value::{Bool, F32, F64, I8, I16, I32, I64, Message, U8, U16, U32, U64};
    #[rustfmt::skip]
    let values = [
        Bool(true), Char(0xd83d).into(), I8(-1), U8(7), I16(-2), U16(3), I32(-4), U32(5), I64(-6), U64(7), F32(1.5),
        F64(-2.5), "s".into(), Message(b"\x08\x0a"),
    ];
    assert_eq!(body(&values[..]), hex(text));
    assert_eq!(tagged::values(hex(text)).collect::<Vec<_>>(), values.map(Ok));
}

#[test]
fn strings_may_be_owned_and_a_last_u8_needs_no_mark() {
    #[derive(Debug, PartialEq, Wire)]
    #[wire(tagged, to_client)]
    struct Owned(String, heapless::String<1>, u8);
    both_ways(Owned("a".into(), "b".parse().unwrap(), 3), "120100000061 120100000062 0603");
}

#[test]
fn left_over_arguments_are_ignored_and_any_other_byte_is_true() {
    assert_eq!(Said::from_body(hex("1200000000 0901000000 0301 ff")), Ok(Said("", 1)));
    assert_eq!(tagged::values(hex("0380")).next(), Some(Ok(Value::Bool(true))));
}

/// The original reads zeros past the frame's end, and only logs a wrong tag.
#[test]
fn each_fault_has_its_own_error() {
    let short = |needed, available| Error::Short { needed, available };
    for (text, error) in [
        ("", short(1, 0)),
        ("1200000000 090100", short(4, 2)),
        ("1205000000 61", short(5, 1)),
        ("12ffffffff", Error::NegativeLength(-1)),
        ("1202000000 61c3", Error::Utf8 { at: 1 }),
        ("1200000000 0a01000000", Error::WrongTag { expected: 9, found: 10 }),
    ] {
        assert_eq!(Said::from_body(hex(text)), Err(error), "{text}");
    }
    for tag in [0, 1, 2, 15, 16, 17, 20, 255] {
        assert_eq!(tagged::values(&[tag, 3, 1]).collect::<Vec<_>>(), [Err(Error::UnknownTag(tag))]);
    }
    assert_eq!(ReqMove::from_body(hex("1200000000 1301000000 08 01")), Err(short(1, 0)));
    assert_eq!(ReqMove::from_body(hex("1302000000080a")), Err(Error::WrongTag { expected: 18, found: 19 }));
}

#[test]
fn a_role_id_comes_from_the_call_or_from_the_link() {
    let (layout, call) = (&Layout::SIMPLE_RPC, ReqMove(Move { x: 10 }));
    let dynamic = Dynamic::to_server("ReqMove", &[Value::Message(b"\x08\x0a")]);
    assert_eq!(framed(layout, &WithRole("p1", call)), hex(REQ_MOVE));
    assert_eq!(framed(layout, &WithRole("p1", dynamic)), hex(REQ_MOVE));

    let (frame, _) = layout.split(hex(REQ_MOVE)).unwrap().unwrap();
    assert_eq!((frame.decode(), frame.decode()), (Ok(call), Ok(WithRole("p1", call))));
    assert_eq!(split_role(frame.body).map(|(role, args)| (role, args.count())), Ok(("p1", 1)));

    let mut link = Link::new(Framed::new(*layout, [], [0; 128]));
    link.set_role("p1");
    let mut out = link.sender(Millis(0));
    assert_eq!([out.send(&call), out.send(&dynamic), out.send(&WithRole("p1", call)), out.send(&frame)], [Ok(()); 4]);
    assert_eq!(link.unsent(), hex(REQ_MOVE).repeat(4));
}

#[test]
fn a_forgotten_or_misplaced_role_id_is_an_error() {
    let (layout, call, buf) = (&Layout::SIMPLE_RPC, ReqMove(Move::default()), &mut [0; 64]);
    let said = body(&Said("hi", 1));
    for result in [
        layout.encode(&call, buf),
        layout.encode(&call.with_id(1), buf),
        layout.encode(&Dynamic::to_server("Ping", &[]), buf),
        layout.encode(&WithRole("p1", Said("hi", 1)), buf),
        call.encode_into(buf),
        Frame::new(hash("Chat"), &said).decode::<WithRole<Said>>().map(|_| 0),
    ] {
        assert_eq!(result, Err(Error::NoRole));
    }
}

#[test]
fn names_hash_by_utf16_unit() {
    for (name, id) in
        [("", 0), ("OnMove", -820_084_676), ("请求移动", 1_458_176_842), ("ReqBossBuffCount", 893_948_629)]
    {
        assert_eq!(hash(name).cast_signed(), id, "{name}");
    }
    assert_eq!(hash("🎮"), 0xd83c_u32.wrapping_mul(63_689_u32.wrapping_mul(378_551)).wrapping_add(0xdfae));
}
