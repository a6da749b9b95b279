//! Bytes in motion: slow readers, floods, pauses and large frames.

use crate::rig::*;
use framewire::Frame;
use framewire_mio::{Config, Event, Limits, Net, Sender, TrySendError};
use std::time::{Duration, Instant};

#[test]
fn frames_cut_anywhere_arrive_once_and_in_order() {
    let mut rig = Rig::new(patient());
    rig.on(echo);
    rig.join();
    let stream: Vec<u8> = (0..1000).flat_map(|id| frame(id, &pattern(usize::from(id) % 9))).collect();
    rig.fars[0].write_step = 1;
    rig.fars[0].send(&stream);
    rig.until(|rig| {
        let far = &mut rig.fars[0];
        far.write_step = far.write_step % 7 + 1;
        far.inbox.len() >= stream.len()
    });
    assert!(rig.fars[0].inbox == stream);
}

/// Windows reports nothing more after a read that was short but did not block.
#[test]
fn input_after_a_short_read_is_noticed() {
    let mut rig = Rig::new(patient());
    rig.on(echo);
    rig.join();
    (0..50).for_each(|_| rig.assert_echoes(0));
}

#[test]
fn a_stalled_reader_holds_nobody_up_and_is_closed_at_its_limit() {
    let mut rig = Rig::new(patient());
    rig.on(echo);
    let (stalled, _) = (rig.join(), rig.join());
    rig.fars[0].read_step = 0;
    rig.clog(stalled);
    rig.assert_echoes(1);
    assert!(rig.polls_while_waiting(4 * SOON) < 100);
    assert_eq!(rig.net.to(stalled).try_send(&Frame::new(1, b"")), Err(TrySendError::Full));

    let body = pattern(MIB / 16);
    rig.until(|rig| rig.net.to(stalled).send(&Frame::new(1, &body)).is_ok() && !rig.closes.is_empty());
    assert_eq!(rig.story_of(stalled), ["accepted", "closed: queue_full"]);
    assert_eq!(rig.closes[0].unsent / MIB, 16);
    rig.assert_echoes(1);
}

#[test]
fn a_peer_that_cannot_keep_up_with_broadcasts_is_closed_alone() {
    let mut rig = Rig::new(Config { queue_limit: MIB, ..patient() });
    let (stalled, _) = (rig.join(), rig.join());
    rig.fars[0].read_step = 0;
    let (body, mut sent) = (pattern(50_000), 0);
    while rig.closes.is_empty() {
        assert!(sent < 2000);
        rig.net.sender().broadcast(&Frame::new(1, &body)).unwrap();
        sent += 1;
        rig.until(|rig| rig.fars[1].inbox.len() >= sent * (HEADER + body.len()));
    }
    assert_eq!(rig.story_of(stalled), ["accepted", "closed: queue_full"]);
    assert!(rig.fars[1].inbox == frame(1, &body).repeat(sent));
}

#[test]
fn a_peer_that_reads_its_replies_slowly_is_slowed_and_not_closed() {
    let mut rig = Rig::new(Config { queue_limit: MIB / 4, ..patient() });
    rig.on(echo);
    let peer = rig.join();
    let stream = frame(1, &pattern(10_000)).repeat(2400);
    rig.fars[0].read_step = 0;
    rig.fars[0].send(&stream);
    rig.until(|rig| rig.net.to(peer).is_backed_up());
    rig.idle();
    rig.fars[0].read_step = 32 << 10;
    rig.until(|rig| {
        assert!(rig.net.counters().queued_bytes < 80_000 && rig.closes.is_empty());
        rig.fars[0].inbox.len() >= stream.len()
    });
    assert!(rig.fars[0].inbox == stream);
}

#[test]
fn a_full_queue_is_followed_by_drained() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.fars[0].read_step = 0;
    let sent = rig.clog(peer);
    rig.story.clear();
    rig.fars[0].read_step = MIB;
    rig.until(|rig| !rig.story.is_empty());
    assert_eq!(rig.story, [(peer, "drained".into())]);
    assert_eq!(rig.net.to(peer).try_send(&Frame::new(1, b"")), Ok(()));
    rig.until(|rig| rig.fars[0].inbox.len() >= sent.len() + HEADER);
    assert!(rig.fars[0].inbox == [sent, frame(1, b"")].concat());
}

#[test]
fn a_pause_stops_frames_at_once_and_holds_the_sender_back() {
    let mut rig = Rig::new(patient());
    rig.on(|event, out| {
        if matches!(event, Event::Frame(frame) if frame.header.id == 1) {
            out.pause();
        }
    });
    let peer = rig.join();
    rig.fars[0].send(&[frame(1, b""), frame(2, b""), frame(3, &pattern(MIB)).repeat(8)].concat());
    rig.until(|rig| !rig.frames.is_empty());
    rig.idle();
    assert!(rig.polls_while_waiting(SOON) < 100);
    assert!(rig.frames.len() == 1 && rig.net.counters().bytes_in < MIB as u64);
    rig.net.to(peer).resume();
    rig.until(|rig| rig.frames.len() == 10);
    assert_eq!(Vec::from_iter(rig.frames.iter().map(|frame| frame.0)), [1, 2, 3, 3, 3, 3, 3, 3, 3, 3]);
}

#[test]
fn a_flood_keeps_to_the_budget_starves_nobody_and_arrives_whole() {
    const FLOOD: usize = 30_000;
    let mut rig = Rig::with_limits(patient(), Limits { budget: 200, ..Limits::default() });
    let (flooder, pinger) = (rig.join(), rig.join());
    // Pausing at the first of two pings leaves the second in hand, however late the system reports sockets.
    rig.on(move |event, out| {
        if matches!(event, Event::Frame(frame) if frame.header.id == 1) {
            out.pause();
        }
    });
    rig.fars[1].send(&[frame(1, b""), frame(2, b"")].concat());
    rig.until(|rig| rig.frames.len() == 1);
    rig.fars[0].send(&frame(3, b"").repeat(FLOOD));
    rig.until(|rig| rig.frames.len() > 1);

    rig.net.to(pinger).resume();
    rig.net.to(pinger).after(Duration::ZERO);
    std::thread::sleep(Duration::from_millis(2));
    (0..3).for_each(|_| rig.turn());
    assert_eq!(rig.story_of(pinger), ["accepted", "frame 1", "timer", "frame 2"]);

    let mut events = rig.story.len();
    rig.until(|rig| {
        assert!(rig.story.len() - std::mem::replace(&mut events, rig.story.len()) <= 200);
        rig.frames.len() == FLOOD + 2
    });
    assert_eq!(rig.story_of(flooder).len(), 1 + FLOOD);
}

#[test]
fn events_that_are_not_taken_wait_for_the_next_poll() {
    let mut rig = Rig::new(patient());
    rig.join();
    rig.fars[0].send(&Vec::from_iter((0..100).flat_map(|id| frame(id, b""))));
    let (start, mut ids) = (Instant::now(), Vec::new());
    while ids.len() < 100 {
        rig.net.poll(Some(PATIENCE)).unwrap();
        assert!(start.elapsed() < PATIENCE, "the poll slept on events after {ids:?}");
        if let Some((Event::Frame(frame), _)) = rig.net.next_event() {
            ids.push(frame.header.id);
        }
    }
    assert!(ids.into_iter().eq(0..100));
}

#[test]
fn a_16_mib_frame_in_small_pieces_moves_only_when_its_buffer_doubles() {
    let mut rig = Rig::new(patient());
    rig.join();
    let body = pattern(16 * MIB);
    rig.fars[0].write_step = 1400;
    rig.fars[0].send(&frame(1, &body));
    let (mut peak, mut growths) = (0, 0);
    rig.until(|rig| {
        let bytes = rig.net.counters().buffer_bytes;
        (peak, growths) = (peak.max(bytes), growths + usize::from(bytes > peak));
        !rig.frames.is_empty()
    });
    assert!(rig.frames == [(1, body)]);
    // The last buffer has 32 MiB, and those that it outgrew stay pooled for a while.
    assert!(growths <= 20 && peak <= 65 * MIB, "{growths} growths, to {peak} bytes");
}

#[test]
fn two_loops_that_each_pipeline_100_mb_of_requests_both_finish() {
    const REQUESTS: u32 = 10_000;
    let body = pattern(10_000);
    let mut nets = [(); 2].map(|()| Net::<u32>::with_data().unwrap());
    let addr = nets[0].listen("127.0.0.1:0", patient()).unwrap().addr();
    nets[1].connect(addr, patient());
    let pipeline = |out: &mut Sender<'_, u32>| {
        while out.data() < Some(&mut { REQUESTS }) && out.try_send(&Frame::new(1, &body)).is_ok() {
            *out.data().unwrap() += 1;
        }
    };
    let (start, mut answers) = (Instant::now(), [0; 2]);
    while answers != [REQUESTS; 2] {
        assert!(start.elapsed() < PATIENCE, "stuck after {answers:?} answers: {nets:?}");
        for (net, answers) in nets.iter_mut().zip(&mut answers) {
            net.poll(Some(Duration::from_millis(1))).unwrap();
            while let Some((event, mut out)) = net.next_event() {
                match event {
                    Event::Accepted(_) | Event::Connected | Event::Drained => pipeline(&mut out),
                    Event::Frame(frame) if frame.header.id == 1 => out.send(&Frame::new(2, frame.body)).unwrap(),
                    Event::Frame(frame) => *answers += u32::from(frame.body == body),
                    event => panic!("{event:?}"),
                }
            }
        }
    }
}
