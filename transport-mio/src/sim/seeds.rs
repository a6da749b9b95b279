//! Random users and random peers, on a system with random faults.
//!
//! Each seed has three acts. In the storm anything happens. In the calm the faults stop and the clock stands still, so
//! whatever stays undone was forgotten. Then the loop shuts down, and must leave nothing behind.

use super::far::{ANSWER, ASK, Answer, DATA, Far, LAYOUT, MAX_BODY, Note, PING};
use super::ledger::Ledger;
use super::world::{Manner, Status, Wire, World, world};
use crate::{
    Closed, Config, Event, Limits, Listener, Net, Peer, Reason, Reconnect, Sender, State, Timer, TrySendError,
};
use fastrand::Rng;
use framewire::{CallError, Error, Heartbeat, Reply};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[test]
fn frames_calls_and_peers_end_once_under_any_faults() {
    let number = |name| std::env::var(name).ok().map(|text| text.trim().parse::<u64>().expect(name));
    if let Some(seed) = number("FRAMEWIRE_SEED") {
        return drop(run(seed, true));
    }
    let (count, mut seen) = (number("FRAMEWIRE_SEEDS").unwrap_or(3000), BTreeSet::new());
    for seed in 0..count {
        let outcome = std::panic::catch_unwind(|| run(seed, false));
        seen.extend(outcome.unwrap_or_else(|_| panic!("replay this failure with FRAMEWIRE_SEED={seed}")));
    }
    assert!(count < 3000 || seen.len() == 12, "some reason for a close never came up beside {seen:?}");
}

/// Runs one seed, and returns the reasons for which links ended.
fn run(seed: u64, trace: bool) -> Vec<&'static str> {
    let mut rng = Rng::with_seed(seed);
    let manner = pick(&mut rng, [Manner::Linux, Manner::Windows]);
    world(|world| *world = World { flaky: true, ..World::new(rng.u64(..), manner) });
    let limits = Limits {
        connections: pick(&mut rng, [4, 100, 100]),
        buffer_memory: pick(&mut rng, [300 << 10, 1 << 30, 1 << 30]),
        budget: pick(&mut rng, [1, 7, 100, 16_384, 16_384]),
    };
    let mut net = Net::with_limits(limits).unwrap();
    let mut user = User { large: pick(&mut rng, [4, 30, 1000, 1000]), rng, limits, trace, ..User::default() };
    for _ in 0..2 {
        let config = user.config();
        user.doors.push((net.listen("127.0.0.1:0", config.clone()).unwrap(), !config.heartbeat.is_off()));
    }
    user.storm(&mut net);
    user.calm(&mut net);
    user.shut_down(&mut net);
    net.counters().closes.into_keys().collect()
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

/// The wire of a peer's present link or attempt. A wire loses its token when its end is reported.
fn wire_of(peer: Peer) -> Option<usize> {
    world(|world| world.wires.iter().position(|wire| wire.token == Some(peer.index as usize)))
}

fn now() -> Duration {
    world(|world| world.now)
}

#[derive(Default)]
struct User {
    rng: Rng,
    limits: Limits,
    trace: bool,
    /// One frame in this many is large.
    large: u32,
    /// Whether handlers do nothing but keep the books.
    quiet: bool,
    serial: u32,
    /// Each listener, and whether it pings.
    doors: Vec<(Listener, bool)>,
    peers: BTreeMap<Peer, Ledger>,
    gone: Vec<Peer>,
    fars: Vec<Far>,
    timers: BTreeMap<Timer, (Peer, Duration)>,
}

/// The three acts.
impl User {
    fn storm(&mut self, net: &mut Net<Option<Peer>>) {
        for _ in 0..self.rng.usize(10..80) {
            for _ in 0..self.rng.usize(..6) {
                self.disturb();
            }
            for _ in 0..self.rng.usize(..3) {
                self.act(&mut net.sender());
            }
            net.poll(Some(Duration::from_millis(self.rng.u64(..5)))).unwrap();
            let events = pick(&mut self.rng, [0, 2, 1000, 1000, 1000]);
            self.take_events(net, events);
        }
    }

    fn calm(&mut self, net: &mut Net<Option<Peer>>) {
        self.quiet = true;
        world(|world| (world.flaky, world.out_of_descriptors) = (false, false));
        self.fars.iter_mut().for_each(|far| far.stalled = false);
        for (&peer, ledger) in &mut self.peers {
            ledger.paused = false;
            net.to(peer).resume();
        }
        self.come_to_rest(net);
        for (&peer, ledger) in &self.peers {
            let Some(wire) = ledger.wire else { continue };
            assert_eq!(net.to(peer).state(), State::Connected, "{peer} hangs");
            assert_eq!(self.fars[wire].owed, [], "{peer} has frames that were not delivered");
            assert!(!ledger.awaits_drained, "{peer} was never drained");
            world(|world| {
                assert!(!world.wires[wire].is_ending() && !self.fars[wire].sent_garbage, "{peer} should have ended");
                assert_eq!(ledger.check_order(&world.wires[wire]), ledger.taken.len(), "{peer} has unwritten frames");
            });
        }
    }

    fn shut_down(&mut self, net: &mut Net<Option<Peer>>) {
        self.quiet = false;
        for _ in 0..5 {
            self.act(&mut net.sender());
        }
        self.quiet = true;
        self.take_events(net, usize::MAX);
        let deadline = now() + Duration::from_secs(1);
        net.shutdown(Duration::from_secs(1));
        self.peers.values_mut().for_each(|ledger| ledger.closed_by_us = true);
        if self.rng.bool() {
            self.come_to_rest(net);
        }
        for polls in 0.. {
            let before = now();
            net.poll(None).unwrap();
            self.take_events(net, usize::MAX);
            assert!(net.is_empty() || now() <= deadline + Duration::from_millis(1), "the shutdown is late");
            assert!(polls < 100_000, "the loop spins");
            if world(|world| world.slept) && now() == before {
                break;
            }
        }
        assert!(self.peers.is_empty() && net.is_empty(), "some peer never closed");
        assert!(self.timers.values().all(|(peer, _)| *peer != Peer::NONE), "some timer never fired");
        assert!(world(|world| world.wires.iter().all(|wire| wire.dropped)), "some socket is still open");
        let (counters, pool) = (net.counters(), &net.sender().hub.pool);
        assert!(matches!(pool.lent_bytes, 0 | 131_072) && !pool.wants_trim(), "buffers did not return: {counters:?}");
        assert_eq!(counters.bytes_out, world(|world| world.wires.iter().map(|wire| wire.written.len() as u64).sum()));
    }

    /// Lets the far ends behave and the loop run, in no time, until neither has anything to do.
    fn come_to_rest(&mut self, net: &mut Net<Option<Peer>>) {
        let mut idle_polls = 0;
        for polls in 0.. {
            assert!(polls < 100_000, "the loop never comes to rest");
            let before = net.counters();
            world(|world| {
                self.fars.resize_with(world.wires.len(), Far::default);
                for (wire, far) in world.wires.iter_mut().zip(&mut self.fars).filter(|(wire, _)| !wire.dropped) {
                    if wire.status == Status::Connecting {
                        wire.set(Status::Up);
                    }
                    wire.window = wire.window.max(30_000);
                    far.receive(wire, usize::MAX);
                    far.transmit(wire, usize::MAX);
                    if wire.shut && !wire.far_shut {
                        wire.shut_far_side();
                    }
                }
            });
            net.poll(Some(Duration::ZERO)).unwrap();
            let events = self.take_events(net, usize::MAX);
            idle_polls = if events == 0 && net.counters() == before { idle_polls + 1 } else { 0 };
            if idle_polls == 3 {
                return;
            }
        }
    }
}

/// The far ends and the system.
impl User {
    fn disturb(&mut self) {
        let (note, choice) = (self.note(DATA), self.rng.u32(..100));
        let len = pick(&mut self.rng, [1, 7, 100, 5000, usize::MAX, usize::MAX]);
        world(|world| {
            world.window = pick(&mut self.rng, [7, 1000, 30_000, 1 << 20]);
            match choice {
                0..8 => _ = world.knock(self.rng.usize(..2)),
                8 => world.now += Duration::from_millis(pick(&mut self.rng, [30, 300, 3000, 100_000])),
                9 => world.out_of_descriptors ^= true,
                _ => {}
            }
            self.fars.resize_with(world.wires.len(), Far::default);
            let open: Vec<_> = (0..world.wires.len()).filter(|&at| !world.wires[at].dropped).collect();
            let Some(at) = self.rng.choice(open) else { return };
            let (wire, far) = (&mut world.wires[at], &mut self.fars[at]);
            match (wire.status, choice) {
                (Status::Connecting, _) => wire.set(if choice % 4 == 0 { Status::Refused } else { Status::Up }),
                (Status::Refused | Status::Reset, _) => {}
                (_, 10..12) => wire.set(Status::Reset),
                (_, 12..14) => {
                    far.transmit(wire, len);
                    wire.shut_far_side();
                }
                (_, 14) if !wire.far_shut => far.queue_garbage(),
                (_, 15..18) => far.stalled ^= true,
                (_, 18..50) => {
                    let burst = if note.len < 100 { pick(&mut self.rng, [1, 1, 1, 12]) } else { 1 };
                    (0..burst).for_each(|more| far.queue(wire, Note { serial: note.serial + (more << 20), ..note }, 0));
                    far.transmit(wire, len);
                }
                _ => {
                    far.receive(wire, len);
                    far.transmit(wire, len);
                }
            }
        });
    }

    fn note(&mut self, id: u32) -> Note {
        let most =
            if self.rng.u32(..self.large) == 0 { pick(&mut self.rng, [70_000, 70_000, MAX_BODY - 4]) } else { 60 };
        self.serial += 1;
        Note { id, serial: self.serial, len: self.rng.usize(..=most) }
    }

    fn span(&mut self) -> Duration {
        let [short, medium, long] = [20, 500, 30_000].map(Duration::from_millis);
        pick(&mut self.rng, [Duration::ZERO, short, short, medium, medium, long, long, long, long])
    }

    fn config(&mut self) -> Config {
        let heartbeat = Heartbeat::OFF.with_ping(&PING, Duration::from_millis(15)).unwrap();
        let heartbeat = heartbeat.with_read_idle(self.span()).with_write_idle(self.span());
        let reconnect = Reconnect { first_wait: Duration::from_millis(4), ..Reconnect::default() };
        Config {
            heartbeat: pick(&mut self.rng, [heartbeat, Heartbeat::OFF, Heartbeat::OFF, Heartbeat::OFF]),
            reconnect: pick(&mut self.rng, [None, Some(reconnect), Some(Reconnect { retries: Some(1), ..reconnect })]),
            queue_limit: pick(&mut self.rng, [0, 200_000, usize::MAX]),
            connect_timeout: self.span(),
            frame_timeout: self.span(),
            send_timeout: self.span(),
            close_timeout: self.span(),
            ..LAYOUT.into()
        }
    }
}

/// The user of the loop.
impl User {
    /// Does one thing, to the peer of the event, to another, or to one that has gone.
    fn act(&mut self, out: &mut Sender<'_, Option<Peer>>) {
        let peer = match self.rng.u32(..10) {
            0..5 if out.peer() != Peer::NONE => Some(out.peer()),
            5 => self.rng.choice(&self.gone).copied(),
            _ => self.rng.choice(self.peers.keys()).copied(),
        };
        let (peer, choice, span) = (peer.unwrap_or(Peer::NONE), self.rng.u32(..100), self.span());
        let note = self.note(if (50..65).contains(&choice) { ASK } else { DATA });
        let (mut out, mut nobody) = (out.to(peer), Ledger::default());
        if self.trace {
            println!("{:?}: act {choice} on {peer}, {:?}, with {note:?}", now(), out.state());
        }
        let ledger = self.peers.get_mut(&peer).unwrap_or(&mut nobody);
        let is_open = out.state() == State::Connected || (out.state() == State::Connecting && ledger.links_ended == 0);
        let mut book = |taken: bool| {
            ledger.sent_bytes += note.size();
            ledger.taken.extend(taken.then_some(note));
        };
        match choice {
            0..40 => {
                out.send(&note).unwrap();
                book(is_open);
                ledger.awaits_drained |= out.is_backed_up();
            }
            40..50 => match out.try_send(&note) {
                Ok(()) => book(true),
                Err(TrySendError::Full) => ledger.awaits_drained = true,
                Err(error) => assert!(error == TrySendError::Closed && (!is_open || out.state() != State::Connected)),
            },
            50..65 => match out.call(&note, span) {
                Ok(call) => {
                    book(true);
                    ledger.calls.push((call.ticket(), note.serial, now() + span));
                }
                Err(error) => assert!(error == Error::Closed && (!is_open || out.state() != State::Connected)),
            },
            65..68 => {
                let call = self.rng.choice(&ledger.calls).map(|call| call.0);
                ledger.cancelled.extend(call.filter(|&ticket| out.cancel(ticket)));
            }
            68..78 => self.broadcast(&mut out, note),
            78..80 => {
                out.close();
                ledger.closed_by_us = true;
            }
            80 => {
                out.abort();
                (ledger.closed_by_us, ledger.aborted) = (true, true);
            }
            81..84 => {
                out.pause();
                ledger.paused = true;
            }
            84..90 => {
                out.resume();
                ledger.paused = false;
            }
            90..92 => _ = self.timers.insert(out.after(span), (peer, now() + span)),
            92 => _ = self.timers.pop_last().map(|(timer, _)| out.cancel_timer(timer)),
            93 => assert!(out.broadcast(&Note { len: MAX_BODY, ..note }).is_err()),
            _ => {
                let config = self.config();
                let ledger = Ledger { pings: !config.heartbeat.is_off(), ..Ledger::default() };
                let mut out = out.connect("127.0.0.1:1", config);
                self.enrol(&mut out, ledger);
            }
        }
    }

    fn broadcast(&mut self, out: &mut Sender<'_, Option<Peer>>, note: Note) {
        let only = pick(&mut self.rng, [None, Some(0), Some(1)]);
        for (&peer, ledger) in &mut self.peers {
            if ledger.door.is_some_and(|door| only.is_none_or(|only| only == door))
                && out.to(peer).state() == State::Connected
            {
                ledger.sent_bytes += note.size();
                ledger.taken.push(note);
            }
        }
        match only {
            Some(door) => out.broadcast_to(self.doors[door].0, &note).unwrap(),
            None => out.broadcast(&note).unwrap(),
        }
    }

    fn enrol(&mut self, out: &mut Sender<'_, Option<Peer>>, ledger: Ledger) {
        let peer = out.peer();
        assert!(self.peers.insert(peer, ledger).is_none() && !self.gone.contains(&peer), "{peer} is not new");
        assert_eq!(out.data().unwrap().replace(peer), None, "{peer} has another's data");
    }

    fn take_events(&mut self, net: &mut Net<Option<Peer>>, most: usize) -> usize {
        let mut events = 0;
        while events < most
            && let Some((event, mut out)) = net.next_event()
        {
            events += 1;
            if self.trace {
                println!("{:?}: {}: {:.200}", now(), out.peer(), format!("{event:?}"));
            }
            self.hear(event, &mut out);
            for _ in 0..if self.quiet { 0 } else { pick(&mut self.rng, [0, 0, 1, 1, 2]) } {
                self.act(&mut out);
            }
        }
        assert!(events <= self.limits.budget, "{events} events exceed the budget");
        events
    }

    fn hear(&mut self, event: Event<'_>, out: &mut Sender<'_, Option<Peer>>) {
        let peer = out.peer();
        self.fars.resize_with(world(|world| world.wires.len()), Far::default);
        if let Event::Accepted(listener) = event {
            let (door, pings) = (Some(listener.index), self.doors[listener.index].1);
            self.enrol(out, Ledger { door, pings, ..Ledger::default() });
        }
        if let Event::Timer(timer) = event {
            let (owner, due) = self.timers.remove(&timer).expect("the timer is running");
            assert!(owner == peer && due <= now());
        }
        if peer == Peer::NONE {
            return assert!(matches!(event, Event::Timer(_) | Event::AcceptFailed(_)));
        }
        assert_eq!(out.data(), Some(&mut Some(peer)));
        let ledger = self.peers.get_mut(&peer).expect("no event follows Closed");
        match event {
            Event::Accepted(_) | Event::Connected => {
                assert_eq!(ledger.wire, None, "{peer} is connected twice");
                ledger.wire = wire_of(peer);
            }
            Event::Frame(frame) | Event::Reply(Reply { outcome: Ok(frame), .. }) => {
                assert!(!ledger.paused && !ledger.closed_by_us, "{peer} should deliver nothing");
                assert_eq!(self.fars[ledger.wire.unwrap()].owed.pop_front(), Some(Note::of(&frame)));
                let is_awaited = |call: &(_, u32, _)| frame.header.id == ANSWER && call.1 == Note::of(&frame).serial;
                assert_eq!(matches!(event, Event::Reply(_)), ledger.calls.iter().any(is_awaited));
            }
            Event::Drained => ledger.awaits_drained = false,
            Event::Disconnected(ref closed) => {
                assert!(!ledger.closed_by_us, "{peer} reconnects after a close");
                self.close_link(peer, closed);
            }
            Event::Closed(ref closed) => {
                self.close_link(peer, closed);
                self.peers.remove(&peer);
                self.gone.push(peer);
            }
            _ => {}
        }
        if let Event::Reply(reply) = event {
            let ledger = self.peers.get_mut(&peer).unwrap();
            let at = ledger.calls.iter().position(|call| call.0 == reply.ticket).expect("a call ends once");
            let ((ticket, serial, deadline), outcome) = (ledger.calls.remove(at), reply.decode::<Answer>());
            assert_eq!(matches!(outcome, Err(CallError::Cancelled)), ledger.cancelled.contains(&ticket));
            match outcome {
                Ok(answer) => assert_eq!(answer.serial, serial),
                Err(CallError::Timeout) => assert!(deadline <= now()),
                Err(CallError::Lost) => assert_ne!(out.state(), State::Connected),
                Err(error) => assert!(matches!(error, CallError::Cancelled)),
            }
        }
    }

    fn close_link(&mut self, peer: Peer, closed: &Closed) {
        let ledger = self.peers.get_mut(&peer).unwrap();
        assert!(!matches!(closed.reason, Reason::OutOfMemory) || self.limits.buffer_memory < 1 << 30);
        let wire = wire_of(peer);
        world(|world| {
            match wire {
                Some(at) => ledger.close_link(closed, &world.wires[at], &self.fars[at]),
                None => ledger.close_link(closed, &Wire::default(), &Far::default()),
            }
            assert!(wire.is_none_or(|at| world.wires[at].dropped), "{peer} keeps its socket");
            wire.into_iter().for_each(|at| world.wires[at].token = None);
        });
    }
}
