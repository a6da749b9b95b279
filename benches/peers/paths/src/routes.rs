//! Finding the handler of a random id, against hash maps.

use framewire::{Table, simple_rpc};
use framewire_benches::data::{Source, leak};
use harness::{Bench, OURS, Work};
use rustc_hash::FxHashMap;
use std::collections::HashMap;

pub fn add<const CAPACITY: usize>(bench: &mut Bench, routes: u32) {
    let opcodes = (0..routes).map(|index| 10_001 + index);
    let hashes = (0..routes).map(|index| simple_rpc::hash(&format!("ReqMethod{index}")));
    for (kind, ids) in [("opcodes", leak(opcodes)), ("names", leak(hashes))] {
        // A number stands for the handler.
        let handlers = || ids.iter().copied().zip(0_u64..);
        let picks = Source::varied().many(65_536, |s| s.number(0..=routes - 1));
        let work = Work { messages: picks.len(), sum: picks.iter().copied().map(u64::from).sum() };
        let asked = leak(picks.iter().map(|&pick| ids[pick as usize]));
        let workload = format!("route/{kind}-{routes}");

        let mut table = Table::<u64, CAPACITY>::new();
        handlers().for_each(|(id, handler)| table.register(id, handler).unwrap());
        bench.time(&workload, OURS, work, move || asked.iter().map(|&id| table.get(id).unwrap()).sum());

        let map: HashMap<_, _> = handlers().collect();
        bench.time(&workload, "HashMap", work, move || asked.iter().map(|id| map[id]).sum());

        let map: FxHashMap<_, _> = handlers().collect();
        bench.time(&workload, "FxHashMap", work, move || asked.iter().map(|id| map[id]).sum());
    }
}
