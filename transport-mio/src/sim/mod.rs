//! Tests of the real loop on a simulated system, which has every fault and a clock that the test moves.
//!
//! `FRAMEWIRE_SEED=N cargo test -p framewire-mio --lib seeds` replays one seed with a trace, and `FRAMEWIRE_SEEDS=N` sets
//! how many run.

mod far;
mod ledger;
mod seeds;
mod timeouts;
pub mod world;
