//! Each deadline, to the millisecond, on the simulated clock.

use super::far::{ASK, DATA, LAYOUT, MAX_BODY, Note, PING};
use super::world::{Manner, Status, Wire, World, world};
use crate::{Config, Event, Limits, Net, Peer, Reconnect, Sender};
use framewire::Heartbeat;
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
const SMALL: Note = Note { id: DATA, serial: 1, len: 8 };
const LARGE: Note = Note { id: DATA, serial: 1, len: 100_000 - 12 };

fn fresh(limits: Limits) -> Net {
    world(|world| *world = World::new(0, Manner::Linux));
    Net::with_limits(limits).unwrap()
}

/// A loop with one accepted peer, which is on wire 0.
fn server(config: impl Into<Config>) -> (Net, Peer) {
    let mut net = fresh(Limits::default());
    net.listen("127.0.0.1:0", config).unwrap();
    world(|world| world.knock(0));
    assert_eq!(pass(&mut net, Duration::ZERO), ["0 ms: accepted"]);
    let peer = net.peers().next().unwrap();
    (net, peer)
}

fn wire<R>(index: usize, act: impl FnOnce(&mut Wire) -> R) -> R {
    world(|world| act(&mut world.wires[index]))
}

/// Runs the loop for `span`, and returns what happened when.
fn pass(net: &mut Net, span: Duration) -> Vec<String> {
    let (end, mut story) = (world(|world| world.now) + span, Vec::new());
    for _ in 0..10_000 {
        let left = end - world(|world| world.now);
        net.poll(Some(left)).unwrap();
        while let Some((event, _)) = net.next_event() {
            story.push(format!("{} ms: {}", world(|world| world.now.as_millis()), describe(&event)));
        }
        if left.is_zero() {
            return story;
        }
    }
    panic!("the loop spins");
}

fn describe(event: &Event<'_>) -> String {
    match event {
        Event::Accepted(_) => "accepted".into(),
        Event::Frame(_) => "frame".into(),
        Event::Timer(_) => "timer".into(),
        Event::AcceptFailed(_) => "cannot accept".into(),
        Event::Reply(reply) => reply.outcome.map_or_else(|error| error.to_string(), |_| "reply".into()),
        Event::Closed(closed) => format!("{}, {} unsent", closed.reason.name(), closed.unsent),
        Event::Disconnected(closed) => format!("{}, to reconnect", closed.reason.name()),
        event => format!("{event:?}").to_lowercase(),
    }
}

fn with_heartbeat(heartbeat: Heartbeat) -> Config {
    Config { heartbeat, ..LAYOUT.into() }
}

#[test]
fn trickling_does_not_extend_a_frames_time() {
    let (mut net, _) = server(LAYOUT);
    let mut story = Vec::new();
    for byte in &LARGE.bytes(0)[..40] {
        wire(0, |wire| wire.send(&[*byte]));
        story.extend(pass(&mut net, SECOND));
    }
    assert_eq!(story, ["30000 ms: frame_timeout, 0 unsent"]);
}

#[test]
fn a_stream_that_is_always_inside_some_frame_has_no_deadline() {
    let (mut net, _) = server(LAYOUT);
    let stream = SMALL.bytes(0).repeat(11);
    wire(0, |wire| wire.send(&stream[..5]));
    for piece in stream[5..].chunks_exact(SMALL.size()) {
        assert_eq!(pass(&mut net, 20 * SECOND), [""; 0]);
        wire(0, |wire| wire.send(piece));
        assert!(pass(&mut net, Duration::ZERO)[0].ends_with("frame"));
    }
}

#[test]
fn a_pause_counts_against_neither_a_frame_nor_the_idle_limit() {
    let (mut net, peer) = server(with_heartbeat(Heartbeat::OFF.with_read_idle(40 * SECOND)));
    wire(0, |wire| wire.send(&SMALL.bytes(0)[..5]));
    pass(&mut net, SECOND);
    net.to(peer).pause();
    assert_eq!(pass(&mut net, 99 * SECOND), [""; 0]);
    net.to(peer).resume();
    assert_eq!(pass(&mut net, 99 * SECOND), ["130000 ms: frame_timeout, 0 unsent"]);
}

#[test]
fn a_process_that_was_held_up_does_not_blame_its_peers() {
    let idle = with_heartbeat(Heartbeat::OFF.with_read_idle(5 * SECOND));
    for (config, cut) in [(idle, 0), (LAYOUT.into(), 5)] {
        let (mut net, _) = server(config);
        wire(0, |wire| wire.send(&SMALL.bytes(0)[..cut]));
        pass(&mut net, SECOND);
        wire(0, |wire| wire.send(&SMALL.bytes(0)[cut..]));
        world(|world| (world.now, world.interrupted) = (100 * SECOND, true));
        assert_eq!(pass(&mut net, SECOND), ["100000 ms: frame"]);
    }
}

#[test]
fn a_peer_that_stops_reading_is_closed_and_nothing_is_written_twice() {
    let (mut net, peer) = server(LAYOUT);
    net.to(peer).send(&LARGE).unwrap();
    assert_eq!(pass(&mut net, 99 * SECOND), ["30000 ms: send_timeout, 95904 unsent"]);
    wire(0, |wire| assert_eq!(wire.written, LARGE.bytes(0)[..4096]));
}

#[test]
fn a_reader_too_slow_to_make_its_socket_writable_is_kept() {
    let (mut net, peer) = server(LAYOUT);
    net.to(peer).send(&LARGE).unwrap();
    for _ in 0..20 {
        wire(0, |wire| wire.take(10));
        assert_eq!(pass(&mut net, 20 * SECOND), [""; 0]);
    }
}

#[test]
fn a_close_ends_by_its_deadline_and_an_abort_at_once() {
    type End = fn(&mut Sender<'_>);
    let cases: [(Note, End, _); 3] = [
        (LARGE, |out| out.close(), "10000 ms: close_timeout, 95904 unsent"),
        (SMALL, |out| out.close(), "10000 ms: close_timeout, 0 unsent"),
        (LARGE, |out| out.abort(), "0 ms: aborted, 95904 unsent"),
    ];
    for (note, end, expected) in cases {
        let (mut net, peer) = server(LAYOUT);
        net.to(peer).send(&note).unwrap();
        end(&mut net.to(peer));
        assert_eq!(pass(&mut net, 99 * SECOND), [expected]);
    }
}

#[test]
fn a_shutdown_shortens_a_close_but_never_extends_it() {
    for (timeout, at) in [(2, 2000), (60, 10_000)] {
        let (mut net, peer) = server(LAYOUT);
        net.to(peer).close();
        net.shutdown(timeout * SECOND);
        assert_eq!(pass(&mut net, 99 * SECOND), [format!("{at} ms: close_timeout, 0 unsent")]);
    }
}

#[test]
fn a_paused_peer_that_cannot_be_written_ends_by_the_close_timeout() {
    let (mut net, peer) = server(LAYOUT);
    net.to(peer).pause();
    wire(0, |wire| wire.set(Status::Reset));
    net.to(peer).send(&SMALL).unwrap();
    assert_eq!(pass(&mut net, 99 * SECOND), ["10000 ms: io, 20 unsent"]);
}

#[test]
fn read_and_write_idleness_are_set_apart() {
    let (read, write) = (Heartbeat::OFF.with_read_idle(3 * SECOND), Heartbeat::OFF.with_write_idle(5 * SECOND));
    let cases = [
        (read, true, false, None),
        (read, false, true, Some("3000 ms: idle, 0 unsent")),
        (write, false, true, None),
        (write, true, false, Some("5000 ms: idle, 0 unsent")),
        (write.with_ping(&PING, SECOND).unwrap(), false, false, None),
        (Heartbeat::OFF, false, false, None),
    ];
    for (heartbeat, peer_sends, we_send, expected) in cases {
        let (mut net, peer) = server(with_heartbeat(heartbeat));
        let mut story = Vec::new();
        for _ in 0..20 {
            wire(0, |wire| wire.send(&SMALL.bytes(0).repeat(peer_sends.into())));
            if we_send {
                net.to(peer).send(&SMALL).unwrap();
            }
            story.extend(pass(&mut net, SECOND).into_iter().filter(|line| !line.ends_with("frame")));
        }
        assert_eq!(story, Vec::from_iter(expected));
    }
}

#[test]
fn a_ping_that_backs_a_queue_up_is_followed_by_drained() {
    let (mut net, peer) = server(with_heartbeat(Heartbeat::OFF.with_ping(&PING, SECOND).unwrap()));
    for len in [4096 - 12, 65_535 - 12] {
        net.to(peer).send(&Note { len, ..SMALL }).unwrap();
        pass(&mut net, Duration::ZERO);
    }
    assert!(!net.to(peer).is_backed_up());
    pass(&mut net, SECOND);
    assert!(net.to(peer).is_backed_up());
    wire(0, |wire| wire.take(4096));
    assert_eq!(pass(&mut net, Duration::ZERO), ["1000 ms: drained"]);
}

#[test]
fn calls_time_out_in_the_order_of_their_deadlines() {
    let (mut net, peer) = server(LAYOUT);
    for seconds in [3, 1, 2] {
        net.to(peer).call(&Note { id: ASK, ..SMALL }, seconds * SECOND).unwrap();
    }
    assert_eq!(pass(&mut net, 9 * SECOND), [1000, 2000, 3000].map(|at| format!("{at} ms: the call timed out")));
}

#[test]
fn a_connect_times_out_with_its_calls_and_frames() {
    let mut net = fresh(Limits::default());
    net.connect("127.0.0.1:1", LAYOUT).call(&SMALL, 60 * SECOND).unwrap();
    let expected = ["10000 ms: the connection ended before the response", "10000 ms: connect_failed, 20 unsent"];
    assert_eq!(pass(&mut net, 99 * SECOND), expected);
}

#[test]
fn reconnects_back_off_with_jitter_and_give_up() {
    let mut net = fresh(Limits::default());
    world(|world| world.out_of_descriptors = true);
    let reconnect = Some(Reconnect { retries: Some(12), ..Reconnect::default() });
    net.connect("127.0.0.1:1", Config { reconnect, ..LAYOUT.into() });
    let story = pass(&mut net, 999 * SECOND);
    assert!(story.len() == 13 && story[12].ends_with("connect_failed, 0 unsent"), "{story:?}");
    let times: Vec<u64> = story.iter().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    let waits: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    for (failures, wait) in waits.iter().enumerate() {
        let longest = (100 << failures).min(10_000);
        assert!((longest / 2..=longest).contains(wait), "{waits:?}");
    }
    assert_ne!(waits[10], waits[11]);
}

#[test]
fn only_a_link_that_lasts_ends_a_row_of_failures() {
    for (lifetime, expected) in [(SECOND / 2, "io, 0 unsent"), (SECOND, "io, to reconnect")] {
        let mut net = fresh(Limits::default());
        let reconnect = Some(Reconnect { retries: Some(1), ..Reconnect::default() });
        net.connect("127.0.0.1:1", Config { reconnect, ..LAYOUT.into() });
        pass(&mut net, Duration::ZERO);
        wire(0, |wire| wire.set(Status::Refused));
        pass(&mut net, SECOND);
        wire(1, |wire| wire.set(Status::Up));
        assert_eq!(pass(&mut net, lifetime), ["1000 ms: connected"]);
        wire(1, |wire| wire.set(Status::Reset));
        assert!(pass(&mut net, Duration::ZERO)[0].ends_with(expected));
    }
}

#[test]
fn a_failing_accept_is_retried_calmly_and_reported_seldom() {
    let (mut net, _) = server(LAYOUT);
    world(|world| (world.out_of_descriptors, world.polls, _) = (true, 0, world.knock(0)));
    assert_eq!(pass(&mut net, 15 * SECOND), ["0 ms: cannot accept", "10000 ms: cannot accept"]);
    assert!(world(|world| world.polls) < 160);
    world(|world| world.out_of_descriptors = false);
    assert_eq!(pass(&mut net, SECOND), ["15100 ms: accepted"]);
}

#[test]
fn a_repeating_timer_does_not_drift_and_skips_missed_ticks() {
    let mut net = fresh(Limits::default());
    net.sender().every(SECOND / 60);
    assert_eq!(pass(&mut net, 100 * SECOND).len(), 6000);
    world(|world| world.now += 100 * SECOND);
    assert_eq!(pass(&mut net, SECOND / 50), ["200000 ms: timer", "200017 ms: timer"]);
}

#[test]
fn the_longest_durations_mean_never() {
    let never = Duration::MAX;
    let config = Config {
        heartbeat: Heartbeat::game_framework(&PING, never).unwrap().with_write_idle(never),
        reconnect: Some(Reconnect { first_wait: never, longest_wait: never, retries: None }),
        connect_timeout: never,
        frame_timeout: never,
        send_timeout: never,
        close_timeout: never,
        ..LAYOUT.into()
    };
    let (mut net, peer) = server(config.clone());
    pass(&mut net, SECOND);
    wire(0, |wire| wire.send(&[0]));
    net.to(peer).call(&Note { len: 9000, ..SMALL }, never).unwrap();
    let _timers = (net.to(peer).after(never), net.sender().every(never));
    let _peers = [(); 2].map(|()| net.connect("127.0.0.1:1", config.clone()).peer());
    pass(&mut net, Duration::ZERO);
    wire(1, |wire| wire.set(Status::Refused));
    assert_eq!(pass(&mut net, 1_000_000_000 * SECOND), ["1000 ms: connect_failed, to reconnect"]);
    net.shutdown(never);
    assert_eq!(pass(&mut net, 1_000_000_000 * SECOND).len(), 3);
    assert_eq!(Vec::from_iter(net.peers()), [peer]);
}

#[test]
fn a_flood_that_spends_every_budget_starves_no_timer_and_no_drained() {
    let mut net = fresh(Limits { budget: 16, ..Limits::default() });
    net.listen("127.0.0.1:0", LAYOUT).unwrap();
    world(|world| [world.knock(0), world.knock(0)]);
    pass(&mut net, Duration::ZERO);
    let writer = net.peers().last().unwrap();
    wire(0, |wire| wire.send(&SMALL.bytes(0).repeat(1000)));
    while net.to(writer).try_send(&SMALL).is_ok() {}
    wire(1, |wire| (wire.window, wire.signalled) = (1 << 20, true));
    net.sender().after(Duration::ZERO);
    let story = [(); 3].map(|()| pass(&mut net, Duration::ZERO)).concat();
    let count = |word| story.iter().filter(|line| line.ends_with(word)).count();
    assert!((16..48).contains(&count("frame")) && count("timer") == 1 && count("drained") == 1, "{story:?}");
}

#[test]
fn memory_goes_back_within_four_seconds_of_a_burst() {
    let (mut net, _) = server(LAYOUT);
    wire(0, |wire| wire.send(&Note { len: MAX_BODY - 4, ..SMALL }.bytes(0)));
    assert_eq!(pass(&mut net, SECOND), ["0 ms: frame"]);
    assert!(net.counters().buffer_bytes > 512 << 10);
    pass(&mut net, 3 * SECOND);
    assert_eq!(net.counters().buffer_bytes, 0);
}

#[test]
fn a_slow_handler_does_not_shorten_the_timeouts_of_its_calls() {
    let (mut net, _) = server(LAYOUT);
    wire(0, |wire| wire.send(&SMALL.bytes(0)));
    net.poll(None).unwrap();
    let (_, mut out) = net.next_event().unwrap();
    world(|world| world.now = 5 * SECOND);
    for _ in 0..300 {
        out.call(&Note { id: ASK, ..SMALL }, SECOND).unwrap();
    }
    assert_eq!(pass(&mut net, 9 * SECOND), ["6000 ms: the call timed out"; 300]);
}
