//! The loop.

use crate::config::{Config, Limits};
use crate::counters::Counters;
use crate::event::{Event, Listener, Peer};
use crate::hub::Hub;
use crate::input::Input;
use crate::remote::Remote;
use crate::sender::Sender;
use crate::sys::{System, TcpListener};
use framewire::Millis;
use std::net::ToSocketAddrs;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, io};

/// Listeners, connections and timers on one thread. Each peer has a `T` for the user, which starts as its default.
pub struct Net<T = ()> {
    hub: Hub,
    /// Apart from the hub, so that a frame can be borrowed while a [`Sender`] is.
    input: Input,
    data: Vec<T>,
    /// The clock when the poll returned. Later deadlines wait for the next.
    polled_at: Millis,
    /// The read turns left in this poll. A peer that goes back in line waits for the next.
    turns: usize,
    /// The peer whose `Closed` was the last event.
    departed: Option<Peer>,
}

/// What there is to do next.
enum Step {
    Frame,
    Notice(Peer, Event<'static>),
}

impl Net {
    /// A loop with the default [`Limits`] and no data for each peer.
    ///
    /// # Errors
    /// The system has no descriptors left.
    pub fn new() -> io::Result<Self> {
        Self::with_data()
    }
}

impl<T: Default> Net<T> {
    /// A loop with the default [`Limits`] that keeps a `T` for each peer, as [`Sender::data`].
    ///
    /// ```
    /// use framewire::Layout;
    /// use framewire_mio::Net;
    ///
    /// let mut net = Net::<String>::with_data()?;
    /// let mut server = net.connect("127.0.0.1:7000", Layout::QFRAMEWORK);
    /// server.set_data("lobby".into());
    /// assert!(server.data().is_some_and(|name| name == "lobby"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// The system has no descriptors left.
    pub fn with_data() -> io::Result<Self> {
        Self::with_limits(Limits::default())
    }

    /// As [`with_data`](Self::with_data), with these limits. Without data, write `let net: Net = Net::with_limits(..)?`.
    ///
    /// # Errors
    /// The system has no descriptors left.
    pub fn with_limits(limits: Limits) -> io::Result<Self> {
        let hub = Hub::new(limits)?;
        Ok(Self { hub, input: Input::default(), data: Vec::new(), polled_at: Millis(0), turns: 0, departed: None })
    }

    /// Accepts connections at `addr`.
    ///
    /// # Errors
    /// The address cannot be bound.
    pub fn listen(&mut self, addr: impl ToSocketAddrs, config: impl Into<Config>) -> io::Result<Listener> {
        self.listen_on(System::bind(addr)?, config)
    }

    /// Accepts connections on a socket of your own, such as one with `SO_REUSEPORT` for a loop on each core.
    ///
    /// # Errors
    /// The socket cannot be watched.
    pub fn listen_on(&mut self, socket: TcpListener, config: impl Into<Config>) -> io::Result<Listener> {
        self.hub.listen(socket, config.into())
    }

    /// See [`Sender::connect`].
    pub fn connect(&mut self, addr: impl ToString, config: impl Into<Config>) -> Sender<'_, T> {
        let peer = self.hub.connect(addr.to_string(), config.into());
        self.to(peer)
    }

    /// The way to `peer` outside an event.
    #[inline]
    pub fn to(&mut self, peer: Peer) -> Sender<'_, T> {
        Sender { hub: &mut self.hub, data: &mut self.data, peer }
    }

    /// A sender without a peer, for broadcasts, timers, replies and cancels outside an event.
    #[inline]
    pub fn sender(&mut self) -> Sender<'_, T> {
        self.to(Peer::NONE)
    }

    /// Writes what is queued, and waits until there may be events, or for `timeout`. Zero suits a game's frame loop.
    ///
    /// # Errors
    /// The system's poll failed. No peer can cause that.
    pub fn poll(&mut self, timeout: Option<Duration>) -> io::Result<()> {
        self.forget_departed();
        self.input.end(&mut self.hub);
        self.hub.flush_all();
        self.hub.wait(timeout)?;
        (self.hub.budget, self.turns, self.polled_at) =
            (self.hub.limits.budget.max(1), self.hub.line.len(), self.hub.now);
        Ok(())
    }

    /// The next event, with a [`Sender`] for its peer. `None` means that what was sent has been written, as far as
    /// sockets take it, and that it is time to [`poll`](Self::poll) again. Events that are not taken are kept.
    #[inline]
    pub fn next_event(&mut self) -> Option<(Event<'_>, Sender<'_, T>)> {
        let (peer, event) = loop {
            if let Some(head) = self.input.next_head(&self.hub) {
                break self.input.take(&mut self.hub, &head);
            }
            if let Step::Notice(peer, event) = self.advance()? {
                break (peer, event);
            }
        };
        Some((event, Sender { hub: &mut self.hub, data: &mut self.data, peer }))
    }

    /// Works until there is a notice or a whole frame: first notices, then deadlines, then turns, then writes.
    #[inline(never)]
    fn advance(&mut self) -> Option<Step> {
        self.forget_departed();
        while self.hub.budget > 0 {
            let hub = &mut self.hub;
            if let Some((peer, event)) = hub.notices.pop_front() {
                return Some(self.announce(peer, event));
            } else if hub.in_turn {
                if self.input.step(hub) {
                    hub.disturbed = false;
                    return Some(Step::Frame);
                }
            } else if let Some((at, due)) = hub.schedule.take_due(self.polled_at) {
                hub.expire(at, due);
            } else if self.turns > 0
                && let Some(peer) = hub.line.pop_front()
            {
                self.turns -= 1;
                self.input.begin(hub, peer);
            } else {
                break;
            }
        }
        self.input.end(&mut self.hub);
        self.hub.flush_all();
        None
    }

    fn announce(&mut self, peer: Peer, event: Event<'static>) -> Step {
        self.hub.budget -= 1;
        self.hub.disturbed = true;
        let event = match event {
            Event::Accepted(_) | Event::Connected => {
                self.hub.introduce(peer);
                event
            }
            Event::Closed(closed) => self.hub.take_leave(peer, closed),
            event => event,
        };
        self.departed = matches!(event, Event::Closed(_)).then_some(peer);
        Step::Notice(peer, event)
    }

    fn forget_departed(&mut self) {
        if let Some(peer) = self.departed.take() {
            self.hub.peers.remove(peer);
            self.data.get_mut(peer.index as usize).map(std::mem::take);
        }
    }

    /// A channel for `capacity` items from other threads, each of which wakes the loop with [`Event::Woken`].
    ///
    /// ```
    /// use framewire_mio::{Event, Net};
    ///
    /// let mut net = Net::new()?;
    /// let (remote, jobs) = net.channel(16);
    /// std::thread::spawn(move || remote.send("saved"));
    /// while !matches!(net.next_event(), Some((Event::Woken, _))) {
    ///     net.poll(None)?;
    /// }
    /// assert_eq!(jobs.try_iter().collect::<Vec<_>>(), ["saved"]);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn channel<M>(&self, capacity: usize) -> (Remote<M>, mpsc::Receiver<M>) {
        // With no room at all, a sender would wait for a loop that it has not yet woken.
        let (queue, receiver) = mpsc::sync_channel(capacity.max(1));
        (Remote { queue, bell: Arc::clone(&self.hub.bell) }, receiver)
    }

    /// Stops accepting, and closes every peer with `timeout` to drain. Go on polling until [`is_empty`](Self::is_empty).
    pub fn shutdown(&mut self, timeout: Duration) {
        self.hub.shutdown(timeout);
    }

    /// Whether every peer has had its [`Event::Closed`].
    pub fn is_empty(&self) -> bool {
        self.peer_count() == 0
    }

    /// The peers that have not ended, in any state.
    pub fn peers(&self) -> impl Iterator<Item = Peer> {
        self.hub.peers.iter().map(|(peer, _)| peer)
    }

    /// The counters now. This visits every peer.
    pub fn counters(&self) -> Counters {
        Counters {
            peers: self.peer_count(),
            queued_bytes: self.hub.peers.iter().map(|(_, slot)| slot.output.len()).sum(),
            buffer_bytes: self.hub.pool.lent_bytes + self.hub.pool.idle_bytes,
            ..self.hub.counters.clone()
        }
    }

    fn peer_count(&self) -> usize {
        self.hub.peers.count() - usize::from(self.departed.is_some())
    }
}

/// Writes what sockets take at once. [`Net::shutdown`] is the way to wait for the rest.
impl<T> Drop for Net<T> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.hub.flush_all();
        }
    }
}

impl<T: Default> fmt::Debug for Net<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Net").field(&self.counters()).finish()
    }
}
