//! Pings and idle limits.

use super::call::Expect;
use super::time::Millis;
use crate::buffer::write_into;
use crate::error::{Error, Result};
use crate::frame::{Request, ToFrame};
use crate::header::Header;
use crate::writer::Writer;
use core::time::Duration;

/// When to ping a peer, and how long a connection may be idle. The default does neither.
///
/// ```
/// use core::time::Duration;
/// use framewire::{Frame, Heartbeat};
///
/// let heartbeat = Heartbeat::OFF
///     .with_ping(&Frame::new(1, b""), Duration::from_secs(5))?
///     .with_read_idle(Duration::from_secs(15));
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Heartbeat {
    ping: Option<Ping>,
    read_idle: Option<Duration>,
    write_idle: Option<Duration>,
}

/// A ping, already encoded.
#[derive(Debug, Clone, Copy)]
pub struct Ping {
    header: Header,
    body: [u8; Heartbeat::MAX_PING],
    body_len: u8,
    needs_role: bool,
    interval: Duration,
    /// The answer, if one is awaited.
    pub(super) pong: Option<Expect>,
}

impl ToFrame for Ping {
    fn header(&self) -> Header {
        self.header
    }

    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        w.bytes(self.body.get(..self.body_len.into()).unwrap_or_default());
        Ok(())
    }

    fn needs_role(&self) -> bool {
        self.needs_role
    }
}

impl Heartbeat {
    /// The largest body of a ping.
    pub const MAX_PING: usize = 64;

    /// No pings and no limits.
    pub const OFF: Self = Self { ping: None, read_idle: None, write_idle: None };

    /// An ET6 server's rule: close after 30 s without receiving, or without sending.
    pub const ET6_SERVER: Self =
        Self::OFF.with_read_idle(Duration::from_secs(30)).with_write_idle(Duration::from_secs(30));

    /// An ET6 client's rule: that of the server, and `ping` (a `C2G_Ping`) again 2 s after each answer.
    ///
    /// # Errors
    /// As for [`with_ping`](Self::with_ping).
    pub fn et6_client(ping: &impl Request) -> Result<Self> {
        Self::ET6_SERVER.with_ping_call(ping, Duration::from_secs(2))
    }

    /// GameFramework's rule: `ping` every `interval`, which is 30 s there by default, and close after three intervals
    /// with nothing received.
    ///
    /// # Errors
    /// As for [`with_ping`](Self::with_ping).
    pub fn game_framework(ping: &impl ToFrame, interval: Duration) -> Result<Self> {
        Self::OFF.with_read_idle(interval.saturating_mul(3)).with_ping(ping, interval)
    }

    /// Sends `ping` every `interval`, which counts as at least a millisecond.
    ///
    /// # Errors
    /// Its body does not encode, or exceeds [`MAX_PING`](Self::MAX_PING).
    pub fn with_ping(mut self, ping: &impl ToFrame, interval: Duration) -> Result<Self> {
        let (mut body, interval) = ([0; Self::MAX_PING], interval.max(Duration::from_millis(1)));
        let body_len = write_into(&mut body, |w| ping.write_body(w))? as u8;
        self.ping =
            Some(Ping { header: ping.header(), body, body_len, needs_role: ping.needs_role(), interval, pong: None });
        Ok(self)
    }

    /// Sends `ping` as a request, and again `interval` after each answer. That measures the round trip. The answer
    /// still arrives as a frame, and the ping takes no place among the pending calls.
    ///
    /// # Errors
    /// As for [`with_ping`](Self::with_ping).
    pub fn with_ping_call<R: Request>(self, ping: &R, interval: Duration) -> Result<Self> {
        Ok(self.with_ping(ping, interval)?.with_pong(Expect::of::<R>()))
    }

    /// Makes the ping that is set a request, as [`with_ping_call`](Self::with_ping_call) does, for one without a type.
    #[must_use]
    pub const fn with_pong(mut self, pong: Expect) -> Self {
        if let Some(ping) = &mut self.ping {
            ping.pong = Some(pong);
        }
        self
    }

    /// Closes the connection when no frame has arrived for `limit`.
    #[must_use]
    pub const fn with_read_idle(mut self, limit: Duration) -> Self {
        self.read_idle = Some(limit);
        self
    }

    /// Closes the connection when no frame has been sent for `limit`.
    #[must_use]
    pub const fn with_write_idle(mut self, limit: Duration) -> Self {
        self.write_idle = Some(limit);
        self
    }

    /// Whether it does nothing.
    pub const fn is_off(&self) -> bool {
        self.ping.is_none() && self.read_idle.is_none() && self.write_idle.is_none()
    }
}

/// A [`Heartbeat`] at work on one connection.
#[derive(Debug, Default)]
pub(super) struct Pulse {
    pub rule: Heartbeat,
    pub last_read: Millis,
    pub last_write: Millis,
    /// When the latest ping went out or was answered.
    last_ping: Millis,
    awaits_pong: bool,
    pub round_trip: Option<Duration>,
}

impl Pulse {
    pub fn new(rule: Heartbeat, now: Millis) -> Self {
        Self { rule, last_read: now, last_write: now, last_ping: now, awaits_pong: false, round_trip: None }
    }

    /// When the read limit, the write limit and the next ping are due.
    #[inline]
    fn deadlines(&self) -> [Millis; 3] {
        let after = |start: Millis, span: Option<Duration>| span.map_or(Millis::NEVER, |span| start + span);
        let interval = self.rule.ping.as_ref().filter(|_| !self.awaits_pong).map(|ping| ping.interval);
        [
            after(self.last_read, self.rule.read_idle),
            after(self.last_write, self.rule.write_idle),
            after(self.last_ping, interval),
        ]
    }

    #[inline]
    pub fn deadline(&self) -> Millis {
        let [read, write, ping] = self.deadlines();
        read.min(write).min(ping)
    }

    /// The ping that is due, or the limit that has passed.
    #[inline]
    pub fn due(&mut self, now: Millis) -> Result<Option<Ping>> {
        match self.deadlines().map(|deadline| deadline <= now && deadline != Millis::NEVER) {
            [true, ..] => Err(Error::ReadIdle),
            [_, _, true] => {
                self.last_ping = now;
                Ok(self.rule.ping)
            }
            [_, true, _] => Err(Error::WriteIdle),
            _ => Ok(None),
        }
    }

    pub fn pinged(&mut self, ping: &Ping, now: Millis) {
        (self.awaits_pong, self.last_write) = (ping.pong.is_some(), now);
    }

    /// Hears of a frame that ends no call.
    #[inline]
    pub fn heard(&mut self, id: u32, error_bit: u32, now: Millis) {
        if self.awaits_pong
            && self.rule.ping.as_ref().and_then(|ping| ping.pong).is_some_and(|pong| pong.is_answered_by(id, error_bit))
        {
            self.round_trip = Some(Duration::from_millis(now.0.saturating_sub(self.last_ping.0)));
            (self.awaits_pong, self.last_ping) = (false, now);
        }
    }
}
