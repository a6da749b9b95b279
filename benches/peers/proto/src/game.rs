//! The four game messages in borrowed storage, against every protobuf crate that is near the best on some row.

#[macro_use]
mod peers;

use framewire_benches::data::{Set, UNIFORM, VARIED, leak};
use framewire_benches::{Sample, convert, decode, encode, proto as ours, sum};
use harness::{Bench, OURS};
use std::borrow::Cow;
use std::convert::identity;

/// femtopb is near the best only on messages without lists.
mod femtopb_types {
    use femtopb::{Message, UnknownFields};

    #[derive(Clone, Message)]
    #[rustfmt::skip]
    pub struct Login<'a> {
        #[femtopb(string, tag = 1)] pub user: &'a str,
        #[femtopb(string, tag = 2)] pub token: &'a str,
        #[femtopb(int32, tag = 90)] pub version: i32,
        #[femtopb(unknown_fields)] pub unknown: UnknownFields<'a>,
    }

    #[derive(Clone, Message)]
    #[rustfmt::skip]
    pub struct Move<'a> {
        #[femtopb(uint32, tag = 1)] pub entity: u32,
        #[femtopb(uint32, tag = 2)] pub seq: u32,
        #[femtopb(float, tag = 3)] pub x: f32,
        #[femtopb(float, tag = 4)] pub y: f32,
        #[femtopb(float, tag = 5)] pub z: f32,
        #[femtopb(float, tag = 6)] pub vx: f32,
        #[femtopb(float, tag = 7)] pub vy: f32,
        #[femtopb(float, tag = 8)] pub vz: f32,
        #[femtopb(uint64, tag = 9)] pub time: u64,
        #[femtopb(unknown_fields)] pub unknown: UnknownFields<'a>,
    }
}

macro_rules! femtopb {
    ($rows:ident, $T:ident, $source:expr) => {{
        use {femtopb::Message, femtopb_types::$T};
        $rows.encode("femtopb", leak($source.iter().map(|m| convert!($T, m, identity))), |m, mut buffer| {
            let room = buffer.len();
            m.encode_raw(&mut buffer);
            room - buffer.len()
        });
        $rows.decode("femtopb", |body| sum!($T, $T::decode(body).unwrap()));
    }};
}

macro_rules! quick_protobuf {
    ($rows:ident, $T:ident, $source:expr) => {{
        use peers::quick_types::*;
        use quick_protobuf::{BytesReader, BytesWriter, MessageRead, MessageWrite, Writer};
        let messages = leak($source.iter().map(|m| convert!($T, m, Cow::from)));
        let mut length = $rows.lengths();
        $rows.encode("quick-protobuf", messages, move |m, buffer| {
            m.write_message(&mut Writer::new(BytesWriter::new(buffer))).unwrap();
            length()
        });
        $rows.decode("quick-protobuf", |body| {
            sum!($T, $T::from_reader(&mut BytesReader::from_bytes(body), body).unwrap())
        });
    }};
}

/// Decodes into one message again and again, which keeps some of its allocations.
macro_rules! reused {
    ($rows:ident, $name:literal, $Type:ty, $T:ident, $Message:path, $merge:ident) => {{
        use $Message;
        let mut message = <$Type>::default();
        $rows.decode($name, move |body| {
            message.clear();
            message.$merge(body).unwrap();
            sum!($T, message)
        });
    }};
}

macro_rules! contest {
    ($bench:ident, $group:ident, $T:ident, $View:ident, $source:expr) => {{
        use {buffa::MessageView, peers::buffa_types::game::__buffa::view::$View};
        let mut rows = $bench.rows($group, stringify!($T), $source.iter().map(|m| sum!($T, m)));
        prost!(rows, $T, $source);
        rows.encode(OURS, leak($source.iter().map(ours::$T::of)), encode);
        rows.decode(OURS, decode::<ours::$T>);
        reused!(rows, "prost reused", peers::prost_types::$T, $T, prost::Message, merge);
        buffa!(rows, $T, $source);
        reused!(rows, "buffa reused", peers::buffa_types::game::$T, $T, buffa::Message, merge_from_slice);
        rows.decode("buffa view", |body| sum!($T, $View::decode_view(body).unwrap()));
        micropb!(rows, $T, $source);
        quick_protobuf!(rows, $T, $source);
        rows
    }};
}

fn main() {
    let mut bench = Bench::default();
    add(&mut bench, "proto", &VARIED);
    add(&mut bench, "uniform/proto", &UNIFORM);
    bench.run(25);
}

fn add(bench: &mut Bench, group: &str, set: &'static Set) {
    let mut rows = contest!(bench, group, Login, LoginView, set.logins);
    femtopb!(rows, Login, set.logins);

    let mut rows = contest!(bench, group, Move, MoveView, set.moves);
    femtopb!(rows, Move, set.moves);

    let mut rows = contest!(bench, group, Inventory, InventoryView, set.inventories);
    rows.decode("buffa lazy view", |body| {
        use {buffa::LazyMessageView, peers::buffa_types::game::__buffa::lazy_view::InventoryLazyView};
        InventoryLazyView::decode_lazy(body).unwrap().items.iter().map(|item| sum!(Item, item.unwrap())).sum()
    });

    contest!(bench, group, Snapshot, SnapshotView, set.snapshots);
}
