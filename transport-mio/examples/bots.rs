//! Loads an ET server with clients: `bots [ADDR] [--version 4|5|6] [--clients 5000] [--seconds 10] [--pause MS]`.
//!
//! Each bot logs in to the realm and the gate. When all are in, each calls the gate's ping, waits for the answer and
//! pauses (100 ms by default), until the time is up. It needs a descriptor for each bot: see `ulimit -n`.

#[path = "et/calls.rs"]
mod calls;
mod et;

use calls::Answer;
use et::{Result, Version};
use framewire::{CallError, Heartbeat, Reply};
use framewire_mio::{Event, Net, Reason, Sender, State};
use framewire_protos::et6;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// More logins at once would only wait in the server's accept queue.
const LOGINS_AT_ONCE: u32 = 200;

/// What the loop keeps for each connection.
#[derive(Default)]
enum Bot {
    #[default]
    LoggingIn,
    /// Its login has moved on to the gate.
    LeftRealm,
    Resting,
    Calling(Instant),
}

struct Swarm {
    version: Version,
    pause: Duration,
    logging_in: u32,
    logged_in: u32,
    /// The calls that were answered, by their microseconds rounded to three digits, which keeps the table small.
    latencies: BTreeMap<u128, u64>,
    /// Failed calls and unexpected closes, by cause.
    faults: BTreeMap<String, u64>,
}

fn main() -> Result<()> {
    let (realm, version, [clients, seconds, pause]) = et::args(["--clients", "--seconds", "--pause"])?;
    let number = |text: Option<String>, default: u32| match text {
        Some(text) => text.parse().map_err(|error| format!("`{text}` is no count: {error}")),
        None => Ok(default),
    };
    let (clients, seconds) = (number(clients, 5000)?, number(seconds, 10)?);
    let pause = Duration::from_millis(number(pause, 100)?.into());
    let mut swarm =
        Swarm { version, pause, logging_in: 0, logged_in: 0, latencies: BTreeMap::new(), faults: BTreeMap::new() };
    let mut net = Net::<Bot>::with_data()?;
    net.sender().every(Duration::from_secs(1));

    // The first fault stops further logins, so a server that is down or silent is found out within one timeout.
    let (start, mut started) = (Instant::now(), 0);
    loop {
        while started < clients && swarm.logging_in < LOGINS_AT_ONCE && swarm.faults.is_empty() {
            version.login(&mut net.connect(&realm, version.layout()), &format!("bot{started}"), "bot")?;
            (started, swarm.logging_in) = (started + 1, swarm.logging_in + 1);
        }
        if swarm.logging_in == 0 {
            break;
        }
        swarm.turn(&mut net)?;
    }
    println!("{} of {clients} bots logged in, in {:.2?}", swarm.logged_in, start.elapsed());

    // First calls are spread over one pause, as those of real players would be.
    let bots: Vec<_> = net.peers().collect();
    for (&bot, index) in bots.iter().zip(0..) {
        net.to(bot).after(pause * index / bots.len() as u32);
    }
    let start = Instant::now();
    while start.elapsed().as_secs() < seconds.into() && !net.is_empty() {
        swarm.turn(&mut net)?;
    }
    swarm.report(start.elapsed());

    net.shutdown(Duration::from_secs(5));
    while !net.is_empty() {
        swarm.turn(&mut net)?;
    }
    println!("closes: {:?}", net.counters().closes);
    for (cause, count) in &swarm.faults {
        println!("fault: {count} times: {cause}");
    }
    if swarm.faults.is_empty() { Ok(()) } else { Err("some bots failed".into()) }
}

impl Swarm {
    fn turn(&mut self, net: &mut Net<Bot>) -> Result<()> {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            if let Err(error) = self.handle(event, &mut out) {
                *self.faults.entry(error.to_string()).or_default() += 1;
                out.close();
            }
        }
        Ok(())
    }

    fn handle(&mut self, event: Event, out: &mut Sender<Bot>) -> Result<()> {
        let is_open = out.state() == State::Connected;
        match (event, out.data()) {
            (Event::Timer(_), None) => println!("{} logged in, {} calls answered", self.logged_in, self.answered()),
            (Event::Timer(_), Some(Bot::Resting)) if is_open => self.call(out)?,
            // The close that follows a lost call is counted instead.
            (Event::Reply(reply), _) if is_open => self.advance(reply, out)?,
            (Event::Reply(Reply { outcome: Err(error @ CallError::Timeout), .. }), _) => Err(error)?,
            (Event::Closed(closed), Some(bot)) => {
                self.logging_in -= u32::from(matches!(bot, Bot::LoggingIn));
                if !matches!(closed.reason, Reason::Local) {
                    return Err(closed.reason.to_string().into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the end of a bot's call, and sets its next step going.
    fn advance(&mut self, reply: Reply, out: &mut Sender<Bot>) -> Result<()> {
        match Answer::decode(reply.outcome?)? {
            Answer::Login { gate, pass } => {
                self.version.enter(&mut out.connect(gate, self.version.layout()), pass)?;
                out.set_data(Bot::LeftRealm);
                out.close();
            }
            Answer::Entered { player_id: 0 } => return Err("the gate gave no player id".into()),
            Answer::Entered { .. } => {
                (self.logging_in, self.logged_in) = (self.logging_in - 1, self.logged_in + 1);
                out.set_data(Bot::Resting);
                if self.version == Version::Et6 {
                    out.set_heartbeat(Heartbeat::et6_client(&et6::C2gPing::default())?);
                }
            }
            Answer::Pong => {
                if let Some(Bot::Calling(since)) = out.set_data(Bot::Resting) {
                    let micros = since.elapsed().as_micros().max(1);
                    let step = 10_u128.pow(micros.ilog10().saturating_sub(2));
                    *self.latencies.entry(micros.next_multiple_of(step)).or_default() += 1;
                }
                out.after(self.pause);
            }
        }
        Ok(())
    }

    fn call(&self, out: &mut Sender<Bot>) -> Result<()> {
        out.set_data(Bot::Calling(Instant::now()));
        Ok(self.version.ping(out)?)
    }

    fn answered(&self) -> u64 {
        self.latencies.values().sum()
    }

    fn report(&self, time: Duration) {
        let calls = self.answered();
        println!("{calls} calls answered in {time:.2?}: {:.0} a second", calls as f64 / time.as_secs_f64());
        for (name, per_mille) in [("p50", 500), ("p99", 990), ("p99.9", 999), ("max", 1000)] {
            let mut seen = 0;
            let reaches = |&(_, count): &(_, &u64)| {
                seen += count;
                seen * 1000 >= calls * per_mille
            };
            if let Some((micros, _)) = self.latencies.iter().find(reaches) {
                println!("{name:>5} {micros} µs");
            }
        }
    }
}
