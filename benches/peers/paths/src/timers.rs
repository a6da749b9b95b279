//! The loop's timers, against tokio-util's timer wheel.

use framewire_benches::data::{Source, leak};
use framewire_mio::{Event, Net};
use futures_util::StreamExt;
use harness::{Bench, OURS, Work};
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use tokio_util::time::DelayQueue;

const TIMERS: usize = 10_000;
const WORK: Work = Work { messages: TIMERS, sum: TIMERS as u64 };

pub fn add(bench: &mut Bench) {
    fire(bench);
    cancel(bench, 0);
    cancel(bench, 100_000);
}

/// Sets timers for the next few milliseconds, and waits for them all.
fn fire(bench: &mut Bench) {
    let delays = delays(TIMERS, 1, 8);
    let mut net = Net::new().unwrap();
    bench.time("timer/fire", OURS, WORK, move || {
        delays.iter().for_each(|&delay| _ = net.sender().after(delay));
        let mut fired = 0;
        while fired < WORK.sum {
            net.poll(None).unwrap();
            while let Some((Event::Timer(_), _)) = net.next_event() {
                fired += 1;
            }
        }
        fired
    });

    let (runtime, mut queue) = wheel();
    bench.time("timer/fire", "DelayQueue", WORK, move || {
        runtime.block_on(async {
            delays.iter().for_each(|&delay| _ = queue.insert((), delay));
            queue.by_ref().count().await as u64
        })
    });
}

/// Sets a timeout and cancels it, while `running` others run.
fn cancel(bench: &mut Bench, running: usize) {
    let workload = format!("timer/cancel-{running}-running");
    let (others, delays) = (delays(running, 600_000, 1_200_000), delays(TIMERS, 1000, 1_200_000));
    let mut net = Net::new().unwrap();
    others.iter().for_each(|&delay| _ = net.sender().after(delay));
    bench.time(&workload, OURS, WORK, move || {
        let set_and_cancel = |&delay| {
            let timer = net.sender().after(delay);
            u64::from(net.sender().cancel_timer(timer))
        };
        delays.iter().map(set_and_cancel).sum()
    });

    let (runtime, mut queue) = wheel();
    runtime.block_on(async { others.iter().for_each(|&delay| _ = queue.insert((), delay)) });
    bench.time(&workload, "DelayQueue", WORK, move || {
        let _inside = runtime.enter();
        let set_and_cancel = |&delay| {
            let key = queue.insert((), delay);
            u64::from(queue.try_remove(&key).is_some())
        };
        delays.iter().map(set_and_cancel).sum()
    });
}

fn delays(count: usize, least_ms: u32, most_ms: u32) -> &'static [Duration] {
    leak(Source::varied().many(count, |s| Duration::from_millis(s.number(least_ms..=most_ms).into())))
}

fn wheel() -> (Runtime, DelayQueue<()>) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let queue = runtime.block_on(async { DelayQueue::new() });
    (runtime, queue)
}
