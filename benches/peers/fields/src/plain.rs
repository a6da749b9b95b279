//! Big-endian fields with u16 prefixes. speedy and wincode write the same bytes; bincode and postcard have their own.

use framewire_benches::data::{self, Set, Source, leak};
use framewire_benches::{Sample, convert, decode, encode, plain as ours, sum};
use harness::{Bench, OURS};
use speedy::{BigEndian, Readable, Writable};
use std::convert::identity;
use wincode::config::Configuration;
use wincode::len::UseIntLen;

macro_rules! derive_peers {
    ($($message:item)*) => {$(
        #[derive(Default, serde::Serialize, serde::Deserialize, bincode::Encode, bincode::BorrowDecode)]
        #[derive(Readable, Writable, wincode::SchemaRead, wincode::SchemaWrite)]
        $message
    )*};
}

derive_peers! {
    struct Login<'a> {
        #[speedy(length_type = u16)]
        user: &'a str,
        #[speedy(length_type = u16)]
        token: &'a str,
        version: i32,
    }

    struct Move { entity: u32, seq: u32, x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, time: u64 }

    struct Item<'a> {
        id: u32,
        #[speedy(length_type = u16)]
        name: &'a str,
        count: u32,
    }

    struct Inventory<'a> {
        #[serde(borrow)]
        #[speedy(length_type = u16)]
        items: Vec<Item<'a>>,
    }
}

macro_rules! contest {
    ($bench:ident, $group:expr, $name:expr, $T:ident, $source:expr) => {{
        let mut rows = $bench.rows($group, $name, $source.iter().map(|m| sum!($T, m)));
        rows.encode(OURS, leak($source.iter().map(ours::$T::of)), encode);
        rows.decode(OURS, decode::<ours::$T>);

        let messages = leak($source.iter().map(|m| convert!($T, m, identity)));

        let config = || Configuration::default().with_big_endian().with_length_encoding::<UseIntLen<u16>>();
        rows.encode("wincode", messages, move |m, mut buffer| {
            let room = buffer.len();
            wincode::config::serialize_into(&mut buffer, m, config()).unwrap();
            room - buffer.len()
        });
        rows.decode("wincode", move |body| sum!($T, wincode::config::deserialize::<$T, _>(body, config()).unwrap()));

        let mut length = rows.lengths();
        rows.encode("speedy", messages, move |m, buffer| {
            m.write_to_buffer_with_ctx(BigEndian {}, buffer).unwrap();
            length()
        });
        rows.decode("speedy", |body| sum!($T, $T::read_from_buffer_with_ctx(BigEndian {}, body).unwrap()));

        rows.new_format();
        let config = bincode::config::standard().with_big_endian().with_fixed_int_encoding();
        rows.encode("bincode", messages, move |m, buffer| bincode::encode_into_slice(m, buffer, config).unwrap());
        rows.decode("bincode", move |body| {
            sum!($T, bincode::borrow_decode_from_slice::<$T, _>(body, config).unwrap().0)
        });

        rows.new_format();
        rows.encode("postcard", messages, |m, buffer| postcard::to_slice(m, buffer).unwrap().len());
        rows.decode("postcard", |body| sum!($T, postcard::from_bytes::<$T>(body).unwrap()));
    }};
}

pub fn add(bench: &mut Bench, group: &str, set: &'static Set) {
    add_logins(bench, group, "Login", &set.logins);
    contest!(bench, group, "Move", Move, set.moves);
    contest!(bench, group, "Inventory", Inventory, set.inventories);
}

/// Logins whose text is not short ASCII.
pub fn add_text(bench: &mut Bench) {
    let mut add = |name, count, text: fn(&mut Source) -> String| {
        let logins = Source::varied().many(count, |s| data::Login { user: text(s), token: text(s), version: 1 });
        add_logins(bench, "text", name, logins.leak());
    };
    add("ascii-tiny", 65_536, |s| s.text(0..=3, 0));
    add("ascii-100B", 16_384, |s| s.text(33..=160, 0));
    add("ascii-4KiB", 256, |s| s.text(3072..=5120, 0));
    add("chinese-short", 32_768, |s| s.chinese(2..=10));
    add("chinese-4KiB", 256, |s| s.chinese(1024..=1706));
}

fn add_logins(bench: &mut Bench, group: &str, name: &str, logins: &'static [data::Login]) {
    contest!(bench, group, name, Login, logins);
}
