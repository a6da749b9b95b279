//! Outgoing connections: looking a name up, trying its addresses, and trying again.

use super::Hub;
use crate::config::Config;
use crate::event::{Event, Peer, Reason};
use crate::peers::{Dial, Flag, Phase, Settings, Slot};
use framewire::Millis;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// A link that lasts this long ends a row of failures. One that a server accepts and drops does not.
const STABLE: Duration = Duration::from_secs(1);

/// The thread that looks names up, since the system's resolver blocks. It starts with the first name.
pub struct Resolver {
    questions: mpsc::Sender<(Peer, String)>,
    answers: mpsc::Receiver<(Peer, io::Result<Vec<SocketAddr>>)>,
}

impl Dial {
    pub(super) fn link_ended(&mut self, reason: &Reason, now: Millis) {
        self.failed = matches!(reason, Reason::ConnectFailed(_));
        if self.connected_at.take().is_some_and(|since| since + STABLE <= now) {
            self.failures = 0;
        }
    }
}

impl Hub {
    /// Adds an outgoing peer. Its first attempt waits for the next poll, so that any failure comes as an event.
    pub fn connect(&mut self, target: String, config: Config) -> Peer {
        let peer = self.peers.insert(Rc::new(Settings { config, listener: None }), Phase::Waiting);
        if let Some(busy) = self.peers.busy(peer) {
            (busy.dial, busy.phase_by) = (Some(Box::new(Dial { target, ..Dial::default() })), Some(self.now));
        }
        self.settle(peer);
        peer
    }

    /// Starts an attempt.
    pub(super) fn dial(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase == Phase::Waiting) else { return };
        slot.phase = Phase::Connecting;
        let Some(dial) = slot.dial() else { return };
        if let Ok(addr) = dial.target.parse() {
            return self.try_addresses(peer, Ok(vec![addr]));
        }
        dial.addrs.clear();
        // A look-up that outlasted the previous attempt serves this one.
        let question = (!std::mem::replace(&mut dial.looking_up, true)).then(|| dial.target.clone());
        self.start_connect_timeout(peer);
        if let Some(Err(error)) = question.map(|name| self.look_up(peer, name)) {
            self.try_addresses(peer, Err(error));
        }
    }

    fn look_up(&mut self, peer: Peer, name: String) -> io::Result<()> {
        let resolver = match &mut self.resolver {
            Some(resolver) => resolver,
            none => {
                let ((questions, inbox), (outbox, answers)) = (mpsc::channel::<(Peer, String)>(), mpsc::channel());
                let bell = Arc::clone(&self.bell);
                std::thread::Builder::new().name("framewire-resolver".into()).spawn(move || {
                    let mut answers =
                        inbox.iter().map(|(peer, name)| (peer, name.to_socket_addrs().map(Vec::from_iter)));
                    answers.try_for_each(|answer| outbox.send(answer).map(|()| bell.wake())).ok()
                })?;
                none.insert(Resolver { questions, answers })
            }
        };
        resolver.questions.send((peer, name)).map_err(|_| io::Error::other("the resolver's thread has ended"))
    }

    pub(super) fn take_addresses(&mut self) {
        while let Some((peer, addrs)) = self.resolver.as_ref().and_then(|resolver| resolver.answers.try_recv().ok()) {
            self.try_addresses(peer, addrs);
        }
    }

    fn try_addresses(&mut self, peer: Peer, addrs: io::Result<Vec<SocketAddr>>) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        let is_connecting = slot.phase == Phase::Connecting;
        let Some(dial) = slot.dial() else { return };
        dial.looking_up = false;
        let error = match addrs {
            _ if !is_connecting => return,
            Ok(addrs) => {
                dial.addrs = addrs.into_iter().rev().collect();
                io::Error::new(ErrorKind::NotFound, format!("{:?} has no address", dial.target))
            }
            Err(error) => io::Error::new(error.kind(), format!("{:?}: {error}", dial.target)),
        };
        self.try_next_address(peer, error);
    }

    /// Gives up on the present address, for `error`.
    pub(super) fn try_next_address(&mut self, peer: Peer, mut error: io::Error) {
        while let Some(addr) = self.peers.get_mut(peer).and_then(Slot::dial).and_then(|dial| dial.addrs.pop()) {
            let watch = |mut stream| self.system.watch(&mut stream, peer.index as usize).map(|()| stream);
            match (self.system.connect(addr).and_then(watch), self.peers.get_mut(peer)) {
                (Ok(stream), Some(slot)) => {
                    slot.stream = Some(stream);
                    slot.flags.set(Flag::Ending, false);
                    return self.start_connect_timeout(peer);
                }
                (result, _) => error = result.err().unwrap_or(error),
            }
        }
        self.end(peer, Reason::ConnectFailed(error));
    }

    /// A peer that is closing keeps the deadline of its close.
    fn start_connect_timeout(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get(peer).filter(|slot| !slot.is_closing()) else { return };
        self.set_phase_deadline(peer, Some(self.after(slot.config().connect_timeout)));
    }

    fn set_phase_deadline(&mut self, peer: Peer, deadline: Option<Millis>) {
        if let Some(busy) = self.peers.busy(peer) {
            busy.phase_by = deadline;
        }
        self.settle(peer);
    }

    /// Looks at a connecting socket that has had an event.
    pub(super) fn check_connect(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        match slot.stream.as_ref().map_or(Ok(false), |stream| stream.is_connected()) {
            Ok(false) => {}
            Err(error) => self.try_next_address(peer, error),
            Ok(true) if slot.is_closing() => {
                slot.phase = Phase::Closing;
                self.flush(peer);
            }
            Ok(true) => {
                if let Some(dial) = slot.dial() {
                    dial.connected_at = Some(self.now);
                }
                self.set_phase_deadline(peer, None);
                self.open(peer);
                self.notify(peer, Event::Connected);
                self.flush(peer);
            }
        }
    }

    /// Has a peer whose link has ended wait for its next attempt, if it is to have one.
    pub(super) fn plan_reconnect(&mut self, peer: Peer) -> bool {
        let Some(slot) = self.peers.get_mut(peer) else { return false };
        let (Some(rule), Some(dial)) = (slot.reconnect(), slot.dial()) else { return false };
        let longest = rule.first_wait.saturating_mul(2_u32.saturating_pow(dial.failures)).min(rule.longest_wait);
        let jitter = longest / 2048 * (self.system.random() % 1024);
        (dial.attempt, dial.failures) = (dial.attempt.checked_add(1).unwrap_or(1), dial.failures.saturating_add(1));
        slot.phase = Phase::Waiting;
        self.set_phase_deadline(peer, Some(self.after((longest - jitter).max(Duration::from_millis(1)))));
        true
    }
}
