//! The defects of SimpleRPC's original that only show on a socket.

use super::program::Program;
use super::socket::{Mock, PATIENCE};
use framewire::{Layout, simple_rpc::WithRole};
use framewire_mio::{Event, Net, State};
use framewire_protos::simple_rpc::{Attack, ItemList, ToClient, ToServer};
use std::time::Instant;

const LAYOUT: Layout = Layout::SIMPLE_RPC;

/// The original stops reading for good, and leaves the socket open.
#[test]
fn a_length_out_of_range_closes_the_connection() {
    let mut server = Program::serve("simplerpc_server", &[]);
    for (length, cause) in [(-1, "length -1 is negative"), (8193_i32, "exceeds the limit of 8184")] {
        let mut peer = server.connect(LAYOUT);
        peer.write(&length.to_le_bytes());
        assert_eq!(peer.next_frame(), None);
        server.expect(cause);
    }
}

/// The original takes a connection's role id from whatever its latest call claims.
#[test]
fn claiming_a_role_id_takes_nothing_from_its_owner() {
    let server = Program::serve("simplerpc_server", &[]);
    let [mut owner, mut impostor] = [(); 2].map(|()| server.connect(LAYOUT));
    for _ in 0..2 {
        owner.send(&WithRole("p1", ToServer::ReqDelete(ItemList::default())));
        owner.expect(&ToClient::RecvDelete(0));
        impostor.send(&WithRole("p1", ToServer::ReqAttack(0, "", 0.0, Attack::default(), 0.0)));
        assert!(matches!(impostor.receive(&mut Vec::new()), ToClient::RecvAttack(..)));
    }
}

/// The original stays `Connecting` after a refused connect, and `Connected` after the server has closed.
#[test]
fn the_state_follows_a_refusal_and_a_close() {
    let states = |addr: String, serve: &dyn Fn()| {
        let (mut net, start) = (Net::new().unwrap(), Instant::now());
        let mut states = vec![net.connect(addr, LAYOUT).state()];
        while !net.is_empty() && start.elapsed() < PATIENCE {
            net.poll(Some(PATIENCE)).unwrap();
            while let Some((event, out)) = net.next_event() {
                states.push(out.state());
                if let Event::Connected = event {
                    serve();
                }
            }
        }
        states
    };
    let mock = Mock::new();
    let closing = states(mock.addr.clone(), &|| drop(mock.accept(LAYOUT)));
    assert_eq!(closing, [State::Connecting, State::Connected, State::Closed]);
    let (addr, _holder) = mock.closed_port();
    assert_eq!(states(addr, &|| {}), [State::Connecting, State::Failed]);
}
