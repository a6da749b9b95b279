//! The realm and the gate of ET's demo, on one port: `et_server [ADDR] [--version 4|5|6] [--gate ADDR]`.
//!
//! Clients are sent on to the address that they dialled. Behind a proxy or NAT, give the public one as `--gate`.

mod et;
#[path = "et/keys.rs"]
mod keys;

use et::Version::{self, Et4, Et5, Et6};
use framewire::{Error, Frame, Heartbeat, Wire};
use framewire_mio::{Config, Event, Net, Sender};
use framewire_protos::{et4, et5, et6};
use keys::Keys;
use std::time::{Duration, Instant, SystemTime};

/// An ET6 server drops a connection that has not passed the gate by then.
const ET6_LOGIN_TIME: Duration = Duration::from_secs(5);
const ET6_GATE_ID: i64 = 3;

/// ET5 has the messages of ET4, apart from the ping's id.
#[derive(Wire)]
enum Request<'a> {
    Login4(et4::C2rLogin<'a>),
    Login6(et6::C2rLogin<'a>),
    Enter4(et4::C2gLoginGate),
    Enter6(et6::C2gLoginGate),
    PlayerInfo(et4::C2gPlayerInfo),
    Ping4(et4::C2rPing),
    Ping5(et5::C2rPing),
    Ping6(et6::C2gPing),
}

/// What the loop keeps for each connection.
#[derive(Default)]
struct Client {
    /// Its latest key from the realm.
    key: Option<i64>,
    /// Set once it has passed the gate.
    player_id: Option<i64>,
}

/// A response's `Error` and `Message`. The text is fixed, so nothing of the server's insides reaches a client.
type Status = (i32, &'static str);
const OK: Status = (0, "");

struct Server {
    version: Version,
    gate: Option<String>,
    keys: Keys,
    players: i64,
}

fn main() -> et::Result<()> {
    let (addr, version, [gate]) = et::args(["--gate"])?;
    let heartbeat = if version == Et6 { Heartbeat::ET6_SERVER } else { Heartbeat::OFF };
    let mut net = Net::<Client>::with_data()?;
    println!("listening on {}", net.listen(addr, Config { heartbeat, ..version.layout().into() })?.addr());

    let mut server = Server { version, gate, keys: Keys::default(), players: 0 };
    let sweep = net.sender().every(Duration::from_secs(1));
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                Event::Accepted(_) if version == Et6 => _ = out.after(ET6_LOGIN_TIME),
                Event::Timer(timer) if timer == sweep => server.keys.sweep(Instant::now()),
                Event::Timer(_) if out.data().is_some_and(|client| client.player_id.is_none()) => out.close(),
                // The stream is still in step after an unknown opcode or a bad body, so the peer stays.
                Event::Frame(frame) => {
                    if let Err(error) = server.serve(frame, &mut out) {
                        eprintln!("{}: skipped a frame: {error}", out.peer());
                    }
                }
                Event::Closed(closed) if !closed.reason.is_clean() => {
                    eprintln!("{}: {closed}", out.peer())
                }
                Event::AcceptFailed(error) => eprintln!("cannot accept: {error}"),
                _ => {}
            }
        }
    }
}

impl Server {
    /// `answer` fills in each response's `rpc_id`, and sets ET4's flag.
    fn serve(&mut self, frame: Frame, out: &mut Sender<Client>) -> framewire::Result<()> {
        match (self.version, frame.decode()?) {
            (Et4 | Et5, Request::Login4(request)) => {
                let (key, (error, message)) = self.login(out);
                let response = et4::R2cLogin { address: &self.gate(out), key, error, message, rpc_id: 0 };
                out.answer(&frame, &request, &response)
            }
            (Et6, Request::Login6(request)) => {
                let (key, (error, message)) = self.login(out);
                let address = &self.gate(out);
                let response = et6::R2cLogin { address, key, gate_id: ET6_GATE_ID, error, message, rpc_id: 0 };
                out.answer(&frame, &request, &response)
            }
            (Et4 | Et5, Request::Enter4(request)) => {
                let (player_id, (error, message)) = self.enter(request.key, out);
                out.answer(&frame, &request, &et4::G2cLoginGate { player_id, error, message, rpc_id: 0 })?;
                if error == 0 {
                    out.send(&et4::G2cTestHotfixMessage { info: "recv hotfix message success" })?;
                }
                Ok(())
            }
            (Et6, Request::Enter6(request)) => {
                let (player_id, (error, message)) = self.enter(request.key, out);
                out.answer(&frame, &request, &et6::G2cLoginGate { player_id, error, message, rpc_id: 0 })
            }
            // These are the demo's fixed values. A handler with a player's own data would check `player_id` first.
            (Et4 | Et5, Request::PlayerInfo(request)) => {
                let others = [1, 2, 3].map(|rpc_id| et4::PlayerInfo { rpc_id });
                let response = et4::G2cPlayerInfo {
                    player_info: Some(et4::PlayerInfo::default()),
                    player_infos: (&others).into(),
                    test_repeated_string: (&["9", "10"]).into(),
                    test_repeated_int32: (&[4, 5, 6]).into(),
                    test_repeated_int64: (&[7, 8]).into(),
                    ..Default::default()
                };
                out.answer(&frame, &request, &response)
            }
            (Et4, Request::Ping4(request)) => out.answer(&frame, &request, &et4::R2cPing::default()),
            (Et5, Request::Ping5(request)) => out.answer(&frame, &request, &et5::R2cPing::default()),
            (Et6, Request::Ping6(request)) => {
                let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
                out.answer(&frame, &request, &et6::G2cPing { time, ..Default::default() })
            }
            _ => Err(Error::UnknownId(frame.header.id)),
        }
    }

    fn gate(&self, out: &Sender<Client>) -> String {
        self.gate.clone().or_else(|| Some(out.local_addr()?.to_string())).unwrap_or_default()
    }

    /// Gives out a key. As in the demo, any account and password will do: a real realm checks them here.
    fn login(&mut self, out: &mut Sender<Client>) -> (i64, Status) {
        let now = Instant::now();
        let issued = self.keys.issue(now);
        // A connection holds one key at a time, so it cannot fill the table.
        if let Some(earlier) = out.data().and_then(|client| std::mem::replace(&mut client.key, issued.clone().ok())) {
            self.keys.take(earlier, now);
        }
        match issued {
            Ok(key) => (key, OK),
            Err(cause) => {
                eprintln!("{}: refused a login: {cause}", out.peer());
                (0, (self.code([202001, 102001, 110307]), "try again later"))
            }
        }
    }

    /// Takes a key in exchange for a player id.
    fn enter(&mut self, key: i64, out: &mut Sender<Client>) -> (i64, Status) {
        match out.data() {
            Some(client) if self.keys.take(key, Instant::now()) => {
                self.players += 1;
                (*client.player_id.insert(self.players), OK)
            }
            _ => (0, (self.code([200105, 100006, 110309]), "Gate key验证失败!")),
        }
    }

    /// Each version numbers its errors differently.
    fn code(&self, by_version: [i32; 3]) -> i32 {
        by_version[self.version as usize]
    }
}
