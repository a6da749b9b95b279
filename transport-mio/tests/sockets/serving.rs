//! Listeners, and what the loop offers beside frames: data, timers, other threads and counters.

use crate::rig::*;
use framewire::{Frame, Layout};
use framewire_mio::{Event, Net, State};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::TrySendError;
use std::time::{Duration, Instant};

#[test]
fn a_users_own_listener_is_served() {
    let mut rig = Rig::new(patient());
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    rig.addr = socket.local_addr().unwrap();
    assert_eq!(rig.net.listen_on(socket, LAYOUT).unwrap().addr(), rig.addr);
    rig.on(echo);
    rig.join();
    rig.assert_echoes(0);
}

#[test]
fn listening_takes_the_first_address_that_is_free() {
    let mut rig = Rig::new(patient());
    assert_eq!(rig.net.listen(rig.addr, LAYOUT).unwrap_err().kind(), std::io::ErrorKind::AddrInUse);
    assert!(rig.net.listen(&[][..], LAYOUT).is_err());
    let second = rig.net.listen(&[rig.addr, "127.0.0.1:0".parse().unwrap()][..], LAYOUT).unwrap();
    assert_ne!(second.addr(), rig.addr);
}

#[test]
fn more_clients_than_the_usual_backlog_wait_to_be_accepted() {
    let mut rig = Rig::new(patient());
    for _ in 0..300 {
        TcpStream::connect_timeout(&rig.addr, PATIENCE).unwrap();
    }
    rig.until_closes(300);
}

#[test]
fn each_listener_has_its_layout_and_its_broadcasts() {
    let mut rig = Rig::new(patient());
    let first = rig.join();
    let other = rig.net.listen("127.0.0.1:0", Layout::ET5).unwrap();
    rig.addr = other.addr();
    let second = rig.join();
    let max_bodies = [first, second].map(|peer| rig.net.to(peer).layout().map(Layout::max_body));
    assert_eq!(max_bodies, [Some(16 * MIB), Some(65_533)]);

    assert!(rig.net.sender().broadcast(&Frame::new(1, &[0; 70_000])).is_err());
    rig.net.sender().broadcast_to(other, &Frame::new(2, b"b")).unwrap();
    rig.net.sender().broadcast(&Frame::new(3, b"c")).unwrap();
    rig.until(|rig| rig.fars[0].inbox.len() >= 8 && rig.fars[1].inbox.len() >= 10);
    assert_eq!(rig.fars[0].inbox, frame(3, b"c"));
    assert_eq!(rig.fars[1].inbox, b"\x03\0\x02\0b\x03\0\x03\0c");
}

#[test]
fn a_peers_data_lasts_through_its_close_and_never_reaches_the_next() {
    let mut rig = Rig::new(patient());
    let (report, totals) = std::sync::mpsc::channel();
    rig.on(move |event, out| match event {
        Event::Frame(frame) => *out.data().unwrap() += frame.header.id,
        Event::Closed(_) => report.send(*out.data().unwrap()).unwrap(),
        _ => {}
    });
    for far in 0..2 {
        let peer = rig.join();
        assert_eq!(rig.net.to(peer).set_data(100), Some(0));
        rig.fars[far].send(&[frame(1, b""), frame(20, b"")].concat());
        rig.fars[far].hang_up();
        rig.until_closes(far + 1);
        assert_eq!(totals.try_recv(), Ok(121));
        assert_eq!(rig.net.to(peer).set_data(5), None);
        assert!(rig.net.to(peer).layout().is_none());
    }
    assert_eq!(rig.net.sender().data(), None);
}

#[test]
fn a_peer_tells_its_addresses() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    assert_eq!(rig.net.to(peer).state(), State::Connected);
    assert_eq!(rig.net.to(peer).addr(), rig.fars[0].stream().local_addr().ok());
    assert_eq!(rig.net.to(peer).local_addr(), Some(rig.addr));
}

#[test]
fn timers_wake_a_poll_in_order_and_never_early() {
    let mut net = Net::new().unwrap();
    let start = Instant::now();
    let [first, cancelled, second] = [1, 2, 3].map(|times| net.sender().after(SOON * times));
    net.sender().after(Duration::MAX);
    assert!(net.sender().cancel_timer(cancelled));
    for (timer, times) in [(first, 1), (second, 3)] {
        let due = loop {
            match net.next_event() {
                Some((Event::Timer(due), _)) => break due,
                _ => net.poll(None).unwrap(),
            }
        };
        assert!(due == timer && start.elapsed() >= SOON * times);
    }
    assert!(!net.sender().cancel_timer(first));
}

#[test]
fn a_peers_timer_repeats_until_the_peer_ends() {
    let mut rig = Rig::new(patient());
    let peer = rig.join();
    rig.net.to(peer).every(Duration::from_millis(1));
    rig.until(|rig| rig.story.len() > 3);
    assert_eq!(rig.story_of(peer)[..4], ["accepted", "timer", "timer", "timer"]);
    rig.net.to(peer).abort();
    rig.join();
    let events = rig.story.len();
    rig.idle();
    assert_eq!(rig.story.len(), events);
}

#[test]
fn other_threads_wake_the_loop_for_all_that_they_send() {
    let mut net = Net::new().unwrap();
    let (remote, jobs) = net.channel(4);
    for thread in 0..3 {
        let remote = remote.clone();
        std::thread::spawn(move || (0..500).for_each(|job| remote.send((thread, job)).unwrap()));
    }
    net.sender().after(PATIENCE);
    let mut next = [0; 3];
    while next != [500; 3] {
        net.poll(None).unwrap();
        while let Some((event, _)) = net.next_event() {
            assert!(matches!(event, Event::Woken), "a wake-up was lost after {next:?}");
            for (thread, job) in jobs.try_iter() {
                assert_eq!(job, next[thread]);
                next[thread] += 1;
            }
        }
    }
    assert_eq!([(); 5].map(|()| remote.try_send((0, 0)))[3..], [Ok(()), Err(TrySendError::Full((0, 0)))]);
    drop((net, jobs));
    assert!(remote.send((0, 0)).is_err());
}

#[test]
fn counters_follow_frames_bytes_and_closes() {
    let mut rig = Rig::new(patient());
    rig.on(echo);
    let peers = [(); 3].map(|()| rig.join());
    rig.assert_echoes(0);
    rig.fars[0].hang_up();
    rig.net.to(peers[1]).abort();
    rig.until_closes(2);
    for peer in peers {
        rig.net.to(peer).send(&Frame::new(1, b"abc")).unwrap();
    }
    let now = rig.net.counters();
    assert_eq!((now.peers, now.frames_in, now.frames_out, now.frames_dropped), (1, 1, 2, 2));
    assert_eq!((now.bytes_in, now.bytes_out, now.queued_bytes), (11, 11, 10));
    assert_eq!(Vec::from_iter(now.closes), [("aborted", 1), ("peer_closed", 1)]);
}
