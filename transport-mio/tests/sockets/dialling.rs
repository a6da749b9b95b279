//! Outgoing connections.

use crate::rig::*;
use framewire::{Error, Frame};
use framewire_mio::{Config, Event, Reason, Reconnect, State, TrySendError};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::time::Duration;

fn reconnecting(retries: Option<u32>) -> Config {
    let reconnect = Reconnect { first_wait: Duration::from_millis(2), longest_wait: SOON, retries };
    Config { reconnect: Some(reconnect), ..patient() }
}

/// Has the loop dial its own listener at `host`, with a frame sent before the link is up.
fn assert_reaches(listen_at: &str, host: &str) {
    let mut rig = Rig::new(patient());
    let addr = rig.net.listen(listen_at, patient()).unwrap().addr();
    let mut server = rig.net.connect(format!("{host}:{}", addr.port()), patient());
    server.send(&Frame::new(1, b"early")).unwrap();
    assert_eq!(server.state(), State::Connecting);
    let peer = server.peer();
    rig.until(|rig| !rig.frames.is_empty() || !rig.closes.is_empty());
    assert_eq!(rig.frames, [(1, b"early".to_vec())], "{:?}", rig.closes);
    assert_eq!((rig.net.to(peer).state(), rig.net.to(peer).addr()), (State::Connected, Some(addr)));
}

#[test]
fn ipv6_works() {
    if let Err(error) = TcpListener::bind("[::1]:0") {
        return eprintln!("skipped, since this machine has no IPv6 loopback: {error}");
    }
    assert_reaches("[::1]:0", "[::1]");
}

#[test]
fn a_host_name_is_looked_up() {
    assert_reaches("127.0.0.1:0", "localhost");
}

#[test]
fn a_target_without_a_port_fails_with_its_text() {
    let mut rig = Rig::new(patient());
    rig.net.connect("localhost", patient());
    rig.until_closes(1);
    assert!(rig.closes[0].to_string().starts_with("cannot connect: \"localhost\": "), "{:?}", rig.closes);
}

/// A refused socket turns writable, as a connected one does.
#[test]
fn a_refused_connect_gives_one_error_with_the_systems_code() {
    let (mut rig, (_port, addr)) = (Rig::new(patient()), closed_port());
    rig.on(|_, out| assert_eq!(out.state(), State::Failed));
    let peer = rig.net.connect(addr, patient()).peer();
    rig.net.to(peer).send(&Frame::new(1, b"")).unwrap();
    rig.until_closes(1);
    rig.idle();
    assert_eq!(rig.story_of(peer), ["closed: connect_failed"]);
    let Reason::ConnectFailed(error) = &rig.closes[0].reason else { unreachable!() };
    assert!(error.kind() == ErrorKind::ConnectionRefused && error.raw_os_error().is_some(), "{error:?}");
    assert_eq!(rig.closes[0].unsent, HEADER);
}

/// Linux ignores a SYN while the listener's queue is full.
#[cfg(target_os = "linux")]
#[test]
fn a_connect_that_gets_no_answer_times_out() {
    let (mut rig, (socket, addr)) = (Rig::new(patient()), closed_port());
    socket.listen(0).unwrap();
    let _queued = std::net::TcpStream::connect(addr).unwrap();
    rig.until(|rig| {
        rig.net.connect(addr, Config { connect_timeout: SOON, ..patient() });
        rig.polls_while_waiting(2 * SOON);
        !rig.closes.is_empty()
    });
    assert!(matches!(&rig.closes[0].reason, Reason::ConnectFailed(error) if error.kind() == ErrorKind::TimedOut));
}

#[test]
fn a_cancelled_connect_does_not_disturb_the_next() {
    let (mut rig, (_port, refusing)) = (Rig::new(patient()), closed_port());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // By address the socket is under way when it is cancelled, and by name the look-up is.
    for (far, target) in [refusing.to_string(), format!("localhost:{}", refusing.port())].into_iter().enumerate() {
        let cancelled = rig.net.connect(target, patient()).peer();
        rig.poll(Some(Duration::ZERO));
        rig.net.to(cancelled).close();
        rig.until_closes(far + 1);
        let peer = rig.net.connect(listener.local_addr().unwrap(), patient()).peer();
        rig.pick_up(&listener);
        rig.idle();
        rig.fars[far].send(&frame(1, b""));
        rig.until(|rig| rig.frames.len() > far);
        assert_eq!(rig.story_of(cancelled).len(), 1);
        assert_eq!(rig.story_of(peer), ["connected", "frame 1"]);
    }
}

#[test]
fn a_link_after_a_cut_off_frame_starts_clean() {
    let (mut rig, listener) = (Rig::new(patient()), TcpListener::bind("127.0.0.1:0").unwrap());
    rig.on(|event, out| match event {
        Event::Connected => out.send(&Frame::new(1, b"login")).unwrap(),
        Event::Disconnected(_) => {
            assert_eq!(out.state(), State::Failed);
            assert_eq!(out.try_send(&Frame::new(2, b"stale")), Err(TrySendError::Closed));
        }
        _ => {}
    });
    let peer = rig.net.connect(listener.local_addr().unwrap(), reconnecting(None)).peer();
    let whole = frame(3, b"welcome");
    for (far, len) in [9, whole.len()].into_iter().enumerate() {
        rig.fars.iter_mut().for_each(Far::hang_up);
        rig.pick_up(&listener);
        rig.until(|rig| rig.fars[far].inbox.len() >= HEADER + 5);
        assert_eq!(rig.fars[far].inbox, frame(1, b"login"));
        rig.fars[far].send(&whole[..len]);
    }
    rig.until(|rig| !rig.frames.is_empty());
    assert_eq!(rig.story_of(peer), ["connected", "disconnected: protocol", "connected", "frame 3"]);
    assert!(matches!(rig.closes[0].reason, Reason::Protocol(Error::CutOff { received: 9 })));
    assert_eq!(rig.frames, [(3, b"welcome".to_vec())]);
}

#[test]
fn reconnecting_finds_a_server_that_starts_late() {
    let (mut rig, (socket, addr)) = (Rig::new(patient()), closed_port());
    let peer = rig.net.connect(addr, reconnecting(None)).peer();
    rig.until_closes(2);
    socket.listen(1).unwrap();
    rig.pick_up(&socket.into());
    assert_eq!(rig.net.to(peer).state(), State::Connected);
}

#[test]
fn reconnecting_ends_with_its_retries_or_a_close() {
    let (mut rig, (_port, addr)) = (Rig::new(patient()), closed_port());
    let [limited, endless] = [Some(2), None].map(|retries| rig.net.connect(addr, reconnecting(retries)).peer());
    rig.until(|rig| rig.story_of(endless).len() > 3 && rig.net.counters().peers == 1);
    rig.net.to(endless).close();
    rig.until(|rig| rig.net.is_empty());
    let retry = "disconnected: connect_failed";
    assert_eq!(rig.story_of(limited), [retry, retry, "closed: connect_failed"]);
    assert_eq!(rig.story_of(endless).last(), Some(&"closed: local"));
}
