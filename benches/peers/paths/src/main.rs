//! Dynamic arguments, routing, timers, and the fixed-buffer driver with its calls, each beside its nearest peer.

mod dynamic;
mod link;
mod routes;
mod timers;

use harness::Bench;

fn main() {
    let mut bench = Bench::default();
    dynamic::add(&mut bench);
    routes::add::<16>(&mut bench, 10);
    routes::add::<1024>(&mut bench, 1000);
    link::add(&mut bench);
    timers::add(&mut bench);
    bench.run(25);
}
