//! Calls, from both ends.

use crate::*;
use framewire_c::fw_event_kind::*;

#[test]
fn replies_find_their_calls_in_any_order() {
    let mut engine = Engine::new(c"et6");
    assert_eq!([0; 2].map(|_| engine.call(frame(1, b"\x08\x07"), ET).unwrap().id), [1, 2]);
    assert_eq!(engine.call(frame(1, b""), ET).err(), Some(FW_ERROR_TOO_MANY_CALLS));
    assert_eq!(engine.flush(), b"\x07\0\x01\0\x08\x07\xd0\x05\x01\x07\0\x01\0\x08\x07\xd0\x05\x02");

    engine.feed(b"\x05\0\x02\0\xd0\x05\x02\x0d\0\x02\0\xd0\x05\x01\xd8\x05\x09\xe2\x05\x02no");
    let event = engine.next(1).unwrap();
    assert_eq!((event.kind, event.status, event.call), (FW_EVENT_REPLY, FW_OK, 2));
    assert_eq!(to_vec(event.frame.body), b"\xd0\x05\x02");
    let event = engine.next(1).unwrap();
    assert_eq!((event.status, event.call, event.remote_code, event.frame.id), (FW_ERROR_REMOTE, 1, 9, 2));
    assert_eq!(to_vec(event.remote_text), b"no");
    assert_eq!(last_error(), "the peer answered with error 9: no");
}

#[test]
fn a_long_text_from_a_peer_is_whole_in_the_event_and_cut_cleanly_in_the_error() {
    for lead in ["", "a", "ab"] {
        let (mut engine, text) = (Engine::new(c"et6"), format!("{lead}{}", "败".repeat(100)));
        engine.call(frame(1, b""), ET).unwrap();
        engine.feed(&(12 + text.len() as u16).to_le_bytes());
        engine.feed(
            &[b"\x02\0\xd0\x05\x01\xd8\x05\x09\xe2\x05", &[text.len() as u8 | 0x80, 2][..], text.as_bytes()].concat(),
        );
        assert_eq!(to_vec(engine.next(0).unwrap().remote_text), text.as_bytes());
        assert!(last_error().ends_with("败..."), "{}", last_error());
    }
}

#[test]
fn a_call_ends_once_by_cancelling_timeout_or_close() {
    let mut engine = Engine::new(c"et6");
    let [first, second] = [0; 2].map(|_| engine.call(frame(1, b""), ET).unwrap());
    assert_eq!([0; 2].map(|_| fw_link_cancel(engine.link(), Some(&first))), [FW_OK, FW_NONE]);
    assert_eq!((engine.events(99), engine.deadline()), (vec![(FW_EVENT_REPLY, FW_ERROR_CANCELLED, first.id)], 100));
    assert_eq!(engine.events(100), [(FW_EVENT_REPLY, FW_ERROR_TIMEOUT, second.id)]);
    let third = engine.call(frame(1, b""), ET).unwrap();
    // SAFETY: it holds only integers.
    assert_eq!(fw_link_cancel(engine.link(), Some(&unsafe { std::mem::zeroed() })), FW_NONE);
    assert_eq!(fw_link_close(engine.link()), FW_OK);
    assert_eq!(engine.events(0), [(FW_EVENT_REPLY, FW_ERROR_LOST, third.id), (FW_EVENT_CLOSED, FW_ERROR_CLOSED, 0)]);
}

#[test]
fn a_timeout_without_call_ids_closes_the_link() {
    let mut engine = Engine::new(c"simplerpc");
    engine.call(frame(1, b""), fw_expect { reply_id: 2, ..fw_expect::default() }).unwrap();
    assert_eq!(engine.events(100), [(FW_EVENT_REPLY, FW_ERROR_TIMEOUT, 1), (FW_EVENT_CLOSED, FW_ERROR_OUT_OF_STEP, 0)]);
}

#[test]
fn a_bad_request_makes_no_call() {
    let mut engine = Engine::new(c"et6");
    let beyond = fw_expect { request_field: FW_MAX_FIELD + 1, ..ET };
    assert_eq!(engine.call(frame(1, b""), beyond).err(), Some(FW_ERROR_ARGUMENT));
    assert_eq!(engine.call(frame(1, b"\x0f"), ET).err(), Some(FW_ERROR_MALFORMED));
    assert_eq!((engine.events(100), engine.flush()), (vec![], vec![]));
}

#[test]
fn a_request_can_be_answered_later_but_not_on_the_next_stream() {
    let mut engine = Engine::new(c"et4");
    engine.feed(b"\x06\0\0\x01\0\xd0\x05\x2a");
    let request = engine.next(0).unwrap().frame;
    // SAFETY: nothing has been fed since the request.
    let to = out(|to| unsafe { fw_link_reply_to(engine.link(), Some(&request), 90, to) }).unwrap();
    engine.feed(b"\x06\0\0\x01\0\xd0\x05\x2b");
    // SAFETY: the body is static.
    let reply = |engine: &mut Engine| unsafe { fw_link_reply(engine.link(), 0, Some(&to), Some(&frame(2, b"")), 90) };
    assert_eq!((reply(&mut engine), engine.flush()), (FW_OK, b"\x06\0\x01\x02\0\xd0\x05\x2a".into()));

    assert_eq!(fw_link_close(engine.link()), FW_OK);
    engine.events(0);
    assert_eq!(fw_link_reopen(engine.link()), FW_OK);
    assert_eq!((reply(&mut engine), engine.flush()), (FW_ERROR_CLOSED, vec![]));
}
