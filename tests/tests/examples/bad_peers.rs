//! Whatever one peer sends, each server names the fault and goes on serving.

use super::captures::QFRAMEWORK_LOGIN;
use super::program::Program;
use super::socket::{Socket, encode};
use framewire::simple_rpc::{WithRole, hash};
use framewire::{Frame, Layout, Message};
use framewire_protos::qframework::Login;
use framewire_protos::simple_rpc::{Attack, ItemList, ToClient, ToServer};
use framewire_protos::{et4, et6};

/// Sends frames that the server must skip, then streams that it must close. After each, `is_served` must hold for the
/// sender or for a bystander.
fn torment(
    server: &mut Program,
    layout: Layout,
    skipped: &[(Frame, &str)],
    is_served: impl Fn(&mut Program, &mut Socket),
) {
    let mut peer = server.connect(layout);
    for (frame, cause) in skipped {
        peer.send(frame);
        server.expect(cause);
        is_served(server, &mut peer);
    }
    let whole = encode(layout, &Frame::new(1, b"cut off"));
    for (bytes, cause) in [(&[0; 8][..], "below the minimum"), (&whole[..9], "ended 9 bytes into a frame")] {
        let mut bad = server.connect(layout);
        bad.write(bytes);
        _ = bad.stream.shutdown(std::net::Shutdown::Write);
        assert_eq!(bad.next_frame(), None);
        server.expect(cause);
        is_served(server, &mut peer);
    }
}

#[test]
fn simplerpc_server() {
    let mut server = Program::serve("simplerpc_server", &[]);
    let skipped = [
        (Frame::new(u32::MAX, b""), "unexpected message id -1"),
        (Frame::new(hash("ReqMove"), b"\x12\0\0\0\0\x09\0\0\0\0"), "tag 9 where 19 is due"),
        (Frame::new(hash("ReqAttack"), b"\x12\xff\xff\xff\x7f"), "2147483647 bytes needed"),
        (Frame::new(hash("ReqDelete"), b"\x12\0\0\0\0\x13\x05\0\0\0\x0a\x03\x0a\x01\xff"), "not UTF-8"),
    ];
    // The longest string that fits a call, which would not fit beside the reply's list.
    let (text, attack) = ("x".repeat(8150), Attack::default());
    let call = WithRole("", ToServer::ReqAttack(0, &text, 0.0, attack, 0.0));
    assert_eq!(encode(Layout::SIMPLE_RPC, &call).len(), 8192);
    torment(&mut server, Layout::SIMPLE_RPC, &skipped, |_, peer| {
        peer.send(&call);
        assert!(matches!(peer.receive(&mut Vec::new()), ToClient::RecvAttack(10086, ..)));
        peer.send(&WithRole("", ToServer::ReqDelete(ItemList::default())));
        peer.expect(&ToClient::RecvDelete(0));
    });
}

#[test]
fn qframework_server() {
    let mut server = Program::serve("qframework_server", &[]);
    let skipped = [
        (Frame::new(u32::MAX, b""), "unexpected message id -1"),
        (Frame::new(Login::ID, b"\x7f\xff\xff\xff"), "2147483647 bytes needed"),
        (Frame::new(Login::ID, b"\xff\xff\xff\xff"), "length -1 is negative"),
        (Frame::new(Login::ID, b"\0\0\0\x01\xff"), "not UTF-8"),
    ];
    let device = "\x07".repeat(65_000);
    torment(&mut server, Layout::QFRAMEWORK, &skipped, |server, peer| {
        peer.send(&Login { username: "\x1b[2J\nroot", password: "hunter2", device: &device, ..Login::default() });
        server.expect(r#"login of "\u{1b}[2J\nroot""#);
        peer.write(QFRAMEWORK_LOGIN);
        server.expect(r#"login of "dev123""#);
    });
    assert!(!server.log.contains("hunter2"));
}

#[test]
fn et_server() {
    let account = "x".repeat(65_500);
    for (version, layout) in [("4", Layout::ET4), ("5", Layout::ET5), ("6", Layout::ET6)] {
        let mut server = Program::serve("et_server", &["--version", version]);
        let (own, foreign) = (et4::C2rLogin::ID, et6::C2rLogin::ID);
        let (own, foreign) = if version == "6" { (foreign, own) } else { (own, foreign) };
        let skipped = [
            (Frame::new(65_535, b""), "unexpected message id 65535"),
            (Frame::new(foreign, b""), "unexpected message id 100"),
            (Frame::new(own, b"\x0a\x7f"), "input ends early"),
            (Frame::new(own, b"\x0a\x01\xff"), "not UTF-8"),
        ];
        torment(&mut server, layout, &skipped, |_, peer| {
            let bytes = &mut Vec::new();
            if version == "6" {
                peer.send(&et6::C2rLogin { account: &account, password: "hunter2", rpc_id: 0 });
                let key = peer.receive::<et6::R2cLogin>(bytes).key;
                peer.send(&et6::C2gLoginGate { key, ..Default::default() });
                assert_eq!(peer.receive::<et6::G2cLoginGate>(bytes).error, 0);
            } else {
                peer.send(&et4::C2rLogin { account: &account, password: "hunter2", rpc_id: 0 });
                assert_eq!(peer.receive::<et4::R2cLogin>(bytes).error, 0);
            }
        });
        assert!(!server.log.contains("hunter2"));
    }
}

#[test]
fn et_server_survives_a_reply_that_is_too_large() {
    let mut server = Program::serve("et_server", &["--gate", &"x".repeat(70_000)]);
    let mut peer = server.connect(Layout::ET4);
    peer.send(&et4::C2rLogin::default());
    server.expect("exceeds the limit of 65532");
    peer.send(&et4::C2rPing { rpc_id: 1 });
    peer.expect(&et4::R2cPing { rpc_id: 1, ..Default::default() });
}

#[test]
fn gateway() {
    let upstream = Program::serve("echo", &[]);
    let mut server = Program::serve("gateway", &[&upstream.addr, "et5", "qframework"]);
    torment(&mut server, Layout::ET5, &[], |_, peer| {
        peer.send(&Frame::new(65_535, &[b'x'; 65_528]));
        peer.expect(&Frame::new(65_535, &[b'x'; 65_528]));
    });
}

#[test]
fn echo_servers() {
    for name in ["echo", "broadcast", "per_core"] {
        let server = Program::serve(name, &[]);
        let mut peer = server.connect(Layout::QFRAMEWORK);
        for length in [0, 65_533, i32::MAX, -1] {
            let mut bad = server.connect(Layout::QFRAMEWORK);
            bad.write(&[length.to_be_bytes(), [0; 4]].concat());
            assert_eq!(bad.next_frame(), None, "{name}, {length}");
            peer.send(&Frame::new(u32::MAX, &[b'x'; 65_528]));
            peer.expect(&Frame::new(u32::MAX, &[b'x'; 65_528]));
        }
    }
}
