//! Each limit, as a peer meets it.

use crate::rig::*;
use framewire::{Error, Frame, Heartbeat, Layout};
use framewire_mio::{Config, Limits, Reason, Reconnect};
use std::time::Duration;

#[test]
fn the_defaults_are_those_of_the_manual() {
    let config = Config::from(LAYOUT);
    let times = [config.connect_timeout, config.frame_timeout, config.send_timeout, config.close_timeout];
    assert_eq!(times, [10, 30, 30, 10].map(Duration::from_secs));
    assert_eq!((config.queue_limit, config.keepalive), (16 * MIB, Some(Duration::from_secs(60))));
    assert!(config.heartbeat.is_off() && config.reconnect.is_none());
    assert_eq!(Limits::default(), Limits { connections: 100_000, buffer_memory: 1024 * MIB, budget: 16_384 });
    let (first_wait, longest_wait) = (Duration::from_millis(100), Duration::from_secs(10));
    assert_eq!(Reconnect::default(), Reconnect { first_wait, longest_wait, retries: None });
}

#[test]
fn a_frame_too_large_for_the_layout_is_refused_at_its_header() {
    let mut rig = Rig::new(Layout::QFRAMEWORK.into());
    let peer = rig.join();
    assert!(matches!(rig.net.to(peer).send(&Frame::new(1, &pattern(MIB))), Err(Error::TooLarge { .. })));
    rig.fars[0].send(b"\x01\0\0\x04\0\0\0\x01");
    rig.until(|rig| rig.fars[0].ended.is_some() && !rig.closes.is_empty());
    assert!(matches!(rig.closes[0].reason, Reason::Protocol(Error::TooLarge { len, max: 65_528 }) if len == 16 * MIB));
    assert_eq!(rig.fars[0].inbox, []);
}

#[test]
fn an_announced_length_costs_no_memory() {
    let mut rig = Rig::new(patient());
    for far in 0..200 {
        rig.knock();
        rig.fars[far].send(&header(16 * MIB, 1, 0));
    }
    rig.until(|rig| rig.net.counters().bytes_in == 200 * HEADER as u64);
    // The loop's one read buffer, and the smallest buffer for each peer.
    assert!(rig.net.counters().buffer_bytes <= (128 << 10) + 200 * 256, "{:?}", rig.net);
}

#[test]
fn a_frame_that_is_never_finished_times_out() {
    let mut rig = Rig::new(Config { frame_timeout: SOON, ..patient() });
    let (unfinished, silent) = (rig.join(), rig.join());
    rig.fars[0].send(&header(16 * MIB, 1, 0));
    rig.until(|rig| rig.fars[0].ended.is_some() && !rig.closes.is_empty());
    assert_eq!(rig.story_of(unfinished), ["accepted", "closed: frame_timeout"]);
    assert_eq!(rig.story_of(silent), ["accepted"]);
}

#[test]
fn a_peer_that_takes_no_bytes_times_out() {
    let mut rig = Rig::new(Config { send_timeout: SOON, ..patient() });
    let peer = rig.join();
    rig.fars[0].read_step = 0;
    rig.net.to(peer).send(&Frame::new(1, &pattern(16 * MIB))).unwrap();
    rig.until_closes(1);
    assert_eq!(rig.story_of(peer), ["accepted", "closed: send_timeout"]);
    assert_eq!(rig.closes[0].unsent + rig.net.counters().bytes_out as usize, HEADER + 16 * MIB);
}

#[test]
fn a_client_that_only_listens_stays_if_it_answers_or_read_idle_is_off() {
    let pushes = Heartbeat::OFF.with_ping(&Frame::new(1, b""), SOON / 5).unwrap();
    let mut rig = Rig::new(Config { heartbeat: pushes, ..patient() });
    let [answering, _unwatched, silent] = [(); 3].map(|()| rig.join());
    rig.net.to(silent).set_heartbeat(pushes.with_read_idle(10 * SOON));
    rig.net.to(answering).set_heartbeat(pushes.with_read_idle(4 * SOON));
    rig.until(|rig| {
        // Before each poll, so that a stall of this thread is no silence.
        rig.fars[0].send(&frame(2, b""));
        std::thread::sleep(Duration::from_millis(1));
        !rig.closes.is_empty() && rig.fars[1].inbox.len() >= 3 * HEADER
    });
    assert_eq!(rig.story_of(silent), ["accepted", "closed: idle"]);
    assert!(matches!(rig.closes[..], [ref only] if matches!(only.reason, Reason::Idle(Error::ReadIdle))));
}

#[test]
fn connections_past_the_limit_are_closed_and_reported_once() {
    let mut rig = Rig::with_limits(patient(), Limits { connections: 1, ..Limits::default() });
    rig.on(echo);
    rig.join();
    (0..5).for_each(|_| rig.knock());
    rig.until(|rig| rig.fars[1..].iter().all(|far| far.ended.is_some()));
    assert_eq!(rig.story[1].1, "cannot accept: the limit of 1 connections is reached");
    assert!(rig.story.len() < 6 && rig.net.counters().refused == 5);
    rig.assert_echoes(0);
    rig.fars[0].hang_up();
    rig.until_closes(1);
    rig.join();
    rig.assert_echoes(6);
}

#[test]
fn when_buffer_memory_runs_out_the_peer_that_holds_the_most_is_closed() {
    let mut rig = Rig::with_limits(patient(), Limits { buffer_memory: 4 * MIB, ..Limits::default() });
    let (modest, greedy) = (rig.join(), rig.join());
    let whole = frame(1, &pattern(100_000));
    rig.fars[0].send(&whole[..90_000]);
    rig.fars[1].send(&frame(1, &pattern(8 * MIB)));
    rig.until_closes(1);
    rig.fars[0].send(&whole[90_000..]);
    rig.until(|rig| !rig.frames.is_empty());
    assert_eq!(rig.story_of(greedy), ["accepted", "closed: out_of_memory"]);
    assert_eq!(rig.story_of(modest), ["accepted", "frame 1"]);
}

#[test]
fn a_large_send_in_the_past_does_not_count_against_buffer_memory() {
    let mut rig = Rig::with_limits(patient(), Limits { buffer_memory: MIB, ..Limits::default() });
    let peers = [(); 32].map(|()| rig.join());
    let snapshot = pattern(60_000);
    for (far, peer) in peers.into_iter().enumerate() {
        rig.net.to(peer).send(&Frame::new(1, &snapshot)).unwrap();
        rig.until(|rig| rig.fars[far].inbox.len() == HEADER + snapshot.len());
    }
    // One tick: a few bytes for each, and enough for one that the limit is checked.
    for peer in peers {
        rig.net.to(peer).send(&Frame::new(2, b"")).unwrap();
    }
    rig.net.to(peers[0]).send(&Frame::new(3, &pattern(70_000))).unwrap();
    rig.until(|rig| rig.fars.iter().all(|far| far.ended.is_some() || far.inbox.len() > HEADER + snapshot.len()));
    assert!(rig.closes.is_empty(), "{:?}", rig.closes);
}

#[test]
fn memory_goes_back_after_a_burst() {
    let mut rig = Rig::new(patient());
    rig.on(echo);
    rig.join();
    rig.fars[0].send(&frame(1, &pattern(4 * MIB)));
    rig.until(|rig| rig.fars[0].inbox.len() == HEADER + 4 * MIB);
    assert!(rig.net.counters().buffer_bytes > 8 * MIB);
    rig.until(|rig| rig.net.counters().buffer_bytes <= 384 << 10);
    rig.assert_echoes(0);
}
