//! The `log` feature.

use crate::rig::*;
use framewire_mio::Limits;
use std::cell::RefCell;

thread_local!(static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Keeps each thread's lines apart, since other tests run meanwhile.
struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("framewire_mio")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            LINES.with_borrow_mut(|lines| lines.push(format!("{} {}", record.level(), record.args())));
        }
    }

    fn flush(&self) {}
}

#[test]
fn links_and_faults_are_logged_but_no_frame_is() {
    log::set_logger(&Recorder).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let mut rig = Rig::with_limits(patient(), Limits { connections: 1, ..Limits::default() });
    rig.on(echo);
    rig.join();
    rig.assert_echoes(0);
    rig.knock();
    rig.until(|rig| rig.net.counters().refused == 1);
    let client = rig.fars[0].stream().local_addr().unwrap();
    rig.fars[0].hang_up();
    rig.until_closes(1);
    let expected = [
        format!("DEBUG peer 0.0: connected with {client}"),
        format!("WARN cannot accept on {}: the limit of 1 connections is reached", rig.addr),
        "DEBUG peer 0.0: closed by the peer".into(),
    ];
    assert_eq!(LINES.take(), expected);
}
