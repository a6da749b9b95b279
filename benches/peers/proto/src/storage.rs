//! The game messages by other routes than borrowed types and a bare `Writer`, each beside its nearest peers.

#[macro_use]
mod peers;

use framewire::proto::Prost;
use framewire::{Decode, Encode};
use framewire_benches::data::{VARIED, leak};
use framewire_benches::{Sample, convert, encode, proto as ours, sum};
use harness::{Bench, OURS};

/// Our types in the storage of `$module`.
macro_rules! stored {
    ($rows:ident, $module:ident, $T:ident, $source:expr) => {{
        use ours::$module::*;
        let messages = leak($source.iter().map(|m| convert!($T, m, |text: &str| text.parse().unwrap())));
        $rows.encode(OURS, messages, encode);
        $rows.decode(OURS, |body| sum!($T, $T::from_body(body).unwrap()));
    }};
}

macro_rules! contests {
    ($bench:ident, $T:ident, $source:expr) => {{
        let sums = || $source.iter().map(|m| sum!($T, m));
        let borrowed = leak($source.iter().map(ours::$T::of));

        // Each decoder makes a new message, with new allocations.
        let mut rows = $bench.rows("owned", stringify!($T), sums());
        stored!(rows, owned, $T, $source);
        prost!(rows, $T, $source);
        buffa!(rows, $T, $source);

        let mut rows = $bench.rows("heapless", stringify!($T), sums());
        stored!(rows, heapless, $T, $source);
        micropb!(rows, $T, $source);

        let mut rows = $bench.rows("into-vec", stringify!($T), sums());
        rows.encode_to_vec(OURS, borrowed, |m, buffer| _ = m.encode_into(buffer).unwrap());
        prost!(rows, $T, $source);
        buffa!(rows, $T, $source);

        use {peers::prost_types::*, prost::Message};
        let messages = leak($source.iter().map(|m| Prost(convert!($T, m, String::from))));
        // Like `encode_into`, prost's `encode` leaves a slice alone unless the whole message fits.
        let checked = |m: &Prost<$T>, mut buffer: &mut [u8]| {
            let room = buffer.len();
            m.0.encode(&mut buffer).unwrap();
            room - buffer.len()
        };

        let mut rows = $bench.rows("into-slice", stringify!($T), sums());
        rows.encode(OURS, borrowed, |m, buffer| m.encode_into(buffer).unwrap());
        rows.encode("prost", messages, checked);

        // A frame needs its body's length, so here too prost measures first.
        let mut rows = $bench.rows("prost-body", stringify!($T), sums());
        rows.encode(OURS, messages, encode);
        rows.encode("prost", messages, checked);
        rows.encode_to_vec("prost, into Vec", messages, |m, buffer| m.0.encode(buffer).unwrap());
        rows.decode(OURS, |body| sum!($T, Prost::<$T>::from_body(body).unwrap().0));
        rows.decode("prost", |body| sum!($T, $T::decode(body).unwrap()));
    }};
}

fn main() {
    let mut bench = Bench::default();
    contests!(bench, Login, VARIED.logins);
    contests!(bench, Inventory, VARIED.inventories);
    contests!(bench, Snapshot, VARIED.snapshots);
    bench.run(15);
}
