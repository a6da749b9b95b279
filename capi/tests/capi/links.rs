//! Memory, layouts, frames and the end of a link.

use crate::*;
use framewire_c::fw_event_kind::*;

#[test]
fn frames_are_echoed_wherever_the_stream_is_cut() {
    let wire = b"\x04\0\x07\0hi\x02\0\x08\0";
    for cut in 0..=wire.len() {
        let mut engine = Engine::new(c"et6");
        for piece in [&wire[..cut], &wire[cut..]] {
            assert_eq!(engine.feed(piece), piece.len());
            while let Some(event) = engine.next(0) {
                assert_eq!((event.kind, event.status, event.call), (FW_EVENT_FRAME, FW_OK, 0));
                assert_eq!(engine.send(event.frame), FW_OK);
            }
        }
        assert_eq!(engine.flush(), wire);
    }
}

#[test]
fn a_described_layout_carries_every_header_value() {
    let mut engine = Engine::new(c"be len:u8 id:u8 seq:u8 reply:u8&1 extra:u8 extra:u8");
    let wire = b"\x06\x01\x02\x11\x03\x04x";
    engine.feed(wire);
    let frame = engine.next(0).unwrap().frame;
    assert_eq!((frame.id, frame.seq, frame.flags, frame.reply, frame.extra), (1, 2, 0x10, true, [3, 4]));
    assert_eq!(to_vec(frame.body), b"x");
    assert_eq!((engine.send(frame), engine.flush()), (FW_OK, wire.into()));
}

#[test]
fn a_link_stays_within_its_memory_at_any_alignment() {
    let config = config(c"et6");
    for offset in 0..16 {
        let (before, rest) = vec![0xaa; offset + size(&config) + 16].leak().split_at_mut(offset);
        let (memory, after) = rest.split_at_mut(size(&config));
        let mut engine = Engine::with(&config, memory).unwrap();
        assert_eq!(engine.feed(&[0xff; 600]), config.input_size);
        assert_eq!(engine.send(frame(1, &[0xff; 28])), FW_OK);
        assert_eq!(engine.flush().len(), config.output_size);
        assert!(before.iter().chain(&*after).all(|&byte| byte == 0xaa));
    }
}

#[test]
fn a_bad_config_names_its_fault() {
    let good = config(c"et6");
    for (config, status, text) in [
        (config(c"be len:u17"), FW_ERROR_LAYOUT, "word 2 of the layout"),
        (config(c"\xff"), FW_ERROR_UTF8, "not UTF-8"),
        (fw_config { resync: true, ..good }, FW_ERROR_LAYOUT, "resync needs"),
        (fw_config { input_size: 0, ..good }, FW_ERROR_ARGUMENT, "a buffer has 1 to"),
        (fw_config { output_size: usize::MAX, ..good }, FW_ERROR_ARGUMENT, "a buffer has 1 to"),
        (fw_config { max_calls: usize::MAX, ..good }, FW_ERROR_ARGUMENT, "`max_calls` is at most"),
        (fw_config { input_size: 513, ..good }, FW_ERROR_FULL, "needs 1697 bytes, but `memory` has 1696"),
    ] {
        assert_eq!(Engine::with(&config, vec![0; size(&good)].leak()).err(), Some(status));
        assert!(last_error().contains(text), "{}", last_error());
    }
}

#[test]
fn bytes_can_be_read_in_place_but_no_more_than_were_lent() {
    let mut engine = Engine::new(c"et6");
    assert_eq!(fw_link_received(engine.link(), 1), FW_ERROR_ARGUMENT);
    let mut room = MaybeUninit::uninit();
    assert_eq!(out(|len| fw_link_space(engine.link(), Some(&mut room), len)), Ok(512));
    // SAFETY: 512 bytes were lent.
    unsafe { room.assume_init().copy_from([2, 0, 7, 0].as_ptr(), 4) };
    assert_eq!(
        [513, 4, 4].map(|len| fw_link_received(engine.link(), len)),
        [FW_ERROR_ARGUMENT, FW_OK, FW_ERROR_ARGUMENT]
    );
    assert_eq!(engine.events(0), [(FW_EVENT_FRAME, FW_OK, 0)]);
}

#[test]
fn a_failed_send_queues_nothing_and_a_short_write_keeps_the_rest() {
    let mut engine = Engine::new(c"et6 max=30");
    assert_eq!(engine.send(frame(7, b"hi")), FW_OK);
    assert_eq!(engine.send(frame(7, &[0; 23])), FW_ERROR_FULL);
    assert_eq!(engine.send(frame(7, &[0; 31])), FW_ERROR_LENGTH);
    assert_eq!(last_error(), "size 31 exceeds the limit of 30");
    assert_eq!(engine.send(frame(0x1_0000, b"")), FW_ERROR_HEADER);
    assert_eq!(
        [7, usize::MAX, 2].map(|len| fw_link_sent(engine.link(), len)),
        [FW_ERROR_ARGUMENT, FW_ERROR_ARGUMENT, FW_OK]
    );
    assert_eq!(engine.flush(), b"\x07\0hi");
}

#[test]
fn the_end_of_a_link_says_why_and_reopening_starts_clean() {
    for (wire, status) in [
        (&b""[..], FW_ERROR_CLOSED),
        (b"\0\0", FW_ERROR_CUT_OFF),
        (b"\xff\xff\xff\xff", FW_ERROR_LENGTH),
        (b"\0\0\x10\0\0\0\0\x01", FW_ERROR_FULL),
    ] {
        let mut engine = Engine::new(c"qframework");
        assert_eq!(engine.send(frame(1, b"old")), FW_OK);
        engine.feed(wire);
        assert_eq!([fw_link_ended(engine.link()), fw_link_reopen(engine.link())], [FW_OK, FW_ERROR_ARGUMENT]);
        assert_eq!(engine.events(0), [(FW_EVENT_CLOSED, status, 0)]);
        assert_eq!(engine.send(frame(1, b"")), FW_ERROR_CLOSED);
        assert_eq!(fw_link_reopen(engine.link()), FW_OK);
        engine.feed(b"\0\0\0\x04\0\0\0\x01");
        assert_eq!((engine.events(0), engine.flush()), (vec![(FW_EVENT_FRAME, FW_OK, 0)], vec![]));
    }
}

#[test]
fn resync_reports_noise_and_goes_on() {
    let config = fw_config { resync: true, ..config(c"meshtastic") };
    let mut engine = Engine::with(&config, vec![0; size(&config)].leak()).unwrap();
    engine.feed(b"noise\x94\xc3\0\x01x");
    assert_eq!(engine.events(0), [(FW_EVENT_SKIPPED, FW_ERROR_HEADER, 0), (FW_EVENT_FRAME, FW_OK, 0)]);
}

#[test]
fn a_heartbeat_pings_measures_and_closes() {
    let mut engine = Engine::new(c"et6");
    assert_eq!(engine.deadline(), FW_NEVER);
    // SAFETY: the pings' bodies are static.
    let mut set = |rule| unsafe { fw_link_set_heartbeat(engine.link(), 0, Some(&rule)) };
    assert_eq!(set(fw_heartbeat { ping: frame(1, &[0; 65]), ping_ms: 1, ..heartbeat() }), FW_ERROR_FULL);
    assert_eq!(set(fw_heartbeat { ping_ms: 10, has_pong: true, read_idle_ms: 50, ..heartbeat() }), FW_OK);
    assert_eq!(
        (engine.deadline(), engine.events(10), engine.flush()),
        (10, vec![], b"\x05\0\x01\0\xd0\x05\x01".into())
    );
    assert_eq!(out(|ms| fw_link_round_trip(Some(engine.0), ms)), Err(FW_NONE));
    engine.feed(b"\x05\0\x02\0\xd0\x05\x01");
    assert_eq!(engine.events(13), [(FW_EVENT_FRAME, FW_OK, 0)]);
    assert_eq!(out(|ms| fw_link_round_trip(Some(engine.0), ms)), Ok(3));
    assert_eq!((engine.events(62), engine.events(63)), (vec![], vec![(FW_EVENT_CLOSED, FW_ERROR_IDLE, 0)]));
    assert_eq!(last_error(), "idle: nothing was received in time");
}

#[test]
fn a_link_that_sends_nothing_can_be_made_to_close() {
    let (mut engine, rule) = (Engine::new(c"et6"), fw_heartbeat { write_idle_ms: 5, ..heartbeat() });
    // SAFETY: the ping's body is static.
    assert_eq!(unsafe { fw_link_set_heartbeat(engine.link(), 0, Some(&rule)) }, FW_OK);
    assert_eq!(engine.events(5), [(FW_EVENT_CLOSED, FW_ERROR_IDLE, 0)]);
    assert_eq!(last_error(), "idle: nothing was sent in time");
}
