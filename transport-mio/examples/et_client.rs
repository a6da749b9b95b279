//! Logs in to ET's demo from a game loop: `et_client [ADDR] [--version 4|5|6]`.
//!
//! It asks the realm for a key, shows the gate a wrong key and then the right one, asks for the player info, and pings.

#[path = "et/calls.rs"]
mod calls;
mod et;

use calls::{Answer, Pass, TIMEOUT};
use et::{Result, Version};
use framewire::{Call, CallError, Heartbeat, Reply};
use framewire_mio::{Event, Net, Reason, Sender};
use framewire_protos::{et4, et6};
use std::time::Duration;

fn main() -> Result<()> {
    let (realm, version, []) = et::args([])?;
    let mut net = Net::new()?;
    version.login(&mut net.connect(realm, version.layout()), "mdzz", "111111")?;

    let mut game = Game { net, login: Login { version, pass: None, info: None, done: false } };
    while !game.login.done {
        game.update()?;
        std::thread::sleep(Duration::from_millis(16)); // A game would draw its frame here.
    }
    Ok(())
}

struct Game {
    net: Net,
    login: Login,
}

impl Game {
    /// Handles what has arrived since the last frame. It never waits.
    fn update(&mut self) -> Result<()> {
        self.net.poll(Some(Duration::ZERO))?;
        while let Some((event, mut out)) = self.net.next_event() {
            match event {
                // The next event says why the connection ended.
                Event::Reply(Reply { outcome: Err(CallError::Lost), .. }) => {}
                Event::Reply(reply) => self.login.advance(reply, &mut out)?,
                Event::Frame(frame) => {
                    if let Ok(et4::G2cTestHotfixMessage { info }) = frame.decode() {
                        println!("push: {info:?}");
                    }
                }
                Event::Closed(closed) if !self.login.done && !matches!(closed.reason, Reason::Local) => {
                    return Err(closed.into());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

struct Login {
    version: Version,
    /// The right pass, kept while the wrong one is tried.
    pass: Option<Pass>,
    info: Option<Call<et4::G2cPlayerInfo<'static>>>,
    done: bool,
}

impl Login {
    /// Takes the end of one call, and makes the next.
    fn advance(&mut self, reply: Reply, out: &mut Sender) -> Result<()> {
        let version = self.version;
        if let Some(info) = reply.of(self.info)? {
            println!("player info: {:?} {:?}", info.test_repeated_string, info.test_repeated_int32);
            return Ok(version.ping(out)?);
        }
        // Any `Error` but zero fails a call, even a code that ET4's own client takes for success.
        if let Err(error @ CallError::Remote { .. }) = reply.outcome
            && let Some(pass) = self.pass.take()
        {
            println!("wrong key: {error}");
            return Ok(version.enter(out, pass)?);
        }
        match Answer::decode(reply.outcome?)? {
            Answer::Login { gate, pass } => {
                println!("realm: the gate is at {gate:?}");
                out.close();
                version.enter(&mut out.connect(gate, version.layout()), Pass { key: 42, gate_id: 0 })?;
                self.pass = Some(pass);
            }
            Answer::Entered { player_id } => {
                println!("gate: logged in as player {player_id}");
                if version == Version::Et6 {
                    // Without pings, an ET6 gate hangs up after 30 s.
                    out.set_heartbeat(Heartbeat::et6_client(&et6::C2gPing::default())?);
                    version.ping(out)?;
                } else {
                    self.info = Some(out.call(&et4::C2gPlayerInfo::default(), TIMEOUT)?);
                }
            }
            Answer::Pong => {
                println!("ping: answered");
                self.done = true;
            }
        }
        Ok(())
    }
}
