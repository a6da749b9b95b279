//! The keys and deadlines of `et_server`, and the defects of the original that it does not have.

#[path = "../../../transport-mio/examples/et/keys.rs"]
mod keys;

use super::program::Program;
use super::socket::Socket;
use framewire::{Frame, Layout};
use framewire_protos::{et4, et6};
use keys::Keys;
use std::time::{Duration, Instant};

fn login(realm: &mut Socket) -> i64 {
    realm.send(&et4::C2rLogin::default());
    realm.receive::<et4::R2cLogin>(&mut Vec::new()).key
}

/// The response's `Error` and `Message`.
fn enter(server: &Program, key: i64) -> (i32, String) {
    let (mut gate, mut bytes) = (server.connect(Layout::ET4), Vec::new());
    gate.send(&et4::C2gLoginGate { key, rpc_id: 0 });
    let response: et4::G2cLoginGate = gate.receive(&mut bytes);
    assert_eq!(response.player_id == 0, response.error != 0);
    (response.error, response.message.into())
}

#[test]
fn a_key_works_once_and_its_refusal_tells_nothing_more() {
    let server = Program::serve("et_server", &[]);
    let key = login(&mut server.connect(Layout::ET4));
    assert_eq!([enter(&server, key), enter(&server, key)], [(0, "".into()), (200105, "Gate key验证失败!".into())]);
}

#[test]
fn a_connection_holds_only_its_latest_key() {
    let server = Program::serve("et_server", &[]);
    let (mut other, mut realm) = (server.connect(Layout::ET4), server.connect(Layout::ET4));
    let keys = [login(&mut other), login(&mut realm), login(&mut realm)];
    assert_eq!(keys.map(|key| enter(&server, key).0), [0, 200105, 0]);
}

#[test]
fn two_runs_give_different_keys() {
    let [first, second] = [(); 2].map(|()| login(&mut Program::serve("et_server", &[]).connect(Layout::ET4)));
    assert_ne!(first, second);
}

#[test]
fn a_key_expires_after_twenty_seconds() {
    let (mut keys, now) = (Keys::default(), Instant::now());
    for (millis, is_good) in [(19_999, true), (20_000, false)] {
        let key = keys.issue(now).unwrap();
        assert_eq!(keys.take(key, now + Duration::from_millis(millis)), is_good);
    }
}

#[test]
fn a_full_table_refuses_until_its_keys_expire() {
    let (mut keys, now) = (Keys::default(), Instant::now());
    assert_eq!((0..200_000).take_while(|_| keys.issue(now).is_ok()).count(), 100_000);
    for (seconds, has_room) in [(19, false), (20, true)] {
        keys.sweep(now + Duration::from_secs(seconds));
        assert_eq!(keys.issue(now).is_ok(), has_room);
    }
}

#[test]
fn et6_drops_only_the_connections_that_have_not_passed_the_gate() {
    let server = Program::serve("et_server", &["--version", "6"]);
    let mut player = server.connect(Layout::ET6);
    player.send(&et6::C2rLogin::default());
    let key = player.receive::<et6::R2cLogin>(&mut Vec::new()).key;
    player.send(&et6::C2gLoginGate { key, ..Default::default() });
    assert_eq!(player.receive::<et6::G2cLoginGate>(&mut Vec::new()).error, 0);

    // Its deadline is the later one, so the player's has passed when this ends.
    assert_eq!(server.connect(Layout::ET6).next_frame(), None);
    player.send(&et6::C2gPing { rpc_id: 7 });
    assert_eq!(player.receive::<et6::G2cPing>(&mut Vec::new()).rpc_id, 7);
}

/// The post "ET中的ProtoBuf" lists the login frame without its flag byte.
#[test]
fn the_login_frame_needs_its_flag_byte() {
    let mut server = Program::serve("et_server", &[]);
    let mut realm = server.connect(Layout::ET4);
    realm.write(&hex::decode("0f0011270a046d647a7a12047a7a646d").unwrap());
    realm.stream.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(realm.next_frame(), None);
    server.expect("the stream ended 16 bytes into a frame");

    let mut realm = server.connect(Layout::ET4);
    realm.write(&hex::decode("0f000011270a046d647a7a12047a7a646d").unwrap());
    assert_eq!(realm.receive::<et4::R2cLogin>(&mut Vec::new()).address, server.addr);
}

/// StarForce has an opcode 10012, for which a stock ET4 server closes the connection.
#[test]
fn an_unknown_opcode_is_skipped() {
    let mut server = Program::serve("et_server", &[]);
    let mut realm = server.connect(Layout::ET4);
    realm.send(&Frame::new(10012, b"\x0a\x02hi"));
    server.expect("unexpected message id 10012");
    assert_eq!(enter(&server, login(&mut realm)).0, 0);
}
