//! Each client against its server, and against none.

use super::program::Program;
use super::socket::Mock;
use framewire::{Frame, Layout};
use framewire_protos::simple_rpc::{Move, ToClient, ToServer};

#[track_caller]
fn assert_has(log: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| log.contains(part)), "one of {parts:?} is not in:\n{log}");
}

#[test]
fn quickstart_shows_each_format_and_a_reply() {
    let log = Program::start("quickstart", "", &[]).succeeds();
    assert_has(&log, &[r#"Said { by: "ada", text: "hello" }"#, "Position { x: 4, y: 4 }", "Welcome { player_id: 42 }"]);
}

#[test]
fn simplerpc_moves_reach_everyone_and_answers_only_the_caller() {
    let server = Program::serve("simplerpc_server", &[]);
    let mut bystander = server.connect(Layout::SIMPLE_RPC);
    bystander.send(&framewire::simple_rpc::WithRole("", ToServer::ReqMove(Move::default())));
    bystander.expect(&ToClient::OnMove(Move::default()));

    let log = Program::start("simplerpc_client", &server.addr, &[]).succeeds();
    assert_has(&log, &["RecvAttack(10086", "100 items", "RecvDelete(0)"]);
    let step = Move { x: 10, y: 20, speed: 100, dir: 20 };
    for call in [ToClient::OnMove(step), ToClient::RecvReflectMove(step)] {
        (0..10).for_each(|_| bystander.expect(&call));
    }
}

#[test]
fn qframework_login_arrives() {
    let mut server = Program::serve("qframework_server", &[]);
    Program::start("qframework_client", &server.addr, &[]).succeeds();
    assert_eq!(server.expect("login"), r#"login of "dev123" to server 1, version 20241116, device "{}""#);
}

#[test]
fn et_client_logs_in_with_each_version() {
    for (version, wrong_key) in [("4", "error 200105"), ("5", "error 100006"), ("6", "error 110309")] {
        let args = ["--version", version];
        let server = Program::serve("et_server", &args);
        let log = Program::start("et_client", &server.addr, &args).succeeds();
        assert_has(&log, &[wrong_key, "logged in as player 1", "ping: answered"]);
        assert_eq!([log.contains("push: "), log.contains("player info: ")], [version != "6"; 2], "{log}");
        assert!(!log.contains("111111"), "the password is in:\n{log}");
    }
}

#[test]
fn bots_log_in_call_and_report() {
    for version in ["4", "5", "6"] {
        let server = Program::serve("et_server", &["--version", version]);
        let args = ["--version", version, "--clients", "50", "--seconds", "2", "--pause", "20"];
        let log = Program::start("bots", &server.addr, &args).succeeds();
        assert_has(&log, &["50 of 50 bots logged in", "p99.9 ", r#"closes: {"local": 100}"#]);
    }
}

#[test]
fn bots_report_a_server_that_dies() {
    let server = Program::serve("et_server", &[]);
    let mut bots = Program::start("bots", &server.addr, &["--clients", "20", "--seconds", "600"]);
    bots.expect("20 of 20 bots logged in");
    drop(server);
    assert_has(&bots.fails(), &["fault: "]);
}

#[test]
fn every_loop_of_per_core_serves_the_one_port() {
    let mut server = Program::serve("per_core", &["2"]);
    for id in 0..64 {
        let mut client = server.connect(Layout::QFRAMEWORK);
        client.send(&Frame::new(id, b"hi"));
        client.expect(&Frame::new(id, b"hi"));
        drop(client);
        server.expect("closed by the peer");
    }
    if cfg!(target_os = "linux") {
        assert_has(&server.log, &["loop 0", "loop 1"]);
    }
}

#[test]
fn clients_name_the_cause_when_nothing_listens() {
    let mock = Mock::new();
    let (addr, _holder) = mock.closed_port();
    for name in ["simplerpc_client", "qframework_client", "et_client", "bots"] {
        let log = Program::start(name, &addr, &[]).fails();
        assert_has(&log, &["cannot connect"]);
    }
}

#[test]
fn bad_arguments_are_named() {
    for (name, args, cause) in [
        ("et_server", &["--version", "7"][..], "must be 4, 5 or 6, not `7`"),
        ("et_server", &["--version"], "cannot use `--version`"),
        ("et_server", &["--verison", "5"], "cannot use `--verison`"),
        ("bots", &["--clients", "many"], "`many` is no count"),
        ("gateway", &["127.0.0.1:0", "et9"], "layout `et9`"),
        ("per_core", &["0"], "`0` is no count"),
    ] {
        assert_has(&Program::start(name, "127.0.0.1:0", args).fails(), &[cause]);
    }
}
