//! `tap` between a client and a server of the test's own, on loopback.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::{Child, ChildStderr},
    thread,
    time::Duration,
};

use crate::{LOGIN, bytes, command, json_lines};

struct Tap {
    child: Child,
    messages: BufReader<ChildStderr>,
    address: String,
    server: TcpListener,
}

impl Tap {
    fn start(connections: usize) -> Self {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = server.local_addr().unwrap();
        let args = format!("tap --json --layout et4 --listen 0 --upstream {upstream} --connections {connections}");
        let mut child = command(&args).spawn().unwrap();
        let (mut messages, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        messages.read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("framewire: listening on ").unwrap().to_owned();
        assert!(address.starts_with("127.0.0.1:"));
        Self { child, messages, address, server }
    }

    /// Checks that `request` arrives whole, and then `reply`, although the client has closed its half.
    fn exchange(&self, request: &[u8], reply: &[u8]) {
        let (client, server) = (TcpStream::connect(&self.address).unwrap(), self.server.accept().unwrap().0);
        for (mut from, mut to, bytes) in [(&client, &server, request), (&server, &client, reply)] {
            let mut received = Vec::new();
            to.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            thread::scope(|scope| {
                scope.spawn(move || from.write_all(bytes).and_then(|()| from.shutdown(Shutdown::Write)).unwrap());
                to.read_to_end(&mut received).unwrap();
            });
            assert!(received == bytes);
        }
    }

    /// The exit status, the output and the messages.
    fn end(&mut self) -> (Option<i32>, String, String) {
        let out = io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        (self.child.wait().unwrap().code(), out, io::read_to_string(&mut self.messages).unwrap())
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn bytes_are_relayed_unchanged_even_when_they_do_not_decode() {
    let mut tap = Tap::start(2);
    let noise: Vec<u8> = (0..1_000_000_u32).map(|index| (index.wrapping_mul(index) >> 7) as u8).collect();
    tap.exchange(&noise, b"\xff");
    tap.exchange(&bytes(LOGIN), &bytes("0300011227"));
    let (status, out, messages) = tap.end();
    assert!(status == Some(1) && messages.contains("connection 0 to the server, offset 0: no frame"), "{messages}");
    let lines = json_lines(out);
    assert_eq!((lines.len(), &lines[0]["id"], &lines[0]["connection"]), (2, &10_001.into(), &1.into()));
    assert_eq!((&lines[1]["direction"], &lines[1]["reply_to"]), (&"to_client".into(), &1.into()));
}

#[test]
fn a_stalled_view_does_not_hold_up_the_traffic() {
    let mut tap = Tap::start(1);
    // Nobody reads the output meanwhile. The junk ends decoding, so that little remains to print.
    let request = [bytes(LOGIN).repeat(5000), vec![0; 70 << 20]].concat();
    tap.exchange(&request, b"");
    assert_eq!(tap.end().1.lines().count(), 5000);
}

#[test]
fn a_server_that_is_down_is_reported_and_the_tap_goes_on() {
    let mut tap = Tap::start(2);
    tap.server = TcpListener::bind("127.0.0.1:0").unwrap();
    for _ in 0..2 {
        assert_eq!(TcpStream::connect(&tap.address).unwrap().read(&mut [0]).unwrap(), 0);
    }
    let (status, _, messages) = tap.end();
    assert!(status == Some(1) && messages.contains("connection 1: cannot connect to 127.0.0.1:"), "{messages}");
}
