//! Protobuf bodies, against literal bytes. The `framewire-tests` package compares them with prost.

use crate::{body, both_ways, hex, on_a_small_stack};
use framewire::proto::{self, Entry, Fixed, Lazy, Raw, Repeated, Sint};
use framewire::{Decode, Encode, Error, MAX_DEPTH, Wire, heapless};
use std::collections::BTreeMap;

/// A message whose fields are numbered as given.
macro_rules! message {
    ($name:ident$(<$a:lifetime>)?: $([$($attribute:tt)*] $ty:ty),*) => {
        #[derive(Debug, Clone, Default, PartialEq, Wire)]
        #[wire(proto)]
        struct $name$(<$a>)?($(#[wire($($attribute)*)] $ty),*);
    };
}

/// `both_ways` for a message of one field.
macro_rules! fields {
    ($($attribute:tt $ty:ty = $value:expr => $text:expr;)*) => {$({
        message!(One: $attribute $ty);
        both_ways(One($value), $text);
    })*};
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Wire)]
#[wire(open_enum)]
struct Color(i32);

#[derive(Debug, Clone, PartialEq, Wire)]
#[wire(oneof)]
enum Choice {
    #[wire(3, sint)]
    Number(i32),
    #[wire(4)]
    Point(Point),
}

message!(Point: [1] i32, [2] i32);
message!(Holder: [1] heapless::Vec<u32, 2>, [oneof(3, 4)] Option<Choice>);
message!(Borrowed<'a>: [1] Option<Lazy<'a, Borrowed<'a>>>, [2] Repeated<'a, &'a str>);
message!(Owned: [1] Option<Box<Owned>>, [2] Vec<String>);

#[test]
fn each_kind_of_field_has_its_bytes() {
    fields! {
        [1] i32 = 150 => "08 9601";
        [1] i32 = -1 => "08 ffffffffffffffffff01";
        [1] i32 = 0 => "";
        [1] i64 = i64::MIN => "08 80808080808080808001";
        [1] u32 = u32::MAX => "08 ffffffff0f";
        [1] u64 = (1 << 56) - 1 => "08 ffffffffffffff7f";
        [1] u64 = 1 << 56 => "08 808080808080808001";
        [1, sint] i32 = i32::MIN => "08 ffffffff0f";
        [1, sint] i64 = -2 => "08 03";
        [1, fixed] u32 = 1 => "0d 01000000";
        [1, fixed] i32 = i32::MIN => "0d 00000080";
        [1, fixed] u64 = 1 << 63 => "09 0000000000000080";
        [1, fixed] i64 = -2 => "09 feffffffffffffff";
        [1] f32 = 1.0 => "0d 0000803f";
        [1] f32 = -0.0 => "";
        [1] f64 = -2.0 => "09 00000000000000c0";
        [1] bool = true => "08 01";
        [1] Color = Color(-1) => "08 ffffffffffffffffff01";
        [16] String = "hi".into() => "8201 02 6869";
        [536870911] Vec<u8> = vec![255] => "faffffff0f 01 ff";
        [1] heapless::String<2> = "hi".parse().unwrap() => "0a 02 6869";
        [1] Option<u32> = Some(0) => "08 00";
        [1] Option<f32> = Some(-0.0) => "0d 00000080";
        [1] Option<String> = None => "";
        [1, required] u32 = 0 => "08 00";
        [1] Option<Point> = Some(Point(0, 0)) => "0a 00";
        [1] Vec<u32> = vec![0, 300] => "0a 03 00 ac02";
        [1] Vec<u32> = vec![] => "";
        [1, unpacked] Vec<u32> = vec![0, 300] => "08 00 08 ac02";
        [1] Vec<Point> = vec![Point(0, 1), Point(0, 0)] => "0a 02 1001 0a 00";
        [1, map(natural, sint)] BTreeMap<String, i32> = [("a".into(), -1)].into() => "0a 05 0a0161 1001";
        [1, map] heapless::LinearMap<u32, bool, 1> = [(0, false)].into_iter().collect() => "0a 00";
        [oneof(3, 4)] Option<Choice> = Some(Choice::Number(0)) => "18 00";
    }
    message!(Views<'a>: [3] &'a [u8], [1, sint] Repeated<'a, i32, Sint>, [2, fixed, unpacked] Repeated<'a, u32, Fixed>);
    both_ways(Views(b"x", (&[-1, 1]).into(), (&[1]).into()), "0a 02 0102  15 01000000  1a 01 78");
}

#[test]
fn nested_lengths_take_as_few_bytes_as_they_can() {
    for (len, head) in [(125, "0a7f 127d"), (126, "0a8001 127e"), (128, "0a8301 128001"), (16_381, "0a808001 12fd7f")] {
        let inner = Owned(None, vec!["x".repeat(len)]);
        both_ways(Owned(Some(inner.into()), vec!["y".into()]), &format!("{head} {} 120179", "78".repeat(len)));
    }
}

#[test]
fn lists_read_the_same_packed_unpacked_or_mixed_whatever_the_schema_says() {
    message!(Packed: [1] Vec<i32>, [2] Vec<f32>, [3] Vec<Color>);
    message!(Unpacked<'a>: [1, unpacked] Repeated<'a, i32>, [2, unpacked] Repeated<'a, f32>, [3, unpacked] Repeated<'a, Color>);
    let packed = "0a03 01ac02  1208 0000803f 00000040  1a02 0509";
    let unpacked = "0801 08ac02  150000803f 1500000040  1805 1809";
    for text in [packed, unpacked, "1805 0a00 0801 1204 0000803f 2001 0a02 ac02 1a01 09 1500000040 1200"] {
        let (owned, borrowed) = (Packed::from_body(hex(text)).unwrap(), Unpacked::from_body(hex(text)).unwrap());
        assert_eq!(owned, Packed(vec![1, 300], vec![1.0, 2.0], vec![Color(5), Color(9)]), "{text}");
        assert_eq!(borrowed, Unpacked(owned.0[..].into(), owned.1[..].into(), owned.2[..].into()), "{text}");
        assert_eq!([body(&owned), body(&borrowed)], [hex(packed), hex(unpacked)], "{text}");
    }
}

#[test]
fn a_long_packed_list_reads_back_at_every_alignment() {
    message!(Numbers: [1] Vec<u64>, [2] u32);
    for lead in 0..70 {
        let sizes = (0..200).map(|i| u64::MAX >> (i * 7 % 64));
        let numbers = Numbers(vec![1; lead].into_iter().chain(sizes).collect(), 1);
        assert_eq!(Numbers::from_body(&body(&numbers)), Ok(numbers));
    }
}

#[test]
fn a_sender_may_reorder_repeat_pad_and_add_fields() {
    for text in [
        "1002 0801",
        "0809 1002 0801",
        "8800 8180808000 10 8280808080808080 8000",
        "08 8180808010 1002",
        "0801 1801 210000000000000000 2a020809 3500000000 3b 0809 43 44 3c 1002",
    ] {
        assert_eq!(Point::from_body(hex(text)), Ok(Point(1, 2)), "{text}");
    }
    let choice = |text| Holder::from_body(hex(text)).unwrap().1;
    assert_eq!(choice("22020801 22021002"), Some(Choice::Point(Point(1, 2))));
    assert_eq!(choice("22020801 1801 22021002"), Some(Choice::Point(Point(0, 2))));
}

#[test]
fn long_keys_are_read_after_any_field() {
    message!(Mixed<'a>: [1] u32, [2] Vec<u32>, [3] Repeated<'a, u32>, [4] u32, [16] u32, [17] Repeated<'a, u32>);
    // Each field with its shortest key, and with a padded one. The last is unknown.
    let fields = [
        ["08", "8800"],
        ["10", "9000"],
        ["18", "9800"],
        ["20", "a000"],
        ["8001", "808100"],
        ["8801", "888100"],
        ["d005", "d08500"],
    ];
    let keys = || fields.iter().enumerate().flat_map(|(at, keys)| keys.map(|key| (at, key)));
    for ((first, first_key), (second, second_key)) in keys().flat_map(|first| keys().map(move |second| (first, second)))
    {
        let mut values = [const { Vec::new() }; 7];
        values[first].push(1);
        values[second].push(2);
        let last = |at: usize| values[at].last().copied().unwrap_or(0);
        let expected = Mixed(last(0), values[1].clone(), values[2][..].into(), last(3), last(4), values[5][..].into());
        assert_eq!(Mixed::from_body(hex(&format!("{first_key} 01 {second_key} 02"))), Ok(expected));
    }
    assert_eq!(Mixed::from_body(hex("08 01 80")), Err(Error::Short { needed: 1, available: 0 }));
}

#[test]
fn the_last_entry_of_a_map_holds() {
    message!(View<'a>: [1, map] Repeated<'a, (u32, &'a str), Entry>);
    message!(Full: [1, map] heapless::LinearMap<u32, String, 2>);
    let bytes = hex("0a05 0801 120161  0a05 120162 0802  0a05 0801 120163");
    let (view, full) = (View::from_body(bytes).unwrap().0, Full::from_body(bytes).unwrap().0);
    assert_eq!([1, 2, 3].map(|key| view.get(&key)), [Ok(Some("c")), Ok(Some("b")), Ok(None)]);
    assert_eq!([&full[&1], &full[&2]], ["c", "b"]);
    assert_eq!(Full::from_body(&[bytes, b"\x0a\0"].concat()), Err(Error::Capacity { capacity: 2 }));
}

#[test]
fn a_message_in_pieces_is_joined_or_refused_but_never_wrong() {
    message!(Outer<'a>: [1] Option<Borrowed<'a>>);
    let bytes = hex("0a03 120161 0a03 120162");
    assert_eq!(Owned::from_body(bytes).unwrap().0.unwrap().1, ["a", "b"]);
    assert_eq!([Borrowed::from_body(bytes).err(), Outer::from_body(bytes).err()], [Some(Error::Pieces); 2]);
    assert!(Error::Pieces.to_string().contains("`Vec` or `Box`"));
    let one_piece = Borrowed::from_body(hex("0a00 0a03 120161 0a00")).unwrap().0.unwrap().get().unwrap();
    assert_eq!(one_piece.1, (&["a"]).into());
}

#[test]
fn a_value_that_is_decoded_over_keeps_nothing_of_its_past() {
    let mut holder = Holder::from_body(hex("0a02 0102 1801")).unwrap();
    assert!(holder.0.is_full());
    holder = Holder::from_body(hex("0803 2200")).unwrap();
    assert_eq!(holder, Holder([3].into(), Some(Choice::Point(Point(0, 0)))));
}

#[test]
fn each_fault_has_its_own_error() {
    let wire_type = |field, found| Error::WireType { field, found };
    for (text, error) in [
        ("08", Error::Short { needed: 1, available: 0 }),
        ("2205 08", Error::Short { needed: 5, available: 1 }),
        ("2d 0000", Error::Short { needed: 4, available: 2 }),
        ("2b 0801", Error::Short { needed: 1, available: 0 }),
        ("08 ffffffffffffffffff02", Error::Varint),
        ("8080808010 00", Error::Varint),
        ("0000", wire_type(0, 0)),
        ("0d 00000000", wire_type(1, 5)),
        ("1a00", wire_type(3, 2)),
        ("2e", wire_type(5, 6)),
        ("2f", wire_type(5, 7)),
        ("2c", wire_type(5, 4)),
        ("2b 34", wire_type(6, 4)),
        ("0a03 010203", Error::Capacity { capacity: 2 }),
    ] {
        assert_eq!(Holder::from_body(hex(text)), Err(error), "{text}");
    }
    // A value that runs past its message's end, into bytes that would complete it.
    for text in ["2201 08 0801 0801 1801 1801", "2202 0881 0801 1801 1801", "0a01 81 0801 1801 1801 1801"] {
        assert!(matches!(Holder::from_body(hex(text)), Err(Error::Short { .. })), "{text}");
    }
    assert_eq!(Owned::from_body(hex("1202 61ff")), Err(Error::Utf8 { at: 1 }));
}

#[test]
fn a_bad_item_of_a_view_shows_when_it_is_visited_or_sent() {
    let (message, error) = (Borrowed::from_body(hex("120161 1201ff 120162")).unwrap(), Error::Utf8 { at: 0 });
    assert_eq!(message.1.iter().collect::<Vec<_>>(), [Ok("a"), Err(error)]);
    assert_eq!((message.1.each(drop), message.wire_len()), (Err(error), Err(error)));
}

#[test]
fn nesting_is_limited() {
    /// A message that holds itself `levels` deep, written from the inside out.
    fn nested(levels: usize) -> Vec<u8> {
        let mut backwards = Vec::new();
        for _ in 0..levels {
            let len = backwards.len();
            backwards.extend([(len >> 14) as u8, (len >> 7) as u8 | 0x80, len as u8 | 0x80, 0x0a]);
        }
        backwards.into_iter().rev().collect()
    }
    on_a_small_stack(|| {
        let groups = vec![0x2b; 100_000];
        assert_eq!(Point::from_body(&groups), Err(Error::TooDeep));
        assert_eq!(proto::fields(&groups).next(), Some(Err(Error::TooDeep)));
        let most = usize::from(MAX_DEPTH);
        for (levels, error) in [(most, None), (most + 1, Some(Error::TooDeep)), (100_000, Some(Error::TooDeep))] {
            let bytes = nested(levels);
            assert_eq!(Owned::from_body(&bytes).err(), error);
            assert_eq!(Borrowed::from_body(&bytes).and_then(|message| message.wire_len()).err(), error);
        }
    });
}

#[test]
fn fields_can_be_read_without_a_schema() {
    let found: Vec<_> = proto::fields(hex("0801 110200000000000000 1a0161 2503000000 2b08012c 00 0801")).collect();
    let good = [Raw::Varint(1), Raw::Fixed64(2), Raw::Bytes(b"a"), Raw::Fixed32(3), Raw::Group(b"\x08\x01")];
    assert_eq!(found, (1..).zip(good).map(Ok).chain([Err(Error::WireType { field: 0, found: 0 })]).collect::<Vec<_>>());
}

#[test]
fn merging_a_body_keeps_what_the_message_has() {
    use framewire::proto::Body;
    #[derive(Default, Wire)]
    #[wire(proto)]
    struct Parts<'a>(#[wire(1)] u32, #[wire(2)] u32, #[wire(3)] Repeated<'a, u32>);

    let mut parts = Parts::default();
    parts.merge_body(hex("0801 1002 1803")).unwrap();
    parts.merge_body(hex("1004")).unwrap();
    assert_eq!(body(&parts), hex("0801 1004 1a01 03"));
    assert_eq!(parts.merge_body(hex("0801 1002 1805")), Err(Error::Pieces));
    assert_eq!(Parts(0, 0, [3][..].into()).merge_body(hex("1805")), Err(Error::Pieces));
}

#[test]
fn a_field_that_is_left_out_is_zero_whatever_the_types_default() {
    #[derive(Debug, Clone, PartialEq, Wire)]
    #[wire(proto)]
    struct Unit {
        #[wire(1)]
        health: u32,
        #[wire(2, required)]
        level: u32,
    }

    impl Default for Unit {
        fn default() -> Self {
            Self { health: 100, level: 1 }
        }
    }

    #[derive(Debug, PartialEq, Wire)]
    #[wire(oneof)]
    enum Target {
        #[wire(5)]
        Unit(Unit),
    }

    #[derive(Debug, Default, PartialEq, Wire)]
    #[wire(proto)]
    struct Army {
        #[wire(1)]
        first: Unit,
        #[wire(2)]
        boxed: Option<Box<Unit>>,
        #[wire(3)]
        all: Vec<Unit>,
        #[wire(4, map)]
        by_id: std::collections::BTreeMap<u32, Unit>,
        #[wire(oneof(5))]
        target: Option<Target>,
    }

    let dead = || Unit { health: 0, level: 1 };
    assert_eq!(Unit::from_body(b""), Ok(dead()));
    let (boxed, by_id, target) = (Some(dead().into()), [(0, dead())].into(), Some(Target::Unit(dead())));
    let army = Army { first: dead(), boxed, all: vec![dead()], by_id, target };
    assert_eq!(Army::from_body(hex("1200 1a00 2200 2a00")), Ok(army));
}
