//! The gateway, between a client and a server that the test plays.

use super::program::Program;
use super::socket::{Mock, PATIENCE, Socket, encode};
use framewire::{Frame, Header, Layout};
use std::io::{ErrorKind, Write};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

struct Rig {
    gateway: Program,
    mock: Mock,
    layouts: [Layout; 2],
}

impl Rig {
    fn new(client: &str, server: &str, reply_ids: &[&str]) -> Self {
        let mock = Mock::new();
        let gateway = Program::serve("gateway", &[&[&mock.addr, client, server], reply_ids].concat());
        Self { gateway, mock, layouts: [client, server].map(|name| name.parse().unwrap()) }
    }

    /// A client and its server, which have heard each other.
    fn connect(&self) -> [Socket; 2] {
        let [mut client, mut server] = [self.gateway.connect(self.layouts[0]), self.mock.accept(self.layouts[1])];
        client.send(&Frame::new(1, b"up"));
        server.expect(&Frame::new(1, b"up"));
        server.send(&Frame::new(2, b"down"));
        client.expect(&Frame::new(2, b"down"));
        [client, server]
    }
}

#[test]
fn by_default_it_joins_qframework_clients_to_an_et4_server() {
    let server = Program::serve("et_server", &[]);
    let gateway = Program::serve("gateway", &[&server.addr]);
    let mut client = gateway.connect(Layout::QFRAMEWORK);
    client.write(b"\0\0\0\x07\0\0\0\x70\xd0\x05\x09");
    assert_eq!(client.read(), b"\0\0\0\x07\0\0\0\x71\xd0\x05\x09");
}

#[test]
fn values_that_the_other_layout_lacks_stay_behind() {
    let plain = Header::new(7);
    for (from, to, sent, relayed) in [
        ("et4", "qframework", Header { reply: true, flags: 0x80, ..plain }, plain),
        ("et6-server", "et6", Header { extra: [99, 0], ..plain }, plain),
        ("modbus", "et4", Header { seq: 5, extra: [1, 0], ..plain }, plain),
        ("modbus", "due", Header { seq: 5, extra: [1, 0], ..plain }, Header { seq: 5, ..plain }),
    ] {
        let rig = Rig::new(from, to, &[]);
        let [mut client, mut server] = rig.connect();
        client.send(&Frame { header: sent, body: b"\xff" });
        server.expect(&Frame { header: relayed, body: b"\xff" });
    }
}

#[test]
fn listed_ids_get_the_reply_flag() {
    let rig = Rig::new("et4", "et5", &["10002"]);
    let [mut client, mut server] = rig.connect();
    server.write(b"\x02\0\x12\x27\x02\0\x15\x27");
    assert_eq!([client.read(), client.read()], [b"\x03\0\x01\x12\x27", b"\x03\0\0\x15\x27"]);
}

#[test]
fn a_frame_that_does_not_fit_the_other_side_ends_only_its_own_connection() {
    let mut rig = Rig::new("qframework", "et4", &[]);
    let [mut bystander, mut its_server] = rig.connect();
    for (sender, frame, cause) in [
        (0, Frame::new(70_000, b""), "`id` exceeds 65535"),
        (1, Frame::new(1, &[b'x'; 65_532]), "size 65532 exceeds the limit of 65528"),
    ] {
        let mut ends = rig.connect();
        ends[sender].send(&frame);
        rig.gateway.expect(cause);
        assert_eq!(ends.map(|mut end| end.next_frame()), [None, None]);
    }
    bystander.send(&Frame::new(3, b"still here"));
    its_server.expect(&Frame::new(3, b"still here"));
}

#[test]
fn a_client_is_closed_when_its_server_is_out_of_reach() {
    let mock = Mock::new();
    let (addr, _holder) = mock.closed_port();
    let mut gateway = Program::serve("gateway", &[&addr]);
    for _ in 0..2 {
        assert_eq!(gateway.connect(Layout::QFRAMEWORK).next_frame(), None);
        gateway.expect("cannot connect");
    }
}

/// 96 MiB are six times the queue limit, and the reader takes each 4 MiB only after the writer has been held up.
#[test]
fn a_fast_side_is_paused_for_a_slow_one_and_nothing_is_lost() {
    const FRAMES: u32 = 3072;
    let body = |id: u32| id.to_le_bytes().repeat(8 << 10);
    for fast in [1, 0] {
        let rig = Rig::new("qframework", "et4", &[]);
        let mut ends = Vec::from(rig.connect());
        let (mut writer, mut reader, layout) = (ends.remove(fast), ends.remove(0), rig.layouts[fast]);
        let (held_up, stalls) = sync_channel(0);
        let writer = std::thread::spawn(move || {
            writer.stream.set_write_timeout(Some(Duration::from_millis(20))).unwrap();
            for id in 0..FRAMES {
                let (frame, start) = (encode(layout, &Frame::new(id, &body(id))), Instant::now());
                let mut rest = &frame[..];
                while !rest.is_empty() {
                    assert!(start.elapsed() < PATIENCE, "the writer was never resumed");
                    match writer.stream.write(rest).map_err(|error| error.kind()) {
                        Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => _ = held_up.try_send(()),
                        written => rest = &rest[written.unwrap()..],
                    }
                }
            }
            writer
        });

        for id in 0..FRAMES {
            if id % 128 == 0 {
                let stall = stalls.recv_timeout(PATIENCE);
                assert!(stall.is_ok() || id > 0 && stall == Err(RecvTimeoutError::Disconnected), "nothing was paused");
            }
            reader.expect(&Frame::new(id, &body(id)));
        }
        reader.send(&Frame::new(1, b"thanks"));
        writer.join().unwrap().expect(&Frame::new(1, b"thanks"));
        if cfg!(target_os = "linux") {
            let peak = rig.gateway.peak_kib().unwrap();
            assert!(peak < 12 << 10, "the gateway held {peak} KiB");
        }
    }
}
