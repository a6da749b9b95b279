//! Messages of unusual shapes and sizes against prost, in borrowed and in owned storage.

use framewire::Decode;
use framewire_benches::data::{Source, leak, text_sum};
use framewire_benches::proto::{self as ours, owned_shapes as owned, shapes as borrowed};
use framewire_benches::{Sample, convert, decode, encode, sum};
use harness::codec::Rows;
use harness::{Bench, OURS};
use prost::Message;
use prost::encoding::{message, string, uint32};
use std::hint::black_box;

#[allow(dead_code)]
mod theirs {
    include!(concat!(env!("OUT_DIR"), "/prost/game.rs"));
    include!(concat!(env!("OUT_DIR"), "/prost/shapes.rs"));
}

const MIB: u32 = 1 << 20;

fn main() {
    let mut bench = Bench::default();
    for depth in [4, 16, 64] {
        nested(&mut bench, &format!("nested-{depth}"), depth, 16_384 / depth, 16);
    }
    for depth in [4, 64] {
        nested(&mut bench, &format!("nested-{depth}-1MiB"), depth, 4, MIB);
    }
    oneof(&mut bench);
    map(&mut bench);
    large(&mut bench);
    bench.run(15);
}

/// Enters prost under `shape` and `shape-owned`, and our owned type `O` under the latter. Returns the former's rows.
fn enter<'a, P: Message + Default, O: framewire::Encode + Decode<'static> + 'static>(
    bench: &'a mut Bench,
    name: &str,
    messages: &'static [P],
    prost_sum: impl Fn(&P) -> u64 + Copy + 'static,
    owned_sum: impl Fn(&O) -> u64 + 'static,
) -> Rows<'a> {
    let with_prost = |rows: &mut Rows| {
        rows.encode_to_vec("prost", messages, |m, buffer| m.encode_raw(buffer));
        rows.decode("prost", move |body| prost_sum(&P::decode(body).unwrap()));
    };
    let mut rows = bench.rows("shape-owned", name, messages.iter().map(prost_sum));
    with_prost(&mut rows);
    rows.encode(OURS, leak(rows.bodies().iter().map(|body| O::from_body(body).unwrap())), encode);
    rows.decode(OURS, move |body| owned_sum(&O::from_body(body).unwrap()));

    let mut rows = bench.rows("shape", name, messages.iter().map(prost_sum));
    with_prost(&mut rows);
    rows
}

/// A chain of `depth` messages, the last of which holds `leaf` bytes of text.
fn nested(bench: &mut Bench, name: &str, depth: usize, count: usize, leaf: u32) {
    macro_rules! chain_sum {
        ($Node:ty) => {
            |top: &$Node| {
                let chain = std::iter::successors(Some(top), |node| node.child.as_deref());
                chain.map(|node| u64::from(node.value) + text_sum(&node.leaf)).sum()
            }
        };
    }
    fn view(node: &'static theirs::Node) -> borrowed::Node<'static> {
        let child = node.child.as_deref().map(|child| (&*Box::leak(Box::new(view(child)))).into());
        borrowed::Node { value: node.value, child, leaf: &node.leaf }
    }

    let messages = leak(Source::varied().many(count, |s| {
        let last = theirs::Node { value: s.id(21), child: None, leaf: s.text(leaf..=leaf, 0) };
        (1..depth).fold(last, |child, _| theirs::Node { value: s.id(21), child: Some(child.into()), leaf: "".into() })
    }));
    let mut rows = enter(bench, name, messages, chain_sum!(theirs::Node), chain_sum!(owned::Node));
    rows.encode(OURS, leak(messages.iter().map(view)), encode);
    rows.decode(OURS, |body| {
        let top = borrowed::Node::from_body(body).unwrap();
        let chain = std::iter::successors(Some(top), |node| node.child.map(|child| child.get().unwrap()));
        chain.map(|node| u64::from(node.value) + text_sum(node.leaf)).sum()
    });
}

/// Any one of 60 members. The checksum only counts them: the values are checked by encoding what was decoded.
fn oneof(bench: &mut Bench) {
    let messages = leak(Source::varied().many(65_536, |s| {
        let (number, mut body) = (s.number(1..=60), Vec::new());
        match number % 3 {
            1 => uint32::encode(number, &s.id(21), &mut body),
            2 => string::encode(number, &s.text(4..=24, 5), &mut body),
            _ => message::encode(number, &theirs::Point { x: s.id(12), y: s.id(12) }, &mut body),
        }
        theirs::Choice::decode(&body[..]).unwrap()
    }));
    let prost_sum = |m: &theirs::Choice| black_box(m).kind.is_some().into();
    let mut rows =
        enter(bench, "oneof-60", messages, prost_sum, |m: &owned::Choice| black_box(m).kind.is_some().into());
    rows.encode(OURS, leak(rows.bodies().iter().map(|body| borrowed::Choice::from_body(body).unwrap())), encode);
    rows.decode(OURS, |body| black_box(&borrowed::Choice::from_body(body).unwrap()).kind.is_some().into());
}

/// A hundred names and their scores.
fn map(bench: &mut Bench) {
    fn total<'a>(entries: impl IntoIterator<Item = (&'a String, &'a u32)>) -> u64 {
        entries.into_iter().map(|(name, &score)| text_sum(name) + u64::from(score)).sum()
    }
    let scores = |s: &mut Source| s.many(100, |s| (s.text(4..=24, 5), s.id(21))).into_iter().collect();
    let messages = leak(Source::varied().many(256, |s| theirs::Scores { by_name: scores(s) }));
    let mut rows = enter(bench, "map-100", messages, |m| total(&m.by_name), |m: &owned::Scores| total(&m.by_name));
    let entries = |m: &'static theirs::Scores| leak(m.by_name.iter().map(|(name, &score)| (name.as_str(), score)));
    rows.encode(OURS, leak(messages.iter().map(|m| borrowed::Scores { by_name: entries(m).into() })), encode);
    rows.decode(OURS, |body| {
        let (scores, mut sum) = (borrowed::Scores::from_body(body).unwrap(), 0);
        scores.by_name.each(|(name, score)| sum += text_sum(name) + u64::from(score)).unwrap();
        sum
    });
}

/// An inventory of about 1 MiB.
fn large(bench: &mut Bench) {
    use theirs::{Inventory, Item};
    let source = leak(Source::varied().many(2, |s| s.inventory(45_000)));
    let messages = leak(source.iter().map(|m| convert!(Inventory, m, String::from)));
    let owned_sum = |m: &ours::owned::Inventory| sum!(Inventory, m);
    let mut rows = enter(bench, "list-1MiB", messages, |m| sum!(Inventory, m), owned_sum);
    rows.encode(OURS, leak(source.iter().map(ours::Inventory::of)), encode);
    rows.decode(OURS, decode::<ours::Inventory>);
}
