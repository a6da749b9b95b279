//! Requests and responses.

use crate::rig::*;
use framewire::{Error, Heartbeat, Ticket, Wire};
use framewire_mio::{Config, Event, Peer, Reconnect};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

#[derive(Wire)]
#[wire(id = 1, reply = Answer)]
struct Ask(u8);

#[derive(Wire)]
#[wire(id = 2)]
struct Answer(u8);

#[derive(Wire)]
#[wire(id = 3, reply = Answer)]
struct Upload<'a>(&'a str);

fn answer(seq: u8, value: u8) -> Vec<u8> {
    [header(1, 2, seq), vec![value]].concat()
}

/// Makes a call to the first far end, and returns it with the `seq` that arrived there.
fn ask(rig: &mut Rig, peer: Peer, timeout: Duration) -> (Ticket, u8) {
    rig.fars[0].inbox.clear();
    let ticket = rig.net.to(peer).call(&Ask(0), timeout).unwrap().ticket();
    rig.until(|rig| rig.fars[0].inbox.len() > HEADER);
    (ticket, rig.fars[0].inbox[HEADER - 1])
}

#[test]
fn call_ids_wrap_around_one_that_is_pending() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    let (first, first_seq) = ask(&mut rig, peer, NEVER);
    for _ in 0..600 {
        let (ticket, seq) = ask(&mut rig, peer, NEVER);
        assert!(seq != 0 && seq != first_seq);
        rig.fars[0].send(&answer(seq, 0));
        rig.until(|rig| !rig.replies.is_empty());
        assert_eq!(rig.replies.pop(), Some((ticket, Ok(vec![0]))));
    }
    rig.fars[0].send(&answer(first_seq, 1));
    rig.until(|rig| !rig.replies.is_empty());
    assert_eq!(rig.replies, [(first, Ok(vec![1]))]);
}

#[test]
fn a_call_is_refused_when_every_call_id_is_in_use() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    let refusal = (0..1000).find_map(|_| rig.net.to(peer).call(&Ask(0), NEVER).err());
    assert_eq!(refusal, Some(Error::TooManyCalls { pending: 255 }));
}

#[test]
fn a_broken_link_ends_sent_half_written_and_queued_calls_before_its_own_event() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    let (sent, _) = ask(&mut rig, peer, NEVER);
    rig.fars[0].read_step = 0;
    let half_written = rig.net.to(peer).call(&Upload(&"x".repeat(12 * MIB)), NEVER).unwrap().ticket();
    let queued = rig.net.to(peer).call(&Ask(0), NEVER).unwrap().ticket();
    rig.turn();
    assert!(rig.net.to(peer).is_backed_up());
    rig.fars[0].reset();
    rig.until_closes(1);
    rig.idle();
    rig.replies.sort_by_key(|reply| reply.0.serial());
    assert_eq!(rig.replies, [sent, half_written, queued].map(|ticket| (ticket, Err("Lost".into()))));
    assert_eq!(rig.story_of(peer), ["accepted", "reply", "reply", "reply", "closed: io"]);
    assert_eq!(rig.net.to(peer).call(&Ask(0), NEVER), Err(Error::Closed));
}

#[test]
fn a_late_reply_completes_no_call() {
    for (timeout, ending) in [(SOON, "Timeout"), (NEVER, "Cancelled")] {
        let mut rig = Rig::new(patient());
        let peer = rig.join();
        let (old, old_seq) = ask(&mut rig, peer, timeout);
        assert!(timeout == SOON || rig.net.sender().cancel(old));
        rig.until(|rig| !rig.replies.is_empty());
        let (new, new_seq) = ask(&mut rig, peer, NEVER);
        rig.fars[0].send(&[answer(old_seq, 1), answer(new_seq, 2)].concat());
        rig.until(|rig| rig.replies.len() == 2);
        assert_eq!(rig.replies, [(old, Err(ending.into())), (new, Ok(vec![2]))]);
        assert!(rig.closes.is_empty());
    }
}

#[test]
fn a_late_answer_reaches_its_caller_or_nobody() {
    let reconnect = Some(Reconnect { first_wait: Duration::ZERO, ..Reconnect::default() });
    // The next link is a new peer in the same slot, or the same peer after a reconnect.
    for dials in [false, true] {
        let (mut rig, listener) = (Rig::new(patient()), TcpListener::bind("127.0.0.1:0").unwrap());
        let (keep, kept) = mpsc::channel();
        rig.on(move |event, out| {
            if let Event::Frame(frame) = event {
                keep.send(out.reply_to(frame, &frame.decode::<Ask>().unwrap())).unwrap();
            }
        });
        if dials {
            rig.net.connect(listener.local_addr().unwrap(), Config { reconnect, ..patient() });
        }
        for far in 0..2 {
            rig.fars.iter_mut().for_each(Far::hang_up);
            rig.until_closes(far);
            if dials {
                rig.pick_up(&listener)
            } else {
                _ = rig.join()
            }
            rig.fars[far].send(&[header(1, 1, 42), vec![0]].concat());
            rig.until(|rig| rig.frames.len() > far);
        }
        for (caller, value) in kept.try_iter().zip(0..) {
            rig.net.sender().reply(caller, &Answer(value)).unwrap();
        }
        rig.until(|rig| rig.fars[1].inbox.len() > HEADER);
        assert_eq!(rig.fars[1].inbox, answer(42, 1));
        assert_eq!(rig.net.counters().frames_dropped, 1);
    }
}

#[test]
fn an_answered_ping_gives_the_round_trip() {
    let mut rig = Rig::new(patient());
    rig.on(|event, out| {
        if let Event::Frame(frame) = event
            && let Ok(ask) = frame.decode::<Ask>()
        {
            out.answer(frame, &ask, &Answer(0)).unwrap();
        }
    });
    let heartbeat = Heartbeat::OFF.with_ping_call(&Ask(0), SOON).unwrap();
    let peer = rig.net.connect(rig.addr, Config { heartbeat, ..patient() }).peer();
    assert_eq!(rig.net.to(peer).round_trip(), None);
    rig.until(|rig| rig.net.to(peer).round_trip().is_some());
    assert_eq!(rig.story_of(peer), ["connected", "frame 2"]);
}
