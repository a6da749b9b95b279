//! Nothing on the way of a message or a call allocates.

use framewire::simple_rpc::{Dynamic, WithRole};
use framewire::{Buffered, Decode, Encode, Frame, Framed, FromFrame, Heartbeat, Layout, Link, Millis, Slot, Table};
use framewire::{ToFrame, Wire, link, tagged};
use framewire_mio::{Event, Net};
use framewire_protos::et6::{AnyMessage, C2gPing, C2rLogin, M2cCreateUnits, R2cLogin, UnitInfo};
use framewire_protos::qframework::Login;
use framewire_protos::simple_rpc::{Item, ItemList, ToServer};
use framewire_tests::counting::{Counting, Usage, usage};
use framewire_tests::schema::{borrowed, bounded, owned};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const LOGIN: C2rLogin = C2rLogin { account: "mdzz", password: "zzdm", rpc_id: 0 };
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
fn allocates_nothing(work: impl FnOnce()) {
    assert_eq!(usage(work), Usage::default());
}

/// Encodes `message` into `buf`, and reads it back with all its lists.
fn round_trip<'a, T: ToFrame + FromFrame<'a> + PartialEq>(layout: Layout, message: &T, buf: &'a mut [u8]) {
    layout.encode(message, buf).unwrap();
    assert!(layout.split(buf).unwrap().unwrap().0.decode::<T>().unwrap() == *message);
}

#[test]
fn borrowed_messages_of_each_format() {
    let items = [Item { name: "剑", tags: (&["a", "b"]).into(), ..Item::default() }; 50];
    let delete = ToServer::ReqDelete(ItemList { items: (&items).into(), ..ItemList::default() });
    let units = [UnitInfo { ks: (&[1, -2]).into(), ..UnitInfo::default() }; 50];
    allocates_nothing(|| {
        let buf = &mut [0; 4096];
        round_trip(Layout::QFRAMEWORK, &Login { username: "dev123", ..Login::default() }, buf);
        round_trip(Layout::SIMPLE_RPC, &WithRole("p1", delete), buf);
        round_trip(Layout::ET6, &AnyMessage::M2cCreateUnits(M2cCreateUnits { units: (&units).into() }), buf);

        Layout::SIMPLE_RPC.encode(&Dynamic::to_client("Say", &["hi".into(), 1.into()]), buf).unwrap();
        let (frame, _) = Layout::SIMPLE_RPC.split(buf).unwrap().unwrap();
        let mut table = Table::<fn(Frame) -> usize, 2>::new();
        table.register("Say", |frame| tagged::values(frame.body).flatten().count()).unwrap();
        assert_eq!(table.get(frame.header.id).unwrap()(frame), 2);
    });
}

#[test]
fn heapless_fields_maps_recursion_errors_and_a_warm_vec() {
    fn resend<'a, T: Decode<'a> + Encode>(bytes: &'a [u8], out: &mut Vec<u8>) {
        out.clear();
        T::from_body(bytes).unwrap().encode_into(out).unwrap();
        assert_eq!(out, bytes);
        assert!(T::from_body(&bytes[..bytes.len() - 1]).is_err());
    }
    let out = &mut Vec::with_capacity(64);
    allocates_nothing(|| {
        resend::<bounded::Flat>(b"\x72\x02hi\x82\x01\x07\x0a\x02\x01\x02\x42\x01a\x9a\x01\x01b\x80\x80\x01\x00", out);
        resend::<bounded::Maps>(b"\x0a\x05\x0a\x01a\x10\x01", out);
        resend::<borrowed::Maps>(b"\x0a\x05\x0a\x01a\x10\x01", out);
        resend::<borrowed::Tree>(b"\x12\x06\x1a\x04\x12\x02\x1a\x00", out);
    });
}

#[test]
fn a_count_from_a_peer_sizes_no_allocation() {
    #[derive(Wire)]
    struct Tree(Vec<Tree>);
    // Each of 100 nested lists announces as many items as the rest of the frame could hold.
    let lists = (0..250_000_u32).rev().flat_map(u32::to_be_bytes).collect::<Vec<_>>();
    assert!(usage(|| assert!(Tree::from_body(&lists).is_err())).bytes <= lists.len());
    allocates_nothing(|| assert!(Tree::from_body(b"\x7f\xff\xff\xff").is_err()));
    allocates_nothing(|| assert!(owned::Tree::from_body(b"\x0a\xff\xff\xff\xff\x07").is_err()));
}

#[test]
fn calls_and_heartbeats_between_two_links() {
    allocates_nothing(|| {
        let framed = || Framed::new(Layout::ET6, [0; 128], [0; 128]);
        let (mut client, mut server) = (Link::with_calls(framed(), [Slot::EMPTY; 2]), Link::new(framed()));
        client.set_heartbeat(Heartbeat::et6_client(&C2gPing::default()).unwrap(), Millis(0));
        let mut replies = 0;
        for now in (0..100).map(|step| Millis(100 * step)) {
            let call = client.sender(now).call(&LOGIN, PATIENCE).unwrap();
            client.sent(server.feed(client.unsent()));
            while let Some((link::Event::Frame(frame), mut out)) = server.next_event(now) {
                match frame.decode().unwrap() {
                    AnyMessage::C2rLogin(login) => out.reply(out.reply_to(&frame, &login), &<_>::default()).unwrap(),
                    AnyMessage::C2gPing(ping) => out.reply(out.reply_to(&frame, &ping), &<_>::default()).unwrap(),
                    _ => unreachable!(),
                }
            }
            server.sent(client.feed(server.unsent()));
            while let Some((event, _)) = client.next_event(now) {
                replies +=
                    usize::from(matches!(event, link::Event::Reply(reply) if matches!(reply.of(call), Ok(Some(_)))));
            }
        }
        assert!(replies == 100 && client.round_trip().is_some());
    });
}

/// Runs `round` to warm up, and then many more times without an allocation.
#[track_caller]
fn allocates_nothing_once_warm(mut round: impl FnMut()) {
    (0..50).for_each(|_| round());
    allocates_nothing(|| (0..500).for_each(|_| round()));
}

/// Polls `net`, and fails a test that has stalled since `start`.
fn turn(net: &mut Net, start: Instant) {
    assert!(start.elapsed() < PATIENCE, "the exchange has stalled");
    net.poll(Some(Duration::from_millis(10))).unwrap();
}

#[test]
fn a_warm_echo_connection() {
    let mut net = Net::new().unwrap();
    let mut client = TcpStream::connect(net.listen("127.0.0.1:0", Layout::QFRAMEWORK).unwrap().addr()).unwrap();
    client.set_nodelay(true).unwrap();
    client.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut frames = Vec::new();
    for len in [0, 64, 1000, 5000] {
        Layout::QFRAMEWORK.encode(&Frame::new(7, &vec![1; len]), &mut frames).unwrap();
    }
    let mut echo = vec![0; frames.len()];
    allocates_nothing_once_warm(|| {
        let (start, mut echoed) = (Instant::now(), 0);
        // The first write ends inside the last frame, so that the server must keep a part of it.
        for (part, due) in [(&frames[..3000], 3), (&frames[3000..], 4)] {
            client.write_all(part).unwrap();
            while echoed < due {
                turn(&mut net, start);
                while let Some((event, mut out)) = net.next_event() {
                    if let Event::Frame(frame) = event {
                        out.send(&frame).unwrap();
                        echoed += 1;
                    }
                }
            }
        }
        net.poll(Some(Duration::ZERO)).unwrap();
        client.read_exact(&mut echo).unwrap();
        assert!(echo == frames);
    });
}

#[test]
fn warm_calls_over_a_socket() {
    let mut net = Net::new().unwrap();
    let addr = net.listen("127.0.0.1:0", Layout::ET6).unwrap().addr();
    let server = net.connect(addr, Layout::ET6).peer();
    for pipelined in [1, 32] {
        allocates_nothing_once_warm(|| {
            let (start, mut replies) = (Instant::now(), 0);
            (0..pipelined).for_each(|_| _ = net.to(server).call(&LOGIN, PATIENCE).unwrap());
            while replies < pipelined {
                turn(&mut net, start);
                while let Some((event, mut out)) = net.next_event() {
                    match event {
                        Event::Frame(frame) => {
                            let to = out.reply_to(&frame, &frame.decode::<C2rLogin>().unwrap());
                            out.reply(to, &R2cLogin { key: 5, ..R2cLogin::default() }).unwrap();
                        }
                        Event::Reply(reply) => replies += usize::from(reply.decode::<R2cLogin>().unwrap().key == 5),
                        _ => {}
                    }
                }
            }
        });
    }
}
