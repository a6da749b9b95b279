//! Calls through `Net`, with its default settings.

use crate::{Backlog, Client, IGNORED, Result, TIMEOUT};
use framewire::{Layout, Wire};
use framewire_benches::{convert, data, sum};
use framewire_mio::{Event, Net, Peer};
use std::collections::VecDeque;
use std::convert::identity;
use std::net::SocketAddr;

#[derive(Default, Wire)]
#[wire(proto, id = 1, call_id = 90, reply = Welcome<'static>)]
struct Login<'a> {
    #[wire(1)]
    user: &'a str,
    #[wire(2)]
    token: &'a str,
    #[wire(3)]
    version: i32,
    #[wire(90)]
    call_id: i32,
}

#[derive(Default, Wire)]
#[wire(proto, id = 2, call_id = 90, error = 91)]
struct Welcome<'a> {
    #[wire(1)]
    user: &'a str,
    #[wire(2)]
    token: &'a str,
    #[wire(3)]
    version: i32,
    #[wire(90)]
    call_id: i32,
    #[wire(91)]
    error: i32,
}

pub fn serve(address: SocketAddr) -> Result<()> {
    let mut net = Net::new()?;
    net.listen(address, Layout::ET6)?;
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            let Event::Frame(frame) = event else { continue };
            let login @ Login { user, token, version, .. } = frame.decode()?;
            if version != IGNORED {
                out.reply(out.reply_to(&frame, &login), &Welcome { user, token, version, ..Welcome::default() })?;
            }
        }
    }
}

pub struct Caller {
    net: Net,
    server: Peer,
}

impl Client for Caller {
    const NAME: &str = harness::OURS;

    fn connect(address: SocketAddr) -> Result<Self> {
        let mut net = Net::new()?;
        let server = net.connect(address, Layout::ET6).peer();
        loop {
            net.poll(None)?;
            match net.next_event() {
                Some((Event::Connected, _)) => return Ok(Self { net, server }),
                Some((Event::Closed(closed), _)) => return Err(closed.into()),
                _ => {}
            }
        }
    }

    fn call_all(&mut self, logins: &'static [data::Login], in_flight: usize) -> Result<u64> {
        let mut logins = logins.iter().map(|login| convert!(Login, login, identity));
        let (mut calls, mut sum) = (VecDeque::new(), 0);
        for login in logins.by_ref().take(in_flight) {
            calls.push_back(self.net.to(self.server).call(&login, TIMEOUT)?);
        }
        while !calls.is_empty() {
            self.net.poll(None)?;
            while let Some((event, mut out)) = self.net.next_event() {
                let Event::Reply(reply) = event else { continue };
                let welcome = reply.of(calls.pop_front()).map_err(|error| error.to_string())?;
                sum += sum!(Login, welcome.ok_or("a reply came out of order")?);
                if let Some(login) = logins.next() {
                    calls.push_back(out.call(&login, TIMEOUT)?);
                }
            }
        }
        Ok(sum)
    }
}

impl Backlog for Caller {
    fn leave_pending(&mut self, calls: usize) -> Result<()> {
        for _ in 0..calls {
            self.net.to(self.server).call(&Login { version: IGNORED, ..Login::default() }, TIMEOUT)?;
        }
        Ok(())
    }
}
