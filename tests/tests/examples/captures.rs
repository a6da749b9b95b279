//! Plays one side of each conversation in `tests/captures`, and compares the other side's bytes with the capture.

use super::program::Program;
use super::socket::{Mock, PATIENCE, Socket};
use framewire::{Layout, layout::Part};
use framewire_mio::{Event, Net};
use framewire_protos::et4;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use std::collections::HashMap;
use std::time::Instant;

/// The capture, the version and layout, and the number of frames.
const ET: [(&str, &str, Layout, usize); 4] = [
    ("et4-login", "4", Layout::ET4, 5),
    ("et4-rpc", "4", Layout::ET4, 11),
    ("et5-login", "5", Layout::ET5, 11),
    ("et6-login", "6", Layout::ET6, 8),
];

/// The example of the post that defines QFramework's format.
pub const QFRAMEWORK_LOGIN: &[u8] =
    b"\0\0\0\x26\0\0\x27\x11\0\0\0\x06dev123\0\0\0\x06dev123\0\0\0\x01\x01\x34\xda\xdc\0\0\0\x02{}";

/// A value that differs from run to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Address,
    Key,
    Player,
    Time,
    CallId,
}

/// The part of an ET frame's bytes that a variable takes, or bytes that are fixed.
type Piece<'a> = (Option<Variable>, &'a [u8]);

/// Cuts up what follows an ET frame's length. It uses prost, so that framewire is not its own judge.
fn pieces(frame: &[u8], layout: Layout) -> Vec<Piece<'_>> {
    let (header, mut body) = frame[2..].split_at(if layout.field(Part::Reply).is_some() { 3 } else { 2 });
    let opcode = u16::from_le_bytes(*header.last_chunk().unwrap());
    let mut pieces = vec![(None, header)];
    while !body.is_empty() {
        let field = body;
        let (number, wire_type) = decode_key(&mut body).unwrap();
        let (key, value) = field.split_at(field.len() - body.len());
        skip_field(wire_type, number, &mut body, DecodeContext::default()).unwrap();
        let variable = match (opcode, number) {
            (10002 | 10024, 1) => Some(Variable::Address),
            (10002 | 10024, 2) | (10003 | 10025, 1) => Some(Variable::Key),
            (10004 | 10026, 1) => Some(Variable::Player),
            (10019, 1) => Some(Variable::Time),
            (_, 90) => Some(Variable::CallId),
            _ => None,
        };
        pieces.extend([(None, key), (variable, &value[..value.len() - body.len()])]);
    }
    pieces
}

/// What stands for the capture's variables in this run.
struct Substitutes {
    layout: Layout,
    address: Vec<u8>,
    learned: HashMap<(Variable, Vec<u8>), Vec<u8>>,
}

impl Substitutes {
    /// Notes the variables that the other side is free to choose.
    fn learn(&mut self, captured: &[u8], received: &[u8], free: &[Variable]) {
        for (was, is) in pieces(captured, self.layout).into_iter().zip(pieces(received, self.layout)) {
            if let Some(variable) = was.0.filter(|variable| free.contains(variable)) {
                self.learned.insert((variable, was.1.to_vec()), is.1.to_vec());
            }
        }
    }

    fn apply(&self, captured: &[u8]) -> Vec<u8> {
        let substitute = |(variable, bytes): Piece| match variable {
            Some(Variable::Address) => self.address.clone(),
            _ => variable.and_then(|v| self.learned.get(&(v, bytes.to_vec())).cloned()).unwrap_or(bytes.to_vec()),
        };
        let rest: Vec<_> = pieces(captured, self.layout).into_iter().flat_map(substitute).collect();
        [&(rest.len() as u16).to_le_bytes()[..], &rest].concat()
    }
}

/// Sends the capture's frames that go in `direction`, expects the others, and gives the number of both.
fn replay(name: &str, direction: &str, layout: Layout, addr: &str, open: impl Fn() -> Socket) -> usize {
    let capture = std::fs::read_to_string(format!("{}/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let free = match direction {
        "to_server" => &[Variable::Key, Variable::Player, Variable::Time][..],
        _ => &[Variable::CallId],
    };
    let address = [&[addr.len() as u8], addr.as_bytes()].concat();
    let mut substitutes = name.starts_with("et").then(|| Substitutes { layout, address, learned: HashMap::new() });
    let mut sockets = HashMap::new();
    for (index, line) in capture.lines().enumerate() {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let socket = sockets.entry(line["connection"].as_u64().unwrap()).or_insert_with(&open);
        let mut frame = hex::decode(line["hex"].as_str().unwrap()).unwrap();
        let received = (line["direction"] != direction).then(|| socket.read());
        if let Some(substitutes) = &mut substitutes {
            if let Some(received) = &received {
                substitutes.learn(&frame, received, free);
            }
            frame = substitutes.apply(&frame);
        }
        match received {
            Some(received) => assert_eq!(hex::encode(received), hex::encode(frame), "{name}, line {}", index + 1),
            None => socket.write(&frame),
        }
    }
    if direction == "to_server" {
        for socket in sockets.values_mut() {
            socket.stream.shutdown(std::net::Shutdown::Write).unwrap();
            assert_eq!(socket.next_frame(), None, "{name}: the server said more than the original");
        }
    } else {
        // An ET6 client may go on pinging, so only wait for the client to hang up.
        sockets.values_mut().for_each(|socket| while socket.next_frame().is_some() {});
    }
    capture.lines().count()
}

#[test]
fn simplerpc_server_answers_as_the_original_does() {
    let (server, layout) = (Program::serve("simplerpc_server", &[]), Layout::SIMPLE_RPC);
    assert_eq!(replay("simplerpc-demo", "to_server", layout, &server.addr, || server.connect(layout)), 44);
}

#[test]
fn simplerpc_client_calls_as_the_original_does() {
    let (mock, layout) = (Mock::new(), Layout::SIMPLE_RPC);
    let client = Program::start("simplerpc_client", &mock.addr, &[]);
    assert_eq!(replay("simplerpc-demo", "to_client", layout, &mock.addr, || mock.accept(layout)), 44);
    assert_eq!(client.succeeds().lines().count(), 22);
}

#[test]
fn qframework_client_sends_the_bytes_of_the_post() {
    let mock = Mock::new();
    let client = Program::start("qframework_client", &mock.addr, &[]);
    let mut socket = mock.accept(Layout::QFRAMEWORK);
    assert_eq!([socket.next_frame(), socket.next_frame()], [Some(QFRAMEWORK_LOGIN.to_vec()), None]);
    drop(socket);
    client.succeeds();
}

#[test]
fn et_server_answers_as_the_original_does() {
    for (name, version, layout, frames) in ET {
        let server = Program::serve("et_server", &["--version", version]);
        assert_eq!(replay(name, "to_server", layout, &server.addr, || server.connect(layout)), frames);
    }
}

#[test]
fn et_client_calls_as_the_original_does() {
    for &(name, version, layout, frames) in &ET[1..] {
        let mock = Mock::new();
        let client = Program::start("et_client", &mock.addr, &["--version", version]);
        assert_eq!(replay(name, "to_client", layout, &mock.addr, || mock.accept(layout)), frames);
        let log = client.succeeds();
        assert!(log.contains("Gate key验证失败!") && log.ends_with("ping: answered\n"), "{log}");
    }
}

/// The GameFramework client sets no `RpcId`, and routes replies by their opcode.
#[test]
fn a_client_without_call_ids_speaks_as_the_original_does() {
    let ((name, _, layout, frames), mock) = (ET[0], Mock::new());
    let mut net = Net::new().unwrap();
    net.connect(&mock.addr, layout).send(&et4::C2rLogin { account: "mdzz", password: "zzdm", rpc_id: 0 }).unwrap();
    let server = std::thread::spawn(move || replay(name, "to_client", layout, &mock.addr, || mock.accept(layout)));

    let (start, mut heard) = (Instant::now(), Vec::new());
    while heard.len() < 2 && !net.is_empty() && start.elapsed() < PATIENCE {
        net.poll(Some(PATIENCE)).unwrap();
        while let Some((event, mut out)) = net.next_event() {
            let Event::Frame(frame) = event else { continue };
            match frame.decode().unwrap() {
                et4::AnyMessage::R2cLogin(et4::R2cLogin { address, key, .. }) => {
                    out.connect(address, layout).send(&et4::C2gLoginGate { key, rpc_id: 0 }).unwrap();
                }
                et4::AnyMessage::G2cLoginGate(gate) => heard.push(gate.player_id.to_string()),
                et4::AnyMessage::G2cTestHotfixMessage(push) => heard.push(push.info.into()),
                other => panic!("{other:?}"),
            }
        }
    }
    drop(net);
    assert_eq!(server.join().unwrap(), frames);
    assert_eq!(heard, ["399380738474023", "recv hotfix message success"]);
}
