//! Pings and idle limits on a fake clock.

use crate::calls::{ASK, Bench};
use core::time::Duration;
use framewire::{Buffered, Error, Frame, Heartbeat, Millis};

const PING: Frame = Frame::new(8, b"");
const SECOND: Duration = Duration::from_secs(1);

fn bench(description: &str, heartbeat: Heartbeat) -> Bench {
    let mut b = Bench::new(description);
    b.link.set_heartbeat(heartbeat, Millis(0));
    b
}

#[test]
fn an_et6_client_pings_two_seconds_after_each_answer_and_measures_the_round_trip() {
    let mut b = Bench::with_slots("et6", []);
    b.link.set_heartbeat(Heartbeat::et6_client(&ASK).unwrap(), Millis(0));
    assert_eq!((b.at(1999).as_str(), b.link.deadline(), b.link.round_trip()), ("", Some(Millis(2000)), None));
    b.wrote("");
    b.at(2000);
    b.wrote("0500 0100 d00501");
    b.at(7000);
    b.wrote("");
    assert_eq!(b.hear("0200 0900  0500 0200 d00501"), "frame 9, frame 2");
    assert_eq!((b.link.round_trip(), b.link.deadline()), (Some(5 * SECOND), Some(Millis(9000))));
    b.at(9000);
    b.wrote("0500 0100 d00502");
    assert_eq!([b.at(36_999), b.at(37_000)], ["", "Closed(ReadIdle)"]);

    assert!(b.link.reopen());
    assert_eq!((b.link.round_trip(), b.link.deadline()), (None, None));
}

#[test]
fn a_ping_and_a_call_of_the_same_message_each_get_their_own_answer() {
    let mut b = bench("et6", Heartbeat::OFF.with_ping_call(&ASK, SECOND).unwrap());
    b.at(1000);
    b.call(&ASK, 5000);
    b.wrote("0500 0100 d00501  0500 0100 d00502");
    assert_eq!((b.hear("0500 0200 d00502").as_str(), b.link.round_trip()), ("2 Ok", None));
    b.at(1040);
    assert_eq!((b.hear("0500 0200 d00501").as_str(), b.link.round_trip()), ("frame 2", Some(SECOND / 25)));
}

#[test]
fn a_modbus_exception_answers_a_ping_too() {
    let mut b = bench("modbus", Heartbeat::OFF.with_ping_call(&ASK, SECOND).unwrap());
    b.at(1000);
    b.hear("0001 0000 0003 00 82 01");
    assert_eq!(b.link.deadline(), Some(Millis(2000)));
}

#[test]
fn an_et6_server_closes_when_either_direction_is_silent() {
    let mut b = bench("et6", Heartbeat::ET6_SERVER);
    b.at(20_000);
    b.hear("0200 0900");
    assert_eq!([b.at(29_999), b.at(30_000)], ["", "Closed(WriteIdle)"]);

    let mut b = bench("et6", Heartbeat::ET6_SERVER);
    b.at(20_000);
    b.call(&ASK, 60_000);
    assert_eq!([b.at(29_999), b.at(30_000)], ["", "1 Lost, Closed(ReadIdle)"]);
}

/// GameFramework's own client counts missed beats but sends no bytes.
#[test]
fn game_framework_sends_real_pings_and_closes_after_three_silent_intervals() {
    let mut b = bench("et4", Heartbeat::game_framework(&PING, SECOND).unwrap());
    for now in [1000, 2000, 3000, 4000] {
        assert_eq!(b.at(now), "");
        b.wrote("0300 00 0800");
        if now == 2000 {
            b.hear("0300 00 0900");
        }
    }
    assert_eq!([b.at(4999), b.at(5000)], ["", "Closed(ReadIdle)"]);
}

#[test]
fn a_client_that_only_listens_stays_if_it_answers_or_read_idle_is_off() {
    let pushes = Heartbeat::OFF.with_write_idle(3 * SECOND).with_ping(&PING, SECOND).unwrap();
    let strict = pushes.with_read_idle(3 * SECOND);
    for (rule, answers, closed_at) in [(strict, true, None), (pushes, false, None), (strict, false, Some(3))] {
        let mut b = bench("et6", rule);
        let closed = (1..20).find(|second| {
            let events = b.at(second * 1000);
            b.link.sent(usize::MAX);
            if answers {
                b.hear("0200 0800");
            }
            events == "Closed(ReadIdle)"
        });
        assert_eq!(closed, closed_at);
    }
}

#[test]
fn a_ping_waits_for_room_but_one_that_can_never_be_sent_is_an_error() {
    let mut b = bench("et6", Heartbeat::OFF.with_ping(&PING, SECOND).unwrap());
    b.out().send(&Frame::new(9, &[0; 58])).unwrap();
    assert_eq!((b.at(1000).as_str(), b.link.unsent().len(), b.link.deadline()), ("", 62, Some(Millis(2000))));

    let mut b = bench("skynet", Heartbeat::OFF.with_ping(&PING, SECOND).unwrap());
    assert_eq!(b.at(1000), "Closed(TooWide { part: Id, max: 0 })");
    let large = Heartbeat::OFF.with_ping(&Frame::new(1, &[0; Heartbeat::MAX_PING + 1]), SECOND);
    assert!(matches!(large, Err(Error::Full { .. })));
}
