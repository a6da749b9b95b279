//! The fuzz targets' properties on seeded inputs, so that every test run covers them.

use fastrand::Rng;
use framewire::tagged::{Char, Value};
use framewire::{Encode, MAX_DEPTH};
use framewire_tests::checks;
use framewire_tests::schema::oracle;
use prost::Message;
use prost::encoding::encode_varint;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `case` with each of `count` seeds, and names the one that fails.
fn seeded(count: u64, mut case: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        assert!(catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed)))).is_ok(), "seed {seed} fails");
    }
}

fn noise(rng: &mut Rng, most: usize) -> Vec<u8> {
    (0..rng.usize(..=most)).map(|_| rng.u8(..)).collect()
}

/// A number of any size and sign.
fn number(rng: &mut Rng) -> u64 {
    let size = rng.u64(..).unbounded_shr(rng.u32(..70));
    if rng.u8(..4) == 0 { !size } else { size }
}

/// Mostly short and ASCII, like real strings, and at times across the 128 bytes where a length widens.
fn text(rng: &mut Rng) -> String {
    let (len, foreign) = (if rng.u8(..8) == 0 { rng.usize(..150) } else { rng.usize(..36) }, rng.u8(..4) == 0);
    (0..len).map(|_| if foreign && rng.u8(..8) == 0 { rng.char(..) } else { rng.alphanumeric() }).collect()
}

/// `bytes` with a byte changed, dropped or added, or cut short.
fn damaged(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    let at = rng.usize(..=bytes.len());
    match rng.u8(..4) {
        0 if at < bytes.len() => bytes[at] ^= 1 << rng.u8(..8),
        1 if at < bytes.len() => _ = bytes.remove(at),
        2 => bytes.truncate(at),
        _ => bytes.insert(at, rng.u8(..)),
    }
    bytes
}

#[test]
fn any_layout_round_trips_in_any_chunks() {
    seeded(20_000, |rng| checks::deframe(&noise(rng, 200)));
}

#[test]
fn each_call_ends_exactly_once() {
    let mut calls = 0;
    seeded(3000, |rng| calls += checks::session(&noise(rng, 600)));
    assert!(calls > 20_000, "only {calls} calls were made");
}

#[test]
fn plain_bodies_round_trip_in_each_storage() {
    fn body(rng: &mut Rng, depth: u8, out: &mut Vec<u8>) {
        let (text, bytes) = (text(rng), noise(rng, 220));
        let text = if text.len() < 256 { text.as_bytes() } else { b"" };
        out.extend([&[text.len() as u8], text].concat());
        encode_varint(bytes.len() as u64, out);
        out.extend(bytes);
        let [fixed, numbers, children] = [6, 5, depth].map(|most| rng.u8(..=most));
        out.push(fixed);
        (0..fixed).for_each(|_| out.extend([rng.u8(..), rng.u8(..), rng.u8(..), rng.u8(..), rng.u8(..2)]));
        out.extend([numbers, 0]);
        out.extend((0..4 * numbers).map(|_| rng.u8(..)));
        out.push(children);
        (0..children).for_each(|_| body(rng, depth - 1, out));
    }
    seeded(1500, |rng| {
        let mut bytes = Vec::new();
        body(rng, 3, &mut bytes);
        assert!(checks::plain(&bytes));
        checks::plain(&damaged(rng, bytes));
    });
}

#[test]
fn tagged_bodies_round_trip_typed_and_dynamic() {
    seeded(3000, |rng| {
        let (role, text, n) = (text(rng), text(rng), number(rng));
        let point = oracle::Point { x: n as i32, label: text.clone() }.encode_to_vec();
        let mut values = [
            role.as_str().into(),
            (n as u8).into(),
            Char(n as u16).into(),
            text.as_str().into(),
            n.cast_signed().into(),
            Value::Message(&point),
            rng.bool().into(),
            (n as i8).into(),
            (n as i16).into(),
            (n as u16).into(),
            (n as i32).into(),
            (n as u32).into(),
            n.into(),
            rng.f32().into(),
            rng.f64().into(),
        ];
        if rng.bool() {
            rng.shuffle(&mut values);
        }
        let mut bytes = Vec::new();
        values[..].encode_into(&mut bytes).unwrap();
        assert_eq!(framewire::tagged::values(&bytes).collect::<Result<Vec<_>, _>>().unwrap(), values);
        checks::tagged(&bytes);
        checks::tagged(&damaged(rng, bytes));
    });
}

/// What a field of the schema holds.
#[derive(Clone, Copy)]
enum Kind {
    Varint,
    Fixed32,
    Fixed64,
    Text,
    Packed(&'static Kind),
    Message(fn() -> &'static [(u32, Kind)]),
    Group,
}

use Kind::{Fixed32, Fixed64, Group, Packed, Text, Varint};

const POINT: Kind = Kind::Message(|| &[(1, Varint), (2, Text)]);
#[rustfmt::skip]
const LISTS: Kind = Kind::Message(|| &[
    (1, Varint), (2, Varint), (3, Varint), (4, Varint), (5, Varint), (6, Fixed32), (7, Fixed64), (8, Text), (9, POINT),
    (1, Packed(&Varint)), (2, Packed(&Varint)), (3, Packed(&Varint)), (4, Packed(&Varint)), (5, Packed(&Varint)),
    (6, Packed(&Fixed32)), (7, Packed(&Fixed64)),
]);
#[rustfmt::skip]
const FLAT: Kind = Kind::Message(|| &[
    (1, Varint), (2, Varint), (3, Varint), (4, Varint), (5, Varint), (6, Varint), (7, Varint), (8, Varint),
    (9, Fixed32), (10, Fixed32), (11, Fixed32), (12, Fixed64), (13, Fixed64), (14, Text), (15, Text), (16, LISTS),
    (17, Varint), (18, Varint), (19, Text), (20, POINT), (2048, Varint), (536_870_911, Text),
]);
const MAPS: Kind = Kind::Message(|| {
    &[
        (1, Kind::Message(|| &[(1, Text), (2, Varint)])),
        (2, Kind::Message(|| &[(1, Varint), (2, POINT)])),
        (3, Kind::Message(|| &[(1, Fixed64), (2, Fixed64)])),
    ]
});

fn tree_fields() -> &'static [(u32, Kind)] {
    &[(1, Text), (2, Kind::Message(tree_fields)), (3, Kind::Message(tree_fields)), (4, LISTS), (16, Text)]
}

/// A varint, at times with needless bytes.
fn varint(rng: &mut Rng, value: u64, out: &mut Vec<u8>) {
    encode_varint(value, out);
    if value < 1 << 28 && rng.u8(..16) == 0 {
        *out.last_mut().unwrap() |= 0x80;
        out.push(0);
    }
}

/// A value without its key or length, in any form that a sender may choose: fields come in any order, more than
/// once, and among unknown ones.
fn value(rng: &mut Rng, kind: Kind, depth: u8) -> Vec<u8> {
    let (mut out, n) = (Vec::new(), number(rng));
    match kind {
        Varint => varint(rng, n, &mut out),
        Fixed32 => out.extend((n as u32).reverse_bits().to_le_bytes()),
        Fixed64 => out.extend(n.reverse_bits().to_le_bytes()),
        Text => out.extend(text(rng).bytes()),
        Packed(&item) => {
            let count = if rng.u8(..8) == 0 { rng.u8(..) } else { rng.u8(..6) };
            (0..count).for_each(|_| out.extend(value(rng, item, depth)));
        }
        _ if depth == 0 => {}
        Group => out = value(rng, POINT, depth),
        Kind::Message(fields) => {
            let mut fields: Vec<_> =
                (0..rng.usize(..=fields().len() + 1)).map(|_| *rng.choice(fields()).unwrap()).collect();
            if rng.u8(..4) == 0 {
                let unknown = (rng.u32(21..2000), rng.choice([Varint, Fixed32, Fixed64, Text, Group]).unwrap());
                fields.insert(rng.usize(..=fields.len()), unknown);
            }
            if rng.bool() {
                fields.sort_by_key(|field| field.0);
            }
            fields.into_iter().for_each(|(number, kind)| field(rng, number, kind, depth - 1, &mut out));
        }
    }
    out
}

fn field(rng: &mut Rng, number: u32, kind: Kind, depth: u8, out: &mut Vec<u8>) {
    let (key, value) = (u64::from(number) << 3, value(rng, kind, depth));
    let wire_type = match kind {
        Varint => 0,
        Fixed64 => 1,
        Group => 3,
        Fixed32 => 5,
        _ => 2,
    };
    varint(rng, key | wire_type, out);
    if wire_type == 2 {
        varint(rng, value.len() as u64, out);
    }
    out.extend(value);
    if wire_type == 3 {
        varint(rng, key | 4, out);
    }
}

#[test]
fn protobuf_agrees_with_prost_on_legal_and_damaged_input() {
    for (index, kind) in [FLAT, LISTS, MAPS, Kind::Message(tree_fields)].into_iter().enumerate() {
        seeded(600, |rng| {
            let bytes = value(rng, kind, 4);
            assert!(checks::proto(&bytes)[index], "the input is legal");
            checks::proto(&damaged(rng, bytes));
        });
    }
}

/// Lengths are widened in place, so nested ones must cross each width at every distance from one another.
#[test]
fn protobuf_agrees_with_prost_on_large_and_deep_nesting() {
    let nest = |rng: &mut Rng, len: usize, depth: u8| {
        let mut tree = oracle::Tree::default();
        match rng.u8(..3) {
            0 => tree.before = vec![7; len],
            1 if len < 20_000 => tree.lists = Some(oracle::Lists { uint64: vec![300; len / 2], ..<_>::default() }),
            _ => tree.after = "x".repeat(len),
        }
        for _ in 0..depth {
            let (before, after) = (noise(rng, 2), "y".repeat(rng.usize(..3)));
            let (child, children) = if rng.bool() { (Some(tree.into()), vec![]) } else { (None, vec![tree]) };
            tree = oracle::Tree { before, child, children, lists: None, after };
        }
        assert!(checks::proto(&tree.encode_to_vec())[3]);
    };
    for (count, edge, deepest) in [(300, 1 << 7, 12), (100, 1 << 14, 12), (20, 1 << 14, MAX_DEPTH - 1), (2, 1 << 21, 6)]
    {
        seeded(count, |rng| {
            let (len, depth) = (edge + 4 - rng.usize(..40), rng.u8(deepest / 2..=deepest));
            nest(rng, len, depth);
        });
    }
}

#[test]
fn the_fuzzers_seed_corpus_passes() {
    type Check = fn(&[u8]);
    let targets: [(&str, Check); 5] = [
        ("deframe", checks::deframe),
        ("plain", |bytes| _ = checks::plain(bytes)),
        ("tagged", checks::tagged),
        ("proto", |bytes| _ = checks::proto(bytes)),
        ("session", |bytes| _ = checks::session(bytes)),
    ];
    for (name, check) in targets {
        for file in std::fs::read_dir(format!("{}/../fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            check(&std::fs::read(file.unwrap().path()).unwrap());
        }
    }
}
