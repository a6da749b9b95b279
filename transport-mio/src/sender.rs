//! What can be done to a peer.

use crate::config::Config;
use crate::event::{Listener, Peer, State, Timer};
use crate::hub::Hub;
use crate::peers::{Flag, Phase, Slot};
use framewire::{Call, Error, Expect, Frame, Heartbeat, Layout, ReplyTo, Request, Response, Result, Ticket, ToFrame};
use std::fmt;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

/// Acts on one peer, and reaches all others. Nothing here blocks.
///
/// ```
/// use framewire::{Frame, Result};
/// use framewire_mio::{Peer, Sender, TrySendError};
/// use std::time::Duration;
///
/// fn serve(frame: Frame, spectator: Peer, out: &mut Sender) -> Result<()> {
///     out.send(&frame)?;
///     if out.to(spectator).try_send(&frame) == Err(TrySendError::Full) {
///         // The spectator skips this one.
///     }
///     let _ends_with_this_peer = out.after(Duration::from_secs(5));
///     let _outlives_it = out.without_peer().after(Duration::from_secs(60));
///     Ok(())
/// }
/// ```
pub struct Sender<'a, T = ()> {
    pub(crate) hub: &'a mut Hub,
    pub(crate) data: &'a mut Vec<T>,
    pub(crate) peer: Peer,
}

/// Why [`Sender::try_send`] queued nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrySendError {
    /// The peer has enough to do. [`Event::Drained`](crate::Event::Drained) says when to try again.
    Full,
    /// The peer is closing, gone or between links.
    Closed,
    /// The frame does not fit the peer's layout.
    Encode(Error),
}

impl fmt::Display for TrySendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => f.write_str("the peer's queue is full"),
            Self::Closed => Error::Closed.fmt(f),
            Self::Encode(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for TrySendError {}

/// Sending.
impl<T> Sender<'_, T> {
    /// Queues a frame, also while the first link is being made.
    ///
    /// A peer whose queue is at its limit is closed. A frame for a peer that is closing or between links is dropped,
    /// and counts as [`unsent`](crate::Closed::unsent). [`try_send`](Self::try_send) reports these cases instead.
    ///
    /// # Errors
    /// The frame does not fit the peer's layout. A peer can cause that where a reply quotes it or a relay changes
    /// layouts, so a server should close that peer and go on.
    #[inline(always)]
    pub fn send(&mut self, frame: &impl ToFrame) -> Result<()> {
        self.hub.send(self.peer, frame)
    }

    /// Queues a frame unless 64 KiB are waiting, for senders that can wait or skip.
    ///
    /// # Errors
    /// See [`TrySendError`].
    #[inline]
    pub fn try_send(&mut self, frame: &impl ToFrame) -> Result<(), TrySendError> {
        let slot = self.hub.peers.get_mut(self.peer).filter(|slot| slot.takes_frames()).ok_or(TrySendError::Closed)?;
        if slot.is_full() {
            slot.flags.set(Flag::OwesDrained, true);
            return Err(TrySendError::Full);
        }
        if self.hub.enqueue(self.peer, frame).ok_or(TrySendError::Closed)?.map_err(TrySendError::Encode)?.is_some() {
            self.hub.note_backed_up(self.peer);
        }
        Ok(())
    }

    /// Sends a frame to every connected peer that a listener accepted, this one too. It is encoded once. A peer gets
    /// broadcasts from its [`Event::Accepted`](crate::Event::Accepted) on, in order with what else it is sent.
    ///
    /// # Errors
    /// The frame does not fit some listener's layout. Nobody gets it then.
    #[inline]
    pub fn broadcast(&mut self, frame: &impl ToFrame) -> Result<()> {
        self.hub.broadcast(self.hub.all_doors(), frame)
    }

    /// As [`broadcast`](Self::broadcast), to the peers of one listener.
    ///
    /// # Errors
    /// The frame does not fit the listener's layout.
    #[inline]
    pub fn broadcast_to(&mut self, listener: Listener, frame: &impl ToFrame) -> Result<()> {
        self.hub.broadcast(listener.index..listener.index + 1, frame)
    }
}

/// Calls.
impl<T> Sender<'_, T> {
    /// Sends a request, whose end comes as exactly one [`Event::Reply`](crate::Event::Reply).
    ///
    /// A call that ends as [`Lost`](framewire::CallError::Lost) does not say why. The reason is in the peer's next
    /// [`Event::Closed`](crate::Event::Closed) or [`Event::Disconnected`](crate::Event::Disconnected).
    ///
    /// ```
    /// use framewire::{Layout, Wire};
    /// use framewire_mio::{Event, Net};
    ///
    /// #[derive(Wire)]
    /// #[wire(id = 1, reply = Sum)]
    /// struct Add(i32, i32);
    ///
    /// #[derive(Wire)]
    /// #[wire(id = 2)]
    /// struct Sum(i32);
    ///
    /// let mut net = Net::new()?;
    /// let server = net.listen("127.0.0.1:0", Layout::QFRAMEWORK)?.addr();
    /// let call = net.connect(server, Layout::QFRAMEWORK).call(&Add(2, 3), std::time::Duration::from_secs(60))?;
    /// let sum = loop {
    ///     match net.next_event() {
    ///         Some((Event::Frame(frame), mut out)) => {
    ///             let add: Add = frame.decode()?;
    ///             out.answer(&frame, &add, &Sum(add.0.wrapping_add(add.1)))?;
    ///         }
    ///         Some((Event::Reply(reply), _)) => break reply.of(call)?,
    ///         Some(_) => {}
    ///         None => net.poll(None)?,
    ///     }
    /// };
    /// assert!(matches!(sum, Some(Sum(5))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The request does not fit the layout, the peer is [`Closed`](Error::Closed) or between links, or it has
    /// [too many calls](Error::TooManyCalls). There is then no call.
    #[inline]
    pub fn call<Q: Request>(&mut self, request: &Q, timeout: Duration) -> Result<Call<Q::Reply>> {
        self.hub.call(self.peer, request, Expect::of::<Q>(), timeout)
    }

    /// Makes a call to any peer end as [`Cancelled`](framewire::CallError::Cancelled), and returns whether it was still
    /// waiting.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        self.hub.cancel(ticket)
    }

    /// The way to answer the request that was decoded from this peer's `frame`, now or later.
    #[inline]
    pub fn reply_to<Q: Request>(&self, frame: &Frame<'_>, request: &Q) -> ReplyTo<Q::Reply> {
        ReplyTo::of(self.hub.peers.link(self.peer), frame, request)
    }

    /// Answers a request from any peer. If the link that it came on has ended, the answer reaches nobody.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    #[inline]
    pub fn reply<R: Response>(&mut self, to: ReplyTo<R>, response: &R::At<'_>) -> Result<()> {
        let peer = Peer::from_bits(to.link().peer);
        let peer = if self.hub.peers.link(peer) == to.link() { peer } else { Peer::NONE };
        self.hub.send(peer, &to.stamp(response, R::CALL.id))
    }

    /// Answers the request that was decoded from this peer's `frame`, now.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    #[inline]
    pub fn answer<Q: Request>(
        &mut self,
        frame: &Frame<'_>,
        request: &Q,
        response: &<Q::Reply as Response>::At<'_>,
    ) -> Result<()> {
        self.reply(self.reply_to(frame, request), response)
    }

    /// Replaces the heartbeat of this peer's present link, for one that starts after a login.
    pub fn set_heartbeat(&mut self, heartbeat: Heartbeat) {
        self.hub.read_clock();
        self.hub.set_heartbeat(self.peer, heartbeat);
    }

    /// The time from the latest answered ping to its answer, in whole milliseconds.
    pub fn round_trip(&self) -> Option<Duration> {
        self.slot()?.busy.as_ref()?.session.as_ref()?.round_trip()
    }

    /// Replaces this peer's [`Config::role`].
    pub fn set_role(&mut self, role: impl Into<String>) {
        if let Some(slot) = self.hub.peers.get_mut(self.peer) {
            Rc::make_mut(&mut slot.settings).config.role = Some(role.into());
        }
    }
}

/// Peers.
impl<T> Sender<'_, T> {
    /// This peer's handle. Events without a peer give one that reaches nobody.
    #[inline]
    pub fn peer(&self) -> Peer {
        self.peer
    }

    /// The way to another peer.
    #[inline]
    pub fn to(&mut self, peer: Peer) -> Sender<'_, T> {
        Sender { hub: self.hub, data: self.data, peer }
    }

    /// Connects to a socket address or a `host:port`, whose name is looked up on another thread. The outcome comes as
    /// an event, and frames sent before then are queued.
    pub fn connect(&mut self, addr: impl ToString, config: impl Into<Config>) -> Sender<'_, T> {
        let peer = self.hub.connect(addr.to_string(), config.into());
        self.to(peer)
    }

    /// The user's data for this peer. It lasts through the peer's [`Event::Closed`](crate::Event::Closed), so it is
    /// `None` only for an event without a peer, or through the handle of a peer that has gone.
    pub fn data(&mut self) -> Option<&mut T>
    where
        T: Default,
    {
        let index = self.slot().map(|_| self.peer.index as usize)?;
        self.data.resize_with(self.data.len().max(index + 1), T::default);
        self.data.get_mut(index)
    }

    /// Replaces this peer's [`data`](Self::data), and returns what it was. If the peer has gone, `data` is dropped.
    pub fn set_data(&mut self, data: T) -> Option<T>
    where
        T: Default,
    {
        self.data().map(|old| std::mem::replace(old, data))
    }

    /// The layout of this peer's frames, unless it has gone.
    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        self.slot().map(|slot| &slot.config().layout)
    }

    /// This peer's state.
    pub fn state(&self) -> State {
        let Some(slot) = self.slot() else { return State::Closed };
        let dial = slot.busy.as_ref().and_then(|busy| busy.dial.as_ref());
        match slot.phase {
            Phase::Dead if dial.is_some_and(|dial| dial.failed) || slot.reconnect().is_some() => State::Failed,
            Phase::Dead => State::Closed,
            _ if slot.is_closing() => State::Closing,
            Phase::Waiting if slot.attempt() > 0 => State::Failed,
            _ if slot.flags.has(Flag::Introduced) => State::Connected,
            _ => State::Connecting,
        }
    }

    /// This peer's address, while its socket is connected.
    pub fn addr(&self) -> Option<SocketAddr> {
        self.slot()?.stream.as_ref()?.peer_addr().ok()
    }

    /// Our own address on this peer's socket. Behind a listener on `0.0.0.0`, it is the one that the peer dialled.
    pub fn local_addr(&self) -> Option<SocketAddr> {
        self.slot()?.stream.as_ref()?.local_addr().ok()
    }

    /// Closes this peer once its queue has drained, or after [`Config::close_timeout`]. Its calls end as lost, and no
    /// more of its frames are delivered.
    pub fn close(&mut self) {
        if let Some(timeout) = self.slot().map(|slot| slot.config().close_timeout) {
            self.hub.read_clock();
            self.hub.close(self.peer, timeout);
        }
    }

    /// Closes this peer at once, and drops its queue.
    pub fn abort(&mut self) {
        self.hub.abort(self.peer);
    }

    /// Whether 64 KiB or more wait to be written to this peer. A relay then [pauses](Self::pause) the source until
    /// [`Event::Drained`](crate::Event::Drained).
    #[inline]
    pub fn is_backed_up(&self) -> bool {
        self.slot().is_some_and(Slot::is_backed_up)
    }

    /// Stops delivering this peer's frames, so that TCP slows it down. Unless a write fails, its closing goes
    /// unnoticed until it is resumed.
    pub fn pause(&mut self) {
        if let Some(slot) = self.hub.peers.get_mut(self.peer) {
            slot.flags.set(Flag::Paused, true);
            self.hub.disturbed = true;
            self.hub.enlist(self.peer);
        }
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume(&mut self) {
        if self.hub.peers.get_mut(self.peer).is_some_and(|slot| slot.flags.set(Flag::Paused, false)) {
            self.hub.read_clock();
            self.hub.read_again(self.peer);
        }
    }

    #[inline]
    fn slot(&self) -> Option<&Slot> {
        self.hub.peers.get(self.peer)
    }
}

/// Timers. One that is set through a peer's sender comes with that peer, and ends with it. For one that does not, use
/// [`Net::sender`](crate::Net::sender) or [`without_peer`](Self::without_peer).
impl<T> Sender<'_, T> {
    /// Gives one [`Event::Timer`](crate::Event::Timer) after `delay`.
    pub fn after(&mut self, delay: Duration) -> Timer {
        self.start_timer(delay, None)
    }

    /// Gives an [`Event::Timer`](crate::Event::Timer) every `period`, which counts as at least a millisecond. It does not
    /// drift, and ticks that were missed are skipped.
    pub fn every(&mut self, period: Duration) -> Timer {
        let period = period.max(Duration::from_millis(1));
        self.start_timer(period, Some(period))
    }

    /// Stops any timer, and returns whether it was running.
    pub fn cancel_timer(&mut self, timer: Timer) -> bool {
        self.hub.schedule.cancel_timer(timer)
    }

    /// A sender without a peer.
    pub fn without_peer(&mut self) -> Sender<'_, T> {
        self.to(Peer::NONE)
    }

    fn start_timer(&mut self, delay: Duration, period: Option<Duration>) -> Timer {
        self.hub.read_clock();
        self.hub.schedule.start_timer(self.peer, self.hub.time.saturating_add(delay), period)
    }
}

impl<T> fmt::Debug for Sender<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sender").field(&self.peer).finish()
    }
}
