//! Plain bodies.

use crate::{body, both_ways, framed, hex, on_a_small_stack};
use framewire::plain::{List, QFramework, Varint};
use framewire::{Decode, Encode, Error, Layout, MAX_DEPTH, Reader, Wire, heapless};

/// A body of one field, with the attributes that follow it.
macro_rules! one {
    ($name:ident$(<$a:lifetime>)?($ty:ty) $($attribute:tt)*) => {
        #[derive(Debug, PartialEq, Wire)]
        #[wire($($attribute)*)]
        struct $name$(<$a>)?($ty);
    };
}

one!(Text<'a>(&'a str));
one!(Bytes<'a>(&'a [u8]));
one!(Numbers<'a>(List<'a, i16>));
one!(Owned(Vec<String>));
one!(Bounded(heapless::Vec<heapless::String<2>, 2>));

#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[repr(i16)]
enum Side {
    Left = -1,
    Right = 2,
}

#[test]
fn numbers_follow_the_byte_order() {
    #[derive(Debug, PartialEq, Wire)]
    struct Big(bool, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64, Side);
    #[derive(Debug, PartialEq, Wire)]
    #[wire(little_endian)]
    struct Little(bool, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64, Side);
    both_ways(
        Big(true, 1, -1, 2, -2, 3, -3, 4, -4, 1.0, -2.0, Side::Right),
        "01 01 ff 0002 fffe 00000003 fffffffd 0000000000000004 fffffffffffffffc 3f800000 c000000000000000 0002",
    );
    both_ways(
        Little(false, 1, -1, 2, -2, 3, -3, 4, -4, 1.0, -2.0, Side::Left),
        "00 01 ff 0200 feff 03000000 fdffffff 0400000000000000 fcffffffffffffff 0000803f 00000000000000c0 ffff",
    );
    assert_eq!(QFramework::read(&mut Reader::new(&[2])), Ok(true));
}

#[test]
fn strings_bytes_and_lists_follow_a_count_in_any_storage() {
    both_ways(Text("中"), "00000003 e4b8ad");
    both_ways(Bytes(b"\xff\0"), "00000002 ff00");
    both_ways(Bytes(b""), "00000000");
    both_ways(Numbers((&[1, -2]).into()), "00000002 0001 fffe");
    both_ways(Owned(vec!["hi".into(), String::new()]), "00000002 00000002 6869 00000000");
    both_ways(Bounded(["hi".parse().unwrap(), <_>::default()].into()), "00000002 00000002 6869 00000000");
}

#[test]
fn a_prefix_is_chosen_for_a_type_or_a_field() {
    #[derive(Debug, PartialEq, Wire)]
    #[wire(little_endian, prefix = u16)]
    struct Mixed<'a>(
        &'a str,
        #[wire(prefix = u8)] &'a str,
        #[wire(prefix = u64)] Vec<u8>,
        #[wire(prefix = Varint)] String,
    );
    let text = format!("0100 61  01 62  0100000000000000 63  8001 {}", "64".repeat(128));
    both_ways(Mixed("a", "b", vec![b'c'], "d".repeat(128)), &text);

    one!(Short<'a>(&'a str) prefix = u8);
    assert_eq!(body(&Short(&"x".repeat(255))).len(), 256);
    assert_eq!(Short(&"x".repeat(256)).wire_len(), Err(Error::TooLarge { len: 256, max: 255 }));
}

#[test]
fn structs_and_arrays_are_inline_and_a_list_may_come_before_other_fields() {
    #[derive(Debug, Clone, PartialEq, Wire)]
    struct Inner<'a>(u8, &'a str);
    #[derive(Debug, PartialEq, Wire)]
    struct Empty;
    #[derive(Debug, PartialEq, Wire)]
    struct Outer<'a>(List<'a, Inner<'a>>, Empty, [[u8; 2]; 2], Inner<'a>);
    let outer = Outer((&[Inner(1, "a")]).into(), Empty, [[2, 3], [4, 5]], Inner(6, ""));
    both_ways(outer, "00000001 01 00000001 61  0203 0405  06 00000000");
}

#[test]
fn trailing_bytes_are_ignored() {
    assert_eq!(Text::from_body(hex("00000001 61 ffff")), Ok(Text("a")));
}

/// The original pads short input with zeros, mends bad UTF-8 and allocates whatever a count asks for.
#[test]
fn each_fault_has_its_own_error() {
    one!(Byte(u8));
    one!(Turn(Side));
    let short = |needed, available| Error::Short { needed, available };
    let huge = i32::MAX as usize;
    for (found, expected) in [
        (Byte::from_body(b"").err(), short(1, 0)),
        (Text::from_body(hex("000000")).err(), short(4, 3)),
        (Text::from_body(hex("00000003 6869")).err(), short(3, 2)),
        (Text::from_body(hex("00000003 68ff69")).err(), Error::Utf8 { at: 1 }),
        (Text::from_body(hex("ffffffff")).err(), Error::NegativeLength(-1)),
        (Bytes::from_body(hex("7fffffff 00")).err(), short(huge, 1)),
        (Numbers::from_body(hex("00000002 0001 00")).err(), short(4, 3)),
        (Owned::from_body(hex("10000000 00")).err(), short(1 << 30, 1)),
        (Owned::from_body(hex("80000000")).err(), Error::NegativeLength(i32::MIN)),
        (Bounded::from_body(hex("00000001 00000003 616263")).err(), Error::Capacity { capacity: 2 }),
        (Bounded::from_body(hex("00000003 00000000 00000000 00000000")).err(), Error::Capacity { capacity: 2 }),
        (Turn::from_body(hex("fffd")).err(), Error::UnknownVariant(-3)),
    ] {
        assert_eq!(found, Some(expected));
    }
}

#[test]
fn a_bad_item_of_a_last_list_shows_when_it_is_visited_or_sent() {
    one!(Texts<'a>(List<'a, &'a str>));
    let (texts, error) =
        (Texts::from_body(hex("00000003 00000001 61 00000001 ff 00000000")).unwrap(), Error::Utf8 { at: 0 });
    assert_eq!(texts.0.iter().collect::<Vec<_>>(), [Ok("a"), Err(error)]);
    assert_eq!((texts.0.each(drop), texts.wire_len()), (Err(error), Err(error)));
}

#[test]
fn nesting_is_limited() {
    one!(Tree(Vec<Tree>) prefix = u8);
    on_a_small_stack(|| {
        let nested = |levels: usize| Tree::from_body(&[vec![1; levels - 1], vec![0]].concat()).err();
        assert_eq!([MAX_DEPTH.into(), 100_000].map(nested), [None, Some(Error::TooDeep)]);
    });
}

#[test]
fn a_body_goes_under_its_own_id_or_one_chosen_at_run_time() {
    one!(Named(u8) id = -2);
    assert_eq!(framed(&Layout::QFRAMEWORK, &Named(1)), hex("00000005 fffffffe 01"));
    assert_eq!(framed(&Layout::QFRAMEWORK, &Named(1).with_id(9)), hex("00000005 00000009 01"));
}
