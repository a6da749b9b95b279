//! Times contenders in turns, so that a slow spell of the machine hits them all, and keeps each one's best.
//!
//! A suite is a program whose arguments name the workloads to run (none: all of them). It prints one line of
//! `WORKLOAD<tab>CONTENDER<tab>FIGURE` for each contender, which `report` reads.

pub mod codec;
pub mod process;

use rustix::time::{ClockId, clock_gettime};
use std::env;
use std::hint::black_box;

/// The contender that all others are compared with.
pub const OURS: &str = "framewire";

/// Whether this run includes `workload`.
pub fn wanted(workload: &str) -> bool {
    env::args().len() == 1 || env::args().skip(1).any(|name| name == workload)
}

/// Reports one figure.
pub fn report(workload: &str, contender: &str, figure: f64) {
    println!("{workload}\t{contender}\t{figure}");
}

/// Cases that take turns.
#[derive(Default)]
pub struct Bench {
    cases: Vec<Case>,
}

struct Case {
    workload: String,
    contender: &'static str,
    sample: Box<dyn FnMut() -> f64>,
    best: f64,
}

impl Bench {
    /// Adds a case that measures itself: `sample` returns nanoseconds per message.
    pub fn sample(&mut self, workload: &str, contender: &'static str, sample: impl FnMut() -> f64 + 'static) {
        if wanted(workload) {
            let sample = Box::new(sample);
            self.cases.push(Case { workload: workload.into(), contender, sample, best: f64::INFINITY });
        }
    }

    /// Adds a case timed on this thread's CPU clock. Each `pass` does `work` and returns its checksum.
    pub fn time(
        &mut self,
        workload: &str,
        contender: &'static str,
        work: Work,
        mut pass: impl FnMut() -> u64 + 'static,
    ) {
        let name = format!("{contender} on {workload}");
        let mut once = move || {
            let start = thread_cpu_ns();
            let sum = black_box(pass());
            let spent = thread_cpu_ns() - start;
            assert_eq!(sum, work.sum, "wrong checksum from {name}");
            spent / work.messages as f64
        };
        // The first pass brings the data back into the cache.
        self.sample(workload, contender, move || once().min(once()));
    }

    /// Samples every case `rounds` times and reports the best of each.
    pub fn run(mut self, rounds: usize) {
        for round in 0..rounds {
            let mut cases = Vec::from_iter(&mut self.cases);
            // The first to read some data finds the caches colder than those who follow.
            if round % 2 == 1 {
                cases.reverse();
            }
            for case in cases {
                case.best = case.best.min((case.sample)());
            }
        }
        for case in &self.cases {
            report(&case.workload, case.contender, case.best);
        }
    }
}

/// What one timed pass must do.
#[derive(Clone, Copy)]
pub struct Work {
    /// How many messages it handles.
    pub messages: usize,
    /// The checksum that proves it.
    pub sum: u64,
}

/// The CPU time of the calling thread.
pub fn thread_cpu_ns() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}
