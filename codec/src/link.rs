//! The fixed-buffer driver: one connection with calls and a heartbeat.

use crate::error::{Error, Result};
use crate::frame::{Frame, Message, Request, Response, ToFrame};
use crate::framed::{Bytes, Framed, Outbox};
use crate::session::{Call, Expect, Heartbeat, LinkId, Millis, Reply, ReplyTo, Session, Slot, Slots, Ticket};
use crate::stream::Buffered;
use core::time::Duration;

/// What happened on a [`Link`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event<'a> {
    /// A frame that ends no call.
    Frame(Frame<'a>),
    /// The end of a call.
    Reply(Reply<'a>),
    /// Bad bytes were skipped, and the link goes on. Only [`Framed::with_resync`] gives this.
    Skipped(Error),
    /// The link has ended, and so have all its calls. Nothing follows until [`Link::reopen`].
    Closed(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// Its calls and then its end are being reported.
    Closing(Error),
    Closed,
}

/// One connection in fixed memory: a [`Framed`] with calls and a heartbeat. The caller owns the stream and the clock.
///
/// ```
/// use framewire::{Buffered, Framed, Layout, Link, Millis, link::Event};
///
/// let mut link = Link::new(Framed::new(Layout::ET6, [0; 64], [0; 64]));
/// link.feed(b"\x04\0\x07\0hi");
/// while let Some((event, mut out)) = link.next_event(Millis(0)) {
///     if let Event::Frame(frame) = event {
///         out.send(&frame)?;
///     }
/// }
/// assert_eq!(link.unsent(), b"\x04\0\x07\0hi");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Link<'r, R, W = R, S = [Slot; 0]> {
    framed: Framed<R, W>,
    session: Session<S>,
    role: Option<&'r str>,
    state: State,
    /// No earlier than this has the session any work.
    wake: Millis,
}

impl<R: Bytes, W: Bytes> Link<'_, R, W> {
    /// A link that answers calls but makes none.
    pub fn new(framed: Framed<R, W>) -> Self {
        Self::with_calls(framed, [])
    }
}

impl<'r, R: Bytes, W: Bytes, S: Slots> Link<'r, R, W, S> {
    /// A link with room for as many pending calls as `slots` has, such as `[Slot::EMPTY; 4]`.
    ///
    /// ```
    /// use framewire::{Buffered, Framed, Layout, Link, Millis, Slot, Wire, link::Event};
    ///
    /// #[derive(Debug, PartialEq, Wire)]
    /// #[wire(id = 1, reply = Level)]
    /// struct Level(u8);
    ///
    /// let mut link = Link::with_calls(Framed::new(Layout::ET6, [0; 64], [0; 64]), [Slot::EMPTY; 4]);
    /// let call = link.sender(Millis(0)).call(&Level(0), core::time::Duration::from_secs(1))?;
    /// link.feed(b"\x03\0\x01\0\x07");
    /// let Some((Event::Reply(reply), _)) = link.next_event(Millis(5)) else { unreachable!() };
    /// assert_eq!(reply.of(call), Ok(Some(Level(7))));
    /// # Ok::<(), framewire::Error>(())
    /// ```
    pub fn with_calls(framed: Framed<R, W>, slots: S) -> Self {
        let session = Session::new(LinkId::default(), &framed.layout, slots);
        Self { framed, session, role: None, state: State::Open, wake: Millis::NEVER }
    }

    /// Sets the role id that goes before each SimpleRPC call to the server.
    pub fn set_role(&mut self, role: &'r str) {
        self.role = Some(role);
    }

    /// Starts `heartbeat`. It ends with the link, so set it again after [`reopen`](Self::reopen).
    pub fn set_heartbeat(&mut self, heartbeat: Heartbeat, now: Millis) {
        self.session.set_heartbeat(heartbeat, now);
        self.wake = Millis(0);
    }

    /// The time from the latest answered ping to its answer.
    pub fn round_trip(&self) -> Option<Duration> {
        self.session.round_trip()
    }

    /// When to call [`next_event`](Self::next_event) again if no bytes arrive.
    pub fn deadline(&self) -> Option<Millis> {
        match self.state {
            State::Open => Some(self.session.deadline()).filter(|&deadline| deadline != Millis::NEVER),
            State::Closing(_) => Some(Millis(0)),
            State::Closed => None,
        }
    }

    /// The next event, with a way to answer it. Call it until it gives `None`, and then write: it may queue a ping.
    #[cfg_attr(speed, inline(always))]
    pub fn next_event(&mut self, now: Millis) -> Option<(Event<'_>, Sender<'_, W, S>)> {
        let found = if self.state == State::Open { self.framed.next_head() } else { Ok(None) };
        let head = match found {
            Ok(Some(head)) => head,
            Ok(None) => return Some((self.next_due(now)?, self.sender(now))),
            Err(error) if self.framed.resync && error != Error::Closed => {
                return Some((Event::Skipped(error), self.sender(now)));
            }
            Err(error) => {
                self.close_with(error);
                return Some((self.next_due(now)?, self.sender(now)));
            }
        };
        let Self { framed: Framed { layout, input, output, .. }, session, role, state, wake } = self;
        let frame = input.pop(&head);
        let reply = session.received(frame, now);
        *wake = Millis(0);
        let sender = Sender { outbox: Outbox { layout, queue: output }, session, role: *role, state, wake, now };
        match reply {
            None => Some((Event::Frame(frame), sender)),
            Some(reply) => Some((Event::Reply(reply), sender)),
        }
    }

    /// A way to send outside an event.
    #[inline]
    pub fn sender(&mut self, now: Millis) -> Sender<'_, W, S> {
        let Self { framed: Framed { layout, output, .. }, session, role, state, wake } = self;
        Sender { outbox: Outbox { layout, queue: output }, session, role: *role, state, wake, now }
    }

    /// Starts clean on a new stream: nothing of the old one is sent, received or answered. Returns `false`, and does
    /// nothing, unless [`Event::Closed`] has been taken.
    pub fn reopen(&mut self) -> bool {
        let closed = self.state == State::Closed;
        if closed {
            self.framed.reset();
            self.session.reopen();
            self.state = State::Open;
        }
        closed
    }

    fn close_with(&mut self, reason: Error) {
        self.sender(Millis(0)).close_with(reason);
    }

    /// The event that the clock or a close has made due.
    fn next_due(&mut self, now: Millis) -> Option<Event<'static>> {
        if self.state == State::Open && now < self.wake {
            return None;
        }
        loop {
            if let Some(reply) = self.session.next_ended(now) {
                return Some(Event::Reply(reply));
            }
            match self.state {
                State::Open => {
                    let mut outbox = Outbox { layout: &self.framed.layout, queue: &mut self.framed.output };
                    let Err(reason) = self.session.keep_alive(now, |ping| outbox.send_as(self.role, ping)) else {
                        self.wake = self.session.deadline();
                        return None;
                    };
                    self.close_with(reason);
                }
                State::Closing(reason) => {
                    self.state = State::Closed;
                    return Some(Event::Closed(reason));
                }
                State::Closed => return None,
            }
        }
    }
}

impl<R: Bytes, W: Bytes, S> Buffered for Link<'_, R, W, S> {
    #[inline]
    fn space(&mut self) -> &mut [u8] {
        self.framed.space()
    }

    #[inline]
    fn received(&mut self, len: usize) {
        self.framed.received(len);
    }

    fn ended(&mut self) {
        self.framed.ended();
    }

    #[inline]
    fn unsent(&self) -> &[u8] {
        self.framed.unsent()
    }

    #[inline]
    fn sent(&mut self, len: usize) {
        self.framed.sent(len);
    }
}

/// Sends on a [`Link`].
#[derive(Debug)]
pub struct Sender<'a, W, S> {
    outbox: Outbox<'a, W>,
    session: &'a mut Session<S>,
    role: Option<&'a str>,
    state: &'a mut State,
    wake: &'a mut Millis,
    now: Millis,
}

impl<W: Bytes, S: Slots> Sender<'_, W, S> {
    /// Queues a frame.
    ///
    /// # Errors
    /// Those of [`Layout::encode`](crate::Layout::encode), or [`Error::Closed`].
    #[inline]
    pub fn send(&mut self, frame: &impl ToFrame) -> Result<()> {
        if *self.state != State::Open {
            return Err(Error::Closed);
        }
        self.outbox.send_as(self.role, frame)?;
        self.session.sent(self.now);
        Ok(())
    }

    /// Queues a request, whose end comes as one [`Event::Reply`].
    ///
    /// # Errors
    /// Those of [`send`](Self::send), or [`Error::TooManyCalls`]. There is then no call.
    #[cfg_attr(speed, inline(always))]
    pub fn call<Q: Request>(&mut self, request: &Q, timeout: Duration) -> Result<Call<Q::Reply>> {
        self.call_expecting(request, Expect::of::<Q>(), timeout)
    }

    /// As [`call`](Self::call), for a request and a reply that have no types.
    ///
    /// # Errors
    /// As for `call`.
    #[cfg_attr(speed, inline(always))]
    pub fn call_expecting<R>(&mut self, request: &impl ToFrame, expect: Expect, timeout: Duration) -> Result<Call<R>> {
        let deadline = self.now + timeout;
        let call = self.session.call(request, expect, deadline, |request| self.outbox.send_as(self.role, request))?;
        self.session.sent(self.now);
        *self.wake = deadline.min(*self.wake);
        Ok(call)
    }

    /// Makes a call end as [`Cancelled`](crate::CallError::Cancelled), and returns whether it was still waiting.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        *self.wake = Millis(0);
        self.session.cancel(ticket)
    }

    /// The way to answer the request that was decoded from `frame`, now or later.
    #[inline]
    pub fn reply_to<Q: Request>(&self, frame: &Frame<'_>, request: &Q) -> ReplyTo<Q::Reply> {
        ReplyTo::of(self.link(), frame, request)
    }

    /// Queues the answer to a request.
    ///
    /// # Errors
    /// Those of [`send`](Self::send). A request from before [`Link::reopen`] gives [`Error::Closed`].
    #[inline]
    pub fn reply<R: Response>(&mut self, to: ReplyTo<R>, response: &R::At<'_>) -> Result<()> {
        if to.link() == self.link() {
            self.send(&to.stamp(response, <R as Message>::CALL.id))
        } else {
            Err(Error::Closed)
        }
    }

    /// Queues the answer to the request that was decoded from `frame`.
    ///
    /// # Errors
    /// Those of [`send`](Self::send).
    #[inline]
    pub fn answer<Q: Request>(
        &mut self,
        frame: &Frame<'_>,
        request: &Q,
        response: &<Q::Reply as Response>::At<'_>,
    ) -> Result<()> {
        self.reply(self.reply_to(frame, request), response)
    }

    /// The connection, for a [`ReplyTo`] without types.
    pub fn link(&self) -> LinkId {
        self.session.link()
    }

    /// Ends the link. Its calls end as lost, and [`Event::Closed`] follows. What is queued can still be written.
    pub fn close(&mut self) {
        self.close_with(Error::Closed);
    }

    fn close_with(&mut self, reason: Error) {
        if *self.state == State::Open {
            *self.state = State::Closing(reason);
            self.session.close();
        }
    }
}
