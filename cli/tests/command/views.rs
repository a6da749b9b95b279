//! What people see.

use std::io::{Read, Write};

use serde_json::json;

use crate::{LOGIN, bytes, command, fixture, json_lines, run, text_of};

#[test]
fn the_default_view_gives_time_direction_name_values_and_delay() {
    let out = run("decode --layout et4 --proto vectors/et.proto captures/et4-login.pcapng", "").ok();
    let manual = include_str!("../../../docs/cli.md");
    assert!(out.lines().count() == 7 && manual.contains(&out), "the manual's transcript differs:\n{out}");
    assert_eq!(run("decode --layout et4", LOGIN).ok(), "    1  id 10001 {1: \"mdzz\", 2: \"zzdm\"}\n");
    let plain = run("decode --layout qframework --fields 7=room:i16,string", "0000000d000000070001000000026869ff").ok();
    assert_eq!(plain, "    1  id 7 (room: 1, \"hi\") then <ff>\n");
}

#[test]
fn replies_are_paired_by_their_call_ids() {
    // Two pings, a push, and the answers in the other order.
    let hex = "0600007000d00501 0600007000d00502 0300007200 0600017100d00502 0600017100d00501";
    for options in ["", " --proto vectors/et.proto"] {
        let lines = json_lines(run(&format!("decode --json --layout et4{options}"), hex).ok());
        assert_eq!(
            lines.iter().map(|line| line["reply_to"].as_u64()).collect::<Vec<_>>(),
            [None, None, None, Some(2), Some(1)]
        );
    }
    let names = "--proto vectors/simplerpc.proto --names ReqAttack(Attack)->RecvAttack(i32,Attack,ItemList)";
    let lines =
        json_lines(run(&format!("decode --json --layout simplerpc {names} captures/simplerpc-demo.pcap"), "").ok());
    assert_eq!((&lines[1]["method"], &lines[1]["reply_to"]), (&json!("RecvAttack"), &json!(1)));
    let delay = lines[1]["time"].as_f64().unwrap() - lines[0]["time"].as_f64().unwrap();
    assert!((lines[1]["delay"].as_f64().unwrap() - delay).abs() < 2e-6);
    assert_eq!(lines[1]["args"][2]["fields"]["items"][99]["name"], "99");
}

#[test]
fn explain_shows_every_byte_once() {
    for (name, options) in [
        ("et4", "et4 --proto vectors/et.proto"),
        ("et6", "et6"),
        ("simplerpc", "simplerpc"),
        ("qframework", "qframework --fields string,i32"),
    ] {
        let vectors = json_lines(fixture(&format!("vectors/{name}.jsonl")));
        let hex: String = vectors.iter().map(|vector| text_of(&vector["hex"])).collect();
        let mut shown = String::new();
        for row in
            run(&format!("decode --explain --layout {options}"), &hex).out.lines().filter(|it| it.starts_with("     "))
        {
            assert_eq!(row[..11].trim().parse(), Ok(shown.len() / 2));
            shown.extend(row[11..row.len().min(48)].split(' '));
        }
        assert!(shown == hex, "{name}");
    }
    let out = run("decode --explain --layout et4 --proto vectors/et.proto", LOGIN).ok();
    assert!(include_str!("../../../docs/cli.md").contains(out.trim_end()), "the manual's transcript differs:\n{out}");
}

#[test]
fn long_values_are_shortened_unless_asked() {
    let args = "decode --layout simplerpc captures/simplerpc-demo.pcap";
    assert!(run(args, "").ok().contains("... 196 more"));
    assert!(run(&format!("{args} --full"), "").ok().contains("\"199\""));
}

#[test]
fn fields_that_the_schema_lacks_are_not_hidden() {
    let (args, hex) = ("decode --layout et5 --proto vectors/et.proto", "070011270a01613807");
    assert_eq!(run(args, hex).ok(), "    1  C2R_Login {Account: \"a\", 7: 7}\n");
    assert!(run(&format!("{args} --json"), hex).ok().contains("fields that the schema lacks"));
}

#[test]
fn a_bad_body_is_reported_and_the_next_frame_is_read() {
    let out = run("decode --layout et4", format!("0700000100 0801 0a05 {LOGIN}"))
        .fails("offset 7: frame 1: the body is not protobuf");
    assert!(out.contains("{1: 1} then <0a05>") && out.contains("mdzz"), "{out}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let evil = "a\u{1b}[2J\u{7}\r\u{8}\u{7f}\u{9b}31m\u{202e}\n";
    let string = json!({"type": "string", "value": evil});
    for (options, line) in [
        (
            "simplerpc --direction to-server",
            json!({"id": 1, "role": evil, "args": [string, {"type": "char", "value": 0x9b}]}),
        ),
        ("qframework --fields string", json!({"id": 1, "fields": [string]})),
        ("et4 --proto vectors/et.proto", json!({"id": 10005, "fields": {"Info": evil}})),
        ("et4", json!({"id": 1, "fields": [{"number": 1, "type": "string", "value": "a\u{9b}\r\u{202e}"}]})),
    ] {
        let hex = run(&format!("encode --layout {options}"), line.to_string()).ok();
        for view in ["--full", "--json", "--explain"] {
            let out = run(&format!("decode {view} --layout {options}"), &hex).ok();
            assert!(out.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)), "{out:?}");
            assert!(view == "--explain" || out.lines().count() == 1);
        }
    }
    assert!(!run("encode --layout et4", json!({evil: 1}).to_string()).err.contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for (args, input) in [("decode --layout et4", bytes(LOGIN)), ("encode --layout et4", b"{\"id\":1}\n".into())] {
        let mut child = command(args).spawn().unwrap();
        let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        stdin.write_all(&input).unwrap();
        // This also shows that live input is answered before it ends.
        stdout.read_exact(&mut [0]).unwrap();
        drop(stdout);
        _ = stdin.write_all(&input.repeat(100_000));
        drop(stdin);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
    }
}
