//! `cargo bench`: framewire alone, on the varied data. `benches/compare` sets it beside its peers.

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use framewire::{Encode, Layout};
use framewire_benches::data::{VARIED, leak};
use framewire_benches::{Sample, decode, encode};

fn main() {
    divan::main();
}

/// A module with `encode` and `decode` benchmarks for each message.
macro_rules! benches {
    ($format:ident: $($name:ident($Message:ident, $source:expr)),*) => {
        mod $format {$(
            mod $name {
                use crate::*;
                use framewire_benches::$format::$Message;

                #[divan::bench]
                fn encode(bencher: Bencher) {
                    time_encoding::<$Message>(bencher, $source);
                }

                #[divan::bench]
                fn decode(bencher: Bencher) {
                    time_decoding::<$Message>(bencher, $source);
                }
            }
        )*}
    };
}

benches!(proto:
    login(Login, &VARIED.logins),
    step(Move, &VARIED.moves),
    inventory(Inventory, &VARIED.inventories),
    snapshot(Snapshot, &VARIED.snapshots)
);
benches!(plain: login(Login, &VARIED.logins), step(Move, &VARIED.moves), inventory(Inventory, &VARIED.inventories));
benches!(tagged: call(Call, leak(VARIED.calls())));

fn time_encoding<T: Sample>(bencher: Bencher, source: &'static [T::Source]) {
    let (messages, mut buffer) = (leak(source.iter().map(T::of)), vec![0; 8192]);
    let pass = || messages.iter().map(|message| encode(message, black_box(&mut buffer))).sum::<usize>();
    bencher.counter(ItemsCount::new(messages.len())).bench_local(pass);
}

fn time_decoding<T: Sample>(bencher: Bencher, source: &'static [T::Source]) {
    let mut all = Vec::new();
    let lengths = Vec::from_iter(source.iter().map(|m| T::of(m).encode_into(&mut all).expect("a Vec has room")));
    let mut all: &[u8] = all.leak();
    let bodies = leak(lengths.iter().filter_map(|&len| all.split_off(..len)));
    let pass = || bodies.iter().map(|body| decode::<T>(body)).sum::<u64>();
    bencher.counter(ItemsCount::new(bodies.len())).bench_local(pass);
}

/// Splits a buffer of whole frames with bodies of `size` bytes.
#[divan::bench(args = [32, 1024])]
fn deframe(bencher: Bencher, size: usize) {
    let (frames, mut stream) = (65_536 / size, Vec::new());
    for id in 0..frames as u32 {
        Layout::QFRAMEWORK.encode(&vec![7; size][..].with_id(id), &mut stream).expect("the body is within the limit");
    }
    bencher.counter(ItemsCount::new(frames)).bench_local(|| {
        let (mut unread, mut sum) = (black_box(&stream[..]), 0);
        while let Some((frame, rest)) = Layout::QFRAMEWORK.split(unread).expect("the frames are valid") {
            sum += frame.header.id as usize + frame.body.len();
            unread = rest;
        }
        sum
    });
}
