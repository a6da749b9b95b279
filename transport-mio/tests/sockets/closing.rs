//! The ways that a link ends.

use crate::rig::*;
use framewire::{Error, Frame};
use framewire_mio::{Config, Event, Reason, State, TrySendError};
use std::io::Read;
use std::net::TcpListener;

#[test]
fn a_client_that_shuts_its_writing_side_gets_its_whole_reply() {
    let mut rig = Rig::new(patient());
    rig.on(|event, out| {
        if let Event::Frame(_) = event {
            out.send(&Frame::new(2, &pattern(12 * MIB))).unwrap();
        }
    });
    let peer = rig.join();
    rig.fars[0].send(&frame(1, b""));
    rig.fars[0].shut_write();
    rig.until(|rig| rig.fars[0].ended.is_some() && !rig.closes.is_empty());
    assert!(rig.fars[0].ended == Some(Ok(())) && rig.fars[0].inbox == frame(2, &pattern(12 * MIB)));
    assert_eq!(rig.story_of(peer), ["accepted", "frame 1", "closed: peer_closed"]);
    assert!(rig.closes[0].reason.is_clean() && rig.closes[0].unsent == 0);
}

#[test]
fn a_client_that_shuts_its_writing_side_gets_no_later_answer() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.fars[0].send(&frame(1, b""));
    rig.fars[0].shut_write();
    rig.until(|rig| rig.fars[0].ended.is_some() && !rig.closes.is_empty());
    rig.net.to(peer).send(&Frame::new(2, b"")).unwrap();
    assert_eq!(rig.net.counters().frames_dropped, 1);
}

#[test]
fn a_pause_keeps_a_half_closed_client_for_a_later_answer() {
    let mut rig = Rig::new(patient());
    rig.on(|event, out| {
        if let Event::Frame(_) = event {
            out.pause();
        }
    });
    let peer = rig.join();
    rig.fars[0].send(&frame(1, b""));
    rig.fars[0].shut_write();
    rig.until(|rig| !rig.frames.is_empty());
    rig.idle();
    rig.net.to(peer).send(&Frame::new(2, b"late")).unwrap();
    rig.net.to(peer).resume();
    rig.until(|rig| rig.fars[0].ended.is_some() && !rig.closes.is_empty());
    assert_eq!(rig.fars[0].inbox, frame(2, b"late"));
}

/// One event tells of both, and a short read does not show the second.
#[test]
fn the_end_of_a_stream_that_comes_with_its_last_bytes_is_noticed() {
    for (tail, expected) in [(0, "closed by the peer"), (3, "the stream ended 3 bytes into a frame")] {
        let mut rig = Rig::new(patient());
        rig.join();
        rig.fars[0].send(&[frame(1, b"last"), vec![0; tail]].concat());
        rig.fars[0].hang_up();
        rig.until_closes(1);
        assert_eq!(rig.frames, [(1, b"last".to_vec())]);
        assert_eq!(rig.closes[0].to_string(), expected);
    }
}

/// Dropping a socket with unread input would reset the stream, and lose what the system has not yet sent.
#[test]
fn a_close_delivers_everything_to_a_peer_that_is_still_sending() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.fars[0].read_step = 0;
    let sent = rig.clog(peer);
    rig.net.to(peer).close();
    assert_eq!(rig.net.to(peer).state(), State::Closing);
    rig.fars[0].read_step = 64 << 10;
    rig.until(|rig| {
        rig.fars[0].send(&frame(1, b"chatter"));
        rig.fars[0].ended.is_some()
    });
    assert!(rig.fars[0].ended == Some(Ok(())) && rig.fars[0].inbox == sent);
    rig.fars[0].hang_up();
    rig.until_closes(1);
    assert_eq!(rig.story_of(peer), ["accepted", "closed: local"]);
    assert!(rig.closes[0].reason.is_clean() && rig.closes[0].unsent == 0);
}

#[test]
fn a_peer_that_never_reads_outlasts_neither_a_close_nor_an_abort() {
    for aborts in [false, true] {
        let mut rig = Rig::new(Config { close_timeout: if aborts { NEVER } else { SOON }, ..patient() });
        let peer = rig.join();
        rig.fars[0].read_step = 0;
        let sent = rig.clog(peer);
        if aborts {
            rig.net.to(peer).abort();
            rig.turn();
        } else {
            rig.net.to(peer).close();
            rig.until_closes(1);
        }
        let unsent = sent.len() - rig.net.counters().bytes_out as usize;
        let words = if aborts { "aborted by this side" } else { "the peer did not read the rest and close in time" };
        // What `main` prints for it.
        assert_eq!(format!("{:?}", rig.closes[0]), format!("{words}, with {unsent} bytes unsent"));
        assert!(!rig.closes[0].reason.is_clean());
    }
}

#[test]
fn closing_again_and_again_gives_one_event_whoever_began() {
    for we_begin in [true, false] {
        let mut rig = Rig::new(patient());
        rig.on(|event, out| match event {
            Event::Frame(_) => out.close(),
            Event::Closed(_) => {
                out.close();
                out.abort();
            }
            _ => {}
        });
        let peer = rig.join();
        if we_begin {
            rig.fars[0].send(&[frame(1, b""), frame(2, b"")].concat());
            rig.until(|rig| rig.fars[0].ended.is_some());
        }
        rig.fars[0].hang_up();
        rig.until_closes(1);
        rig.net.to(peer).close();
        rig.net.to(peer).abort();
        rig.idle();
        let expected: &[_] = if we_begin { &["frame 1", "closed: local"] } else { &["closed: peer_closed"] };
        assert_eq!(rig.story_of(peer)[1..], *expected);
        assert!(rig.net.is_empty());
    }
}

/// Wine 8 turns a reset into a plain end of stream, so a socket of std shows what the system says.
#[test]
fn a_reset_is_reported_with_the_systems_error() {
    let (mut rig, listener) = (Rig::new(patient()), TcpListener::bind("127.0.0.1:0").unwrap());
    rig.join();
    rig.addr = listener.local_addr().unwrap();
    rig.knock();
    let mut plain = listener.accept().unwrap().0;
    rig.fars.iter_mut().for_each(Far::reset);
    rig.until_closes(1);
    match (plain.read(&mut [0]), &rig.closes[0].reason) {
        (Err(expected), Reason::Io(error)) => assert_eq!(error.raw_os_error(), expected.raw_os_error()),
        (Ok(0), Reason::PeerClosed) if cfg!(windows) => {}
        mismatch => panic!("{mismatch:?}"),
    }
}

#[test]
fn frames_before_a_broken_header_are_delivered() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.fars[0].send(&[frame(1, b""), vec![0xff; HEADER], frame(2, b"")].concat());
    rig.until_closes(1);
    assert_eq!(rig.story_of(peer), ["accepted", "frame 1", "closed: protocol"]);
    assert!(matches!(rig.closes[0].reason, Reason::Protocol(Error::TooLarge { .. })));
}

#[test]
fn a_newcomer_in_a_closed_peers_slot_gets_nothing_of_the_old_peers() {
    let mut rig = Rig::new(patient());
    let (x, y) = (rig.join(), rig.join());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = listener.local_addr().unwrap();
    // Both have frames in hand, and are resumed together. Between the next two of `x`, the slot of `y` comes free.
    rig.on(move |event, out| match event {
        Event::Frame(frame) if frame.header.id == 1 => out.pause(),
        Event::Frame(frame) if frame.header.id == 2 => out.to(y).abort(),
        Event::Frame(_) => _ = out.connect(addr, patient()),
        _ => {}
    });
    rig.fars.iter_mut().for_each(|far| far.send(&[frame(1, b""), frame(2, b""), frame(3, b"")].concat()));
    rig.until(|rig| rig.frames.len() == 2);
    rig.net.to(x).resume();
    rig.net.to(y).resume();
    rig.pick_up(&listener);
    let newcomer = rig.net.peers().find(|&peer| peer != x).unwrap();
    assert_eq!([y.to_string(), newcomer.to_string()], ["peer 1.0", "peer 1.1"]);

    assert_eq!(rig.net.to(y).state(), State::Closed);
    assert_eq!(rig.net.to(y).try_send(&Frame::new(4, b"")), Err(TrySendError::Closed));
    rig.net.to(y).send(&Frame::new(4, b"")).unwrap();
    rig.net.to(y).close();
    rig.net.to(newcomer).send(&Frame::new(5, b"")).unwrap();
    rig.until(|rig| rig.fars[2].inbox.len() >= HEADER);
    assert_eq!(rig.fars[2].inbox, frame(5, b""));
    assert_eq!(rig.story_of(y), ["accepted", "frame 1", "closed: aborted"]);
    assert_eq!(rig.story_of(newcomer), ["connected"]);
}

#[test]
fn a_shutdown_stops_accepting_and_flushes() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.fars[0].read_step = 0;
    let sent = rig.clog(peer);
    rig.net.shutdown(NEVER);
    rig.fars[0].read_step = MIB;
    rig.until(|rig| rig.fars[0].ended.is_some());
    assert!(rig.fars[0].inbox == sent && !rig.net.is_empty());
    rig.fars[0].hang_up();
    rig.until(|rig| rig.net.is_empty());
    assert_eq!(rig.story_of(peer), ["accepted", "closed: local"]);
    // As a restarted server would, while the old connection is still in TIME_WAIT.
    rig.until(|rig| rig.net.listen(rig.addr, LAYOUT).is_ok());
}

#[test]
fn a_shutdown_ends_by_its_deadline() {
    let mut rig = Rig::new(patient());
    let (stalled, _lingering) = (rig.join(), rig.join());
    rig.fars[0].read_step = 0;
    rig.clog(stalled);
    rig.net.shutdown(SOON);
    rig.until(|rig| rig.net.is_empty());
    assert_eq!(Vec::from_iter(rig.net.counters().closes), [("close_timeout", 2)]);
    assert_eq!(rig.closes.iter().filter(|closed| closed.unsent > 0).count(), 1);
}

#[test]
fn dropping_a_loop_writes_what_is_queued() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.net.to(peer).send(&Frame::new(1, b"bye")).unwrap();
    rig.net = framewire_mio::Net::with_data().unwrap();
    rig.until(|rig| rig.fars[0].ended.is_some());
    assert_eq!(rig.fars[0].inbox, frame(1, b"bye"));
}
