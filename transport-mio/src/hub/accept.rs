//! Listening and accepting.

use super::broadcast::Backlog;
use super::{BELL, Hub};
use crate::config::Config;
use crate::event::{Event, Listener, Peer};
use crate::peers::{Flag, Phase, Settings};
use crate::schedule::Due;
use crate::sys::{Acceptor, Stream, TcpListener};
use framewire::Millis;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::Duration;

/// Connections accepted in one go, so that a flood of them leaves time for the peers that are there.
const BATCH: usize = 128;

/// A failed accept leaves its connection queued, and no event tells when descriptors are free again.
const RETRY: Duration = Duration::from_millis(100);

const REPORT_PERIOD: Duration = Duration::from_secs(10);

/// A listener.
pub struct Door {
    /// `None` after a shutdown.
    pub acceptor: Option<Acceptor>,
    pub settings: Rc<Settings>,
    pub backlog: Backlog,
    handle: Listener,
    retry_armed: bool,
    quiet_until: Millis,
}

impl Hub {
    pub fn listen(&mut self, socket: TcpListener, config: Config) -> io::Result<Listener> {
        let index = self.doors.len();
        let (acceptor, addr) = self.system.listen(socket, BELL - 1 - index)?;
        let handle = Listener { index, addr };
        self.doors.push(Door {
            acceptor: Some(acceptor),
            settings: Rc::new(Settings { config, listener: Some(index) }),
            backlog: Backlog::default(),
            handle,
            retry_armed: false,
            quiet_until: Millis(0),
        });
        Ok(handle)
    }

    pub(super) fn accept(&mut self, index: usize) {
        let mut wait = Duration::from_nanos(1);
        // Their events must leave most of a small budget too.
        for _ in 0..(self.limits.budget / 8).clamp(1, BATCH) {
            let Some(acceptor) = &self.doors[index].acceptor else { return };
            match acceptor.accept().and_then(|stream| self.admit(index, stream)) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // The client gave up while it was queued.
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
                Err(error) => {
                    self.report(index, error);
                    wait = RETRY;
                    break;
                }
            }
        }
        if !std::mem::replace(&mut self.doors[index].retry_armed, true) {
            self.schedule.add(self.after(wait), Due::Accept(index));
        }
    }

    pub(super) fn retry_accept(&mut self, index: usize) {
        self.doors[index].retry_armed = false;
        self.accept(index);
    }

    fn admit(&mut self, index: usize, mut stream: Stream) -> io::Result<()> {
        if self.peers.count() >= self.limits.connections {
            self.counters.refused += 1;
            let cause = format!("the limit of {} connections is reached", self.limits.connections);
            self.report(index, io::Error::new(ErrorKind::QuotaExceeded, cause));
            return Ok(());
        }
        let Door { settings, handle, .. } = &self.doors[index];
        let (peer, handle) = (self.peers.insert(Rc::clone(settings), Phase::Dead), *handle);
        self.system.watch(&mut stream, peer.index as usize).inspect_err(|_| self.peers.remove(peer))?;
        if let Some(slot) = self.peers.get_mut(peer) {
            slot.stream = Some(stream);
        }
        self.open(peer);
        self.notify(peer, Event::Accepted(handle));
        Ok(())
    }

    fn report(&mut self, index: usize, error: io::Error) {
        if self.now >= self.doors[index].quiet_until {
            self.doors[index].quiet_until = self.after(REPORT_PERIOD);
            log!(warn, "cannot accept on {}: {error}", self.doors[index].handle.addr);
            self.notify(Peer::NONE, Event::AcceptFailed(error));
        }
    }

    /// Starts a link whose socket is connected, whichever side began.
    pub(super) fn open(&mut self, peer: Peer) {
        let Some(slot) = self.peers.get_mut(peer) else { return };
        slot.phase = Phase::Open;
        // This fails on a socket that is already reset, which the first read reports.
        if let Some(Err(error)) = slot.stream.as_ref().map(|stream| stream.tune(slot.config().keepalive)) {
            log!(debug, "{peer}: cannot set socket options: {error}");
        }
        let addr = || slot.stream.as_ref()?.peer_addr().ok();
        log!(debug, "{peer}: connected with {}", addr().map_or("an unknown address".into(), |addr| addr.to_string()));
    }

    /// Makes a link ready for frames, broadcasts and pings, as the user hears of it.
    pub fn introduce(&mut self, peer: Peer) {
        // A newcomer must not get what was broadcast before it came.
        self.spread();
        let Some(slot) = self.peers.get_mut(peer).filter(|slot| slot.phase == Phase::Open && !slot.is_closing()) else {
            return;
        };
        slot.flags.set(Flag::Introduced, true);
        let heartbeat = slot.config().heartbeat;
        if !heartbeat.is_off() {
            self.set_heartbeat(peer, heartbeat);
        }
    }
}
