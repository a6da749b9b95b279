//! Captures, whole and damaged.

use std::net::SocketAddr;

use crate::{
    LOGIN, Run, bytes, fixture, json_lines,
    pcap::{self, Connection, ETHERNET},
    run, text_of,
};

fn file(link: u32, packets: &[Vec<u8>]) -> Vec<u8> {
    let records = packets.iter().zip(0..).flat_map(|(packet, index)| pcap::record(link, index, packet));
    pcap::header(link).into_iter().chain(records).collect()
}

/// A connection whose sequence numbers soon wrap.
fn connection(host: &str, client_port: u16) -> Connection {
    let end = |port| SocketAddr::new(host.parse().unwrap(), port);
    Connection::new(end(client_port), end(10_002), u32::MAX - 20)
}

/// ET4's login request under another id, in 17 bytes.
fn frame(id: u8) -> Vec<u8> {
    let mut frame = bytes(LOGIN);
    frame[3..5].copy_from_slice(&[id, 0]);
    frame
}

/// A connection whose client sends the frames 1 to 6 in segments of `len` bytes.
fn upload(mut tcp: Connection, len: usize) -> Vec<Vec<u8>> {
    let stream: Vec<u8> = (1..=6).flat_map(frame).collect();
    [tcp.open(), stream.chunks(len).map(|chunk| tcp.send(0, chunk)).collect(), tcp.close()].concat()
}

fn decode(packets: &[Vec<u8>]) -> Run {
    run("decode --json --layout et4", file(ETHERNET, packets))
}

fn ids(json: String) -> Vec<u64> {
    json_lines(json).iter().map(|line| line["id"].as_u64().unwrap()).collect()
}

#[test]
fn recorded_captures_give_the_listed_frames() {
    for (name, extension, layout, port) in
        [("et4-login", "pcapng", "et4", 10_002), ("simplerpc-demo", "pcap", "simplerpc", 8888)]
    {
        let (due, path) =
            (json_lines(fixture(&format!("captures/{name}.jsonl"))), format!("captures/{name}.{extension}"));
        let json = run(&format!("decode --json --layout {layout} --port {port} {path}"), "").ok();
        assert_eq!(run(&format!("decode --json --layout {layout}"), fixture(&path)).ok(), json);
        let (lines, hex) = (json_lines(&json), run(&format!("encode --layout {layout}"), &json).ok());
        assert_eq!(lines.len(), due.len());
        for ((line, hex), due) in lines.iter().zip(hex.lines()).zip(&due) {
            assert_eq!((&line["connection"], &line["direction"]), (&due["connection"], &due["direction"]));
            assert_eq!(hex, text_of(&due["hex"]));
        }
    }
}

#[test]
fn every_link_type_and_ip_version_is_read() {
    for link in [0, ETHERNET, 101, 108, 113, 276] {
        for host in ["127.0.0.1", "::1"] {
            let capture = file(link, &upload(connection(host, 50_000), 7));
            assert_eq!(ids(run("decode --json --layout et4", capture).ok()), [1, 2, 3, 4, 5, 6], "{link} {host}");
        }
    }
    run("decode --layout et4", file(105, &upload(connection("::1", 50_000), 7))).fails("their link type, 105, is not");
}

#[test]
fn reordered_repeated_and_overlapping_segments_give_each_frame_once() {
    let (small, large) = (upload(connection("::1", 50_000), 5), upload(connection("::1", 50_000), 13));
    let reversed: Vec<_> = small[..3].iter().chain(small[3..].iter().rev()).cloned().collect();
    let doubled: Vec<_> = small.iter().flat_map(|packet| [packet.clone(), packet.clone()]).collect();
    let odd: Vec<_> = small[3..].iter().step_by(2).cloned().collect();
    let overlapping = [&small[..3], &odd, &large[3..], &small[3..]].concat();
    for packets in [reversed, doubled, overlapping] {
        assert_eq!(ids(decode(&packets).ok()), [1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn ports_that_are_used_again_make_a_new_connection() {
    let mut second = connection("::1", 50_000);
    second.next = [7, 7000];
    let lines = json_lines(decode(&[upload(connection("::1", 50_000), 40), upload(second, 40)].concat()).ok());
    assert_eq!(
        lines.iter().map(|line| line["connection"].as_u64().unwrap()).collect::<Vec<_>>(),
        [[0; 6], [1; 6]].concat()
    );
}

#[test]
fn a_gap_loses_only_the_frames_that_it_touches() {
    for (len, lost, message, due) in [
        (17, 2, "offset 34: gap: 17 bytes are missing", &[1, 2, 4, 5, 6][..]),
        (5, 5, "offset 25: gap: 5 bytes are missing from the capture, inside the frame at offset 17", &[1, 3, 4, 5, 6]),
        (17, 5, "offset 85: gap: 17 bytes", &[1, 2, 3, 4, 5]),
        (30, 1, "offset 60: 42 bytes are skipped", &[1]),
    ] {
        let mut packets = upload(connection("::1", 50_000), len);
        packets.remove(3 + lost);
        assert_eq!(ids(decode(&packets).fails(&format!("connection 0 to the server, {message}"))), due);
    }
}

#[test]
fn a_capture_that_starts_mid_stream_gives_the_frames_that_can_be_found() {
    let mut tcp = connection("127.0.0.1", 50_000);
    let (second, third) = (frame(2), frame(3));
    let packets = [&frame(1)[6..], &second[..9], &second[9..], &third].map(|bytes| tcp.send(0, bytes));
    let run = decode(&packets);
    assert!(run.err.contains("offset 0: 11 bytes are skipped"), "{}", run.err);
    assert_eq!(ids(run.fails("connection 0 to the server, offset 0: the capture starts mid-stream")), [2, 3]);
    let json = crate::run("decode --json --layout et4 --port 50000", file(ETHERNET, &packets)).fails("mid-stream");
    assert_eq!(json_lines(json)[0]["direction"], "to_client");
}

#[test]
fn one_bad_connection_does_not_hide_the_others() {
    let mut bad = connection("::1", 50_001);
    let bad = [bad.open(), vec![bad.send(0, &frame(9)), bad.send(0, b"\x01\0junk"), bad.send(1, &frame(8))]].concat();
    let good = upload(connection("::1", 50_000), 17);
    let packets = [&good[..4], &bad, &good[4..]].concat();
    let message = "connection 1 to the server, offset 17: no frame starts with 01006a756e6b: frame length 1 is below";
    assert_eq!(ids(decode(&packets).fails(message)), [1, 9, 8, 2, 3, 4, 5, 6]);
}

#[test]
fn a_wrong_layout_or_port_is_reported() {
    for layout in ["simplerpc", "qframework", "et5", "et6"] {
        run(&format!("decode --layout {layout} captures/et4-login.pcapng"), "").fails("to the server, offset ");
    }
    run("decode --layout et4 captures/simplerpc-demo.pcap", "").fails("to the server, offset ");
    run("decode --layout et4 --port 80 captures/et4-login.pcapng", "").fails("no TCP data for that --port; try 10002");
    run("decode --layout et4 --input pcap", LOGIN).fails("not a pcap or pcapng capture");
}

#[test]
fn a_cut_off_file_gives_what_came_before() {
    for (path, layout) in [("captures/et4-login.pcapng", "et4"), ("captures/simplerpc-demo.pcap", "simplerpc")] {
        let (capture, args) = (fixture(path), format!("decode --json --layout {layout}"));
        let whole = run(&args, &capture).ok();
        for len in (1..40).map(|step| (capture.len() * step / 40) | 1) {
            assert!(whole.starts_with(&run(&args, &capture[..len]).fails("file offset ")), "{path} cut at {len}");
        }
        assert!(run(&args, &capture[..capture.len() - 1]).fails("cut off").len() > whole.len() / 2);
    }
}

#[test]
fn no_damaged_byte_causes_a_crash() {
    let capture = fixture("captures/et4-login.pcapng");
    for at in (0..capture.len()).step_by(7) {
        let mut damaged = capture.clone();
        damaged[at] ^= 0xff;
        let run = run("decode --explain --layout et4", damaged);
        assert!(matches!(run.status, Some(0 | 1)), "byte {at}: {}", run.err);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn streams_in_which_no_frame_starts_stay_within_the_memory_limit() {
    use std::{fs, io::Write, process::Stdio};

    let mut child = crate::command("decode -l qframework").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(&pcap::header(ETHERNET)).unwrap();
    // 540 MB in all. Checksums are not read, so one packet serves with other ports and sequence numbers.
    let mut record = pcap::record(ETHERNET, 0, &connection("10.0.0.1", 0).send(0, &[0xff; 60_000]));
    for (port, seq) in (20_000..20_600_u16).flat_map(|port| (0..15_u32).map(move |n| (port, n * 60_000))) {
        record[50..52].copy_from_slice(&port.to_be_bytes());
        record[54..58].copy_from_slice(&seq.to_be_bytes());
        input.write_all(&record).unwrap();
    }
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 350 << 10, "{peak}");
}
