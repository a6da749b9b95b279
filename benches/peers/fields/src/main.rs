//! Plain fields, tagged arguments and deframing.

mod deframe;
mod plain;
mod tagged;

use framewire_benches::data::{UNIFORM, VARIED};
use harness::Bench;

fn main() {
    let mut bench = Bench::default();
    for (prefix, set) in [("", &*VARIED), ("uniform/", &*UNIFORM)] {
        plain::add(&mut bench, &format!("{prefix}plain"), set);
        tagged::add(&mut bench, &format!("{prefix}tagged"), set);
    }
    plain::add_text(&mut bench);
    deframe::add(&mut bench);
    bench.run(40);
}
