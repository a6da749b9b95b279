//! Generated types, compiled in `fixtures`, against bytes that prost-reflect makes from the same schemas.

use std::{fmt::Debug, path::Path};

use framewire::{Decode, Encode, FromFrame, Layout, Request, ToFrame};
use framewire_build::Builder;
use framewire_fixtures::*;
use prost::Message as _;
use prost_reflect::DynamicMessage;

/// The encoding of a message that is given in protobuf's text format.
fn oracle(schema: &str, message: &str, text: &str) -> Vec<u8> {
    let schema = Builder::new().input(Path::new("fixtures/schemas").join(schema)).load().unwrap();
    let descriptor = schema.message(message).unwrap().descriptor.clone();
    DynamicMessage::parse_text_format(descriptor, text).unwrap().encode_to_vec()
}

fn encode(message: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode_into(&mut bytes).unwrap();
    bytes
}

#[track_caller]
fn assert_wire<'a, T: Decode<'a> + Encode + PartialEq + Debug>(value: T, bytes: &'a [u8]) {
    assert_eq!(T::from_body(bytes).unwrap(), value);
    assert_eq!(encode(&value), bytes);
}

/// Checks that each of the types decodes the bytes and gives them back.
macro_rules! assert_recodes {
    ($bytes:expr, $($type:ty),+) => {$(
        assert_eq!(encode(&<$type>::from_body(&$bytes).unwrap()), $bytes, stringify!($type));
    )+};
}

/// Checks the id under which a message is sent, and that the enum of all messages finds it by that id.
macro_rules! assert_routes {
    ($any:ident::$variant:ident, $id:expr) => {{
        let (message, mut bytes) = ($any::$variant(Default::default()), Vec::new());
        assert_eq!(routed(&message, &mut bytes), $id);
    }};
}

fn routed<'a, T: ToFrame + FromFrame<'a> + PartialEq + Debug>(message: &T, bytes: &'a mut Vec<u8>) -> u32 {
    Layout::QFRAMEWORK.encode(message, bytes).unwrap();
    let (frame, _) = Layout::QFRAMEWORK.split(bytes).unwrap().unwrap();
    assert_eq!(frame.decode::<T>().unwrap(), *message);
    frame.header.id
}

#[test]
fn every_scalar_has_its_type_and_encoding() {
    let text = r#"f64: 1.5 f32: -2.5 i32: -3 i64: -4 u32: 5 u64: 6 s32: -7 s64: -8 x32: 9 x64: 10 sx32: -11 sx64: -12
        flag: true text: "é" data: "\377""#;
    let bytes = oracle("shapes.proto", "Scalars", text);
    #[rustfmt::skip]
    let value = shapes::Scalars {
        f64: 1.5, f32: -2.5, i32: -3, i64: -4, u32: 5, u64: 6, s32: -7, s64: -8, x32: 9, x64: 10, sx32: -11, sx64: -12,
        flag: true, text: "é", data: b"\xff",
    };
    assert_wire(value, &bytes);
    assert_recodes!(bytes, shapes_owned::Scalars, shapes_heapless::Scalars);
}

#[test]
fn lists_are_written_as_the_schema_declares() {
    let text = r#"ints: [1, -1] floats: [0.5] colors: [RED, UNDER] deltas: [-1, 1] stamps: [7, 8] texts: ["a", ""] blobs: "b""#;
    let bytes = oracle("shapes.proto", "Lists", text);
    assert_recodes!(bytes, shapes::Lists, shapes_owned::Lists, shapes_heapless::Lists);
    let bytes = oracle("legacy.proto", "Lists", "ints: [1, 2] floats: [0.5, 1] modes: [SLOW, FAST]");
    assert_recodes!(bytes, legacy::Lists, legacy_owned::Lists, legacy_heapless::Lists);

    // The oracle shares the generator's descriptors, so the two `packed` options are also held to literal bytes.
    assert_wire(shapes::Lists { deltas: (&[-1, 1]).into(), ..Default::default() }, b"\x20\x01\x20\x02");
    assert_wire(legacy::Lists { floats: (&[0.5]).into(), ..Default::default() }, b"\x12\x04\0\0\0\x3f");
}

#[test]
fn packed_and_unpacked_lists_decode_alike_in_proto2_and_proto3() {
    let packed = &b"\x0a\x03\x01\xac\x02\x12\x08\0\0\0\x3f\0\0\x80\x3f\x1a\x02\x03\x09"[..];
    let unpacked = &b"\x08\x01\x08\xac\x02\x15\0\0\0\x3f\x15\0\0\x80\x3f\x18\x03\x18\x09"[..];
    macro_rules! check {
        ($($module:ident.$field:ident: $enum:ident),+) => {$(
            for bytes in [packed, unpacked] {
                let lists = $module::Lists::from_body(bytes).unwrap();
                let enums = [$module::$enum(3), $module::$enum(9)];
                let expected = format!("{:?}", ([1, 300], [0.5, 1.0], enums));
                assert_eq!(format!("{:?}", (lists.ints, lists.floats, lists.$field)), expected);
            }
        )+};
    }
    check!(shapes.colors: Color, shapes_owned.colors: Color, shapes_heapless.colors: Color);
    check!(legacy.modes: Mode, legacy_owned.modes: Mode, legacy_heapless.modes: Mode);
}

#[test]
fn nested_names_resolve_by_scope() {
    use shapes::{bag, shop};
    let sold = bag::Item { name: "axe", grade: bag::item::Grade::RARE };
    let value = shapes::Shop { offer: Some(shop::Item { price: 3 }), sold: Some(sold) };
    assert_wire(value, &oracle("shapes.proto", "Shop", r#"offer { price: 3 } sold { name: "axe" grade: RARE }"#));
    let bytes = oracle("shapes.proto", "Bag", r#"items { name: "axe" grade: RARE } items {} label: "x""#);
    assert_wire(shapes::Bag { items: (&[sold, bag::Item::default()]).into(), best: None, label: "x" }, &bytes);
    assert_recodes!(bytes, shapes_owned::Bag, shapes_heapless::Bag, shapes_mixed::Bag);
}

#[test]
fn the_narrowest_storage_setting_holds() {
    let item = shapes_mixed::bag::Item { name: String::from("axe"), ..Default::default() };
    let label = framewire::heapless::String::<16>::try_from("x").unwrap();
    let bag = shapes_mixed::Bag { items: vec![item], best: None, label };
    assert_wire(bag, &oracle("shapes.proto", "Bag", r#"items { name: "axe" } label: "x""#));
    assert!(shapes_mixed::Bag::from_body(&oracle("shapes.proto", "Bag", r#"label: "seventeen letters""#)).is_err());
    assert!(shapes_heapless::Lists::from_body(&oracle("shapes.proto", "Lists", "ints: [1, 2, 3, 4, 5]")).is_err());
}

#[test]
fn enums_keep_aliases_and_unknown_values() {
    use shapes::Color;
    assert_eq!([Color::RED, Color::CRIMSON, Color::UNDER, Color::default()], [16, 16, -1, 0].map(Color));
    assert_wire(
        shapes::Choice { pick: Some(shapes::choice::Pick::Color(Color(99))), ..Default::default() },
        b"\x28\x63",
    );
    assert_eq!(large::Code::V1399, large::Code(1399));
}

#[test]
fn oneofs_and_optional_fields_keep_their_presence() {
    use shapes::choice::Pick;
    assert_wire(shapes::Empty {}, b"");
    for (pick, text) in [
        (Pick::Name(""), r#"name: """#),
        (Pick::Delta(-1), "delta: -1"),
        (Pick::Nothing(shapes::Empty {}), "nothing {}"),
    ] {
        let bytes = oracle("shapes.proto", "Choice", &format!("{text} level: 0"));
        assert_wire(shapes::Choice { pick: Some(pick), level: Some(0), note: None }, &bytes);
        assert_recodes!(bytes, shapes_owned::Choice, shapes_heapless::Choice);
    }
    assert_wire(large::Envelope { content: Some(large::envelope::Content::M67("z")) }, b"\x9a\x04\x01z");
}

#[test]
fn maps_have_their_key_and_value_encodings() {
    let text = r#"scores { key: "a" value: -1 } stamps { key: -2 value: 3 } items { key: 4 value { name: "axe" } }
        colors { key: true value: RED }"#;
    let bytes = oracle("shapes.proto", "Maps", text);
    assert_eq!(shapes::Maps::from_body(&bytes).unwrap().stamps.get(&-2), Ok(Some(3)));
    assert_recodes!(bytes, shapes::Maps, shapes_owned::Maps, shapes_heapless::Maps);
}

#[test]
fn recursive_messages_work_in_each_storage() {
    let text = r#"value: 1 left { left { value: 2 } } children { children { value: 3 } } named { key: "n" value { leaf: true } }
        branch { tree { value: 4 } }"#;
    let bytes = oracle("shapes.proto", "Tree", text);
    let left = shapes::Tree::from_body(&bytes).unwrap().left.unwrap().get().unwrap();
    assert_eq!(left.left.unwrap().get().unwrap().value, 2);
    assert_recodes!(bytes, shapes::Tree, shapes_owned::Tree, shapes_heapless::Tree, shapes_mixed::Tree);
}

#[test]
fn proto2_defaults_apply_and_required_fields_are_always_written() {
    let bytes =
        oracle("legacy.proto", "Settings", r#"Version: 0 Host: "local\"host\n" Salt: "\377\000" Start: FAST Limit {}"#);
    macro_rules! check {
        ($($module:ident),+) => {$(
            let it = $module::Settings::default();
            assert_eq!((it.port(), it.motd(), it.key(), it.gain()), (80, "你好", &b"k\x01"[..], f32::NEG_INFINITY));
            assert_eq!((it.r#type(), it.least(), it.port), ($module::Mode::SLOW, i64::MIN, None));
            assert_eq!($module::Settings { port: Some(0), ..Default::default() }.port(), 0);
            assert_eq!($module::Settings::from_body(b"\x1a\x01s").unwrap().salt[..], *b"s");
            assert_wire(it, &bytes);
        )+};
    }
    check!(legacy, legacy_owned, legacy_heapless);
}

#[test]
fn the_largest_field_number_works() {
    assert_wire(calls::Ask { rpc_id: 0, last: Some(1) }, &oracle("ids/calls.proto", "Ask", "RpcId: 0 last: 1"));
}

#[test]
fn groups_and_extensions_are_skipped() {
    let bytes = oracle("legacy.proto", "Open", r#"before: 1 Extra { inside: 2 } after: 3 [added]: "x""#);
    assert_eq!(legacy::Open::from_body(&bytes), Ok(legacy::Open { before: Some(1), after: Some(3) }));
}

#[test]
fn rusts_own_names_work_on_both_editions() {
    let text = r#"type: 1 gen: "g" self: true match { Type: 2 Self: "s" } crate { message: "m" } super: 3 async: 4 _1st: 5
        w: 6 input: 7 HTTPStatus: 8"#;
    let bytes = oracle("names.proto", "Result", text);
    macro_rules! check {
        ($($fixtures:ident),+) => {$({
            use $fixtures::names;
            let option = names::Option { r#type: Some(2), r#enum: Some(names::option::Enum::Self_("s")) };
            let errors = [names::Error { message: "m" }];
            #[rustfmt::skip]
            let value = names::Result {
                r#type: 1, r#gen: "g", self_: true, r#match: Some(option), crate_: (&errors).into(), super_: 3, r#async: 4,
                _1st: 5, w: 6, input: 7, http_status: 8,
            };
            assert_wire(value, &bytes);
            assert_recodes!(bytes, $fixtures::names_owned::Result);
            assert_eq!(routed(&names::AnyMessage::Result(value), &mut Vec::new()), 1);
        })+};
    }
    check!(framewire_fixtures, framewire_fixtures_2021);
}

#[test]
fn files_with_a_bom_crlf_or_gbk_comments_give_working_types() {
    assert_wire(windows::Saved { account: "a" }, b"\x0a\x01a");
    assert_wire(windows::Gbk { account: "a" }, b"\x0a\x01a");
}

#[test]
fn imports_packages_and_well_known_types_become_modules() {
    use imports::{common::Point, google::protobuf, world::Spawn};
    let value = Spawn {
        at: Some(Point { x: -1, y: 2 }),
        facing: Some(Point::default()),
        when: Some(protobuf::Timestamp { seconds: 9, nanos: 0 }),
        extra: Some(protobuf::Value { kind: Some(protobuf::value::Kind::BoolValue(true)) }),
    };
    assert_wire(
        value,
        &oracle("imports", "Spawn", "at { x: -1 y: 2 } facing {} when { seconds: 9 } extra { bool_value: true }"),
    );
}

#[test]
fn order_gives_ids_from_each_files_base() {
    use by_order::AnyMessage;
    assert_routes!(AnyMessage::C2gEnter, 101);
    assert_routes!(AnyMessage::Position, 102);
    assert_routes!(AnyMessage::G2cEnter, 103);
    assert_routes!(AnyMessage::R2cHello, 10002);
}

#[test]
fn an_enum_gives_ids() {
    use by_enum::AnyMessage;
    assert_routes!(AnyMessage::CLoginReq, 300_001);
    assert_routes!(AnyMessage::CLoginAck, 300_002);
    assert_routes!(AnyMessage::CLogout, 300_003);
}

#[test]
fn an_option_gives_ids() {
    use by_option::AnyMessage;
    assert_routes!(AnyMessage::Hello, 1);
    assert_routes!(AnyMessage::Zero, 0);
}

#[test]
fn comments_give_ids() {
    use by_comment::AnyMessage;
    assert_routes!(AnyMessage::LoginReq, 0x0103);
    assert_routes!(AnyMessage::LoginRes, 260);
}

#[test]
fn a_file_gives_ids() {
    use by_file::Packet;
    assert_routes!(Packet::Buy, 1);
    assert_routes!(Packet::Receipt, 2);
    assert_routes!(Packet::CartAdd, (-3_i32).cast_unsigned());
}

/// Requests have their reply types, or this does not compile.
const _: () = {
    const fn answers<Q: Request<Reply = R>, R>() {}
    answers::<by_order::C2gEnter, by_order::G2cEnter>();
    answers::<by_order::C2rHello, by_order::R2cHello>();
    answers::<calls::Ask, calls::Answer>();
    answers::<calls::Ping, calls::Pong>();
    assert!(<calls::Pong as framewire::Message>::CALL.error == 1);
    answers::<by_file::Buy, by_file::Receipt>();
};
