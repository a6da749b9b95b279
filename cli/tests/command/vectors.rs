//! The originals' vectors, through `decode --json` and back through `encode`.

use serde_json::{Value, json};

use crate::{LOGIN, bytes, fixture, json_lines, run, text_of};

fn vectors(name: &str) -> Vec<Value> {
    json_lines(fixture(&format!("vectors/{name}.jsonl")))
}

/// Checks both ways back to the bytes. It gives the lines, and the vectors that their values alone do not reproduce.
fn round_trip(vectors: &[Value], options: &str) -> (Vec<Value>, Vec<String>) {
    let hex: String = vectors.iter().map(|vector| format!("{}\n", text_of(&vector["hex"]))).collect();
    let json = run(&format!("decode --json --input hex {options}"), &hex).ok();
    assert_eq!(run(&format!("encode {options}"), &json).ok(), hex);

    let bare: String = json.lines().map(|line| format!("{}}}\n", line.rsplit_once(",\"body\":").unwrap().0)).collect();
    let again = run(&format!("encode {options}"), bare).ok();
    assert_eq!(again.lines().count(), vectors.len());
    let differing = vectors.iter().zip(again.lines()).filter(|(vector, hex)| vector["hex"] != *hex);
    let lines = json_lines(json);
    for (line, vector) in lines.iter().zip(vectors) {
        assert_eq!((&line["id"], &line["flag"], &line["role"]), (&vector["id"], &vector["flag"], &vector["role"]));
    }
    (lines, differing.map(|(vector, _)| text_of(&vector["name"]).into()).collect())
}

/// The number that a vector's float stands for, if it is finite.
fn finite(value: &Value) -> Option<f64> {
    let bits = u64::from_str_radix(value["bits"].as_str()?, 16).unwrap();
    Some(if value["type"] == "f32" { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
        .filter(|it: &f64| it.is_finite())
}

fn assert_same_values(ours: &Value, theirs: &Value) {
    let (ours, theirs) = (ours.as_array().unwrap(), theirs.as_array().unwrap());
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(ours["type"], theirs["type"]);
        match finite(theirs) {
            Some(due) if theirs["type"] == "f32" => assert_eq!(ours["value"].as_f64().unwrap() as f32, due as f32),
            Some(due) => assert_eq!(ours["value"], due),
            None => assert_eq!((&ours["value"], &ours["bits"]), (&theirs["value"], &theirs["bits"])),
        }
    }
}

#[test]
fn simple_rpc_vectors_come_back_from_their_values() {
    for direction in ["to_server", "to_client"] {
        let vectors: Vec<_> = vectors("simplerpc").into_iter().filter(|it| it["direction"] == direction).collect();
        let (lines, differing) = round_trip(&vectors, &format!("--layout simplerpc --direction {direction}"));
        assert_eq!(differing, [""; 0]);
        lines.iter().zip(&vectors).for_each(|(line, vector)| assert_same_values(&line["args"], &vector["args"]));
    }
}

#[test]
fn qframework_vectors_come_back_from_their_values() {
    for vector in vectors("qframework") {
        let types: Vec<_> = vector["fields"].as_array().unwrap().iter().map(|field| text_of(&field["type"])).collect();
        let options = format!("--layout qframework --fields={}", types.join(","));
        let (lines, differing) = round_trip(std::slice::from_ref(&vector), &options);
        assert_eq!(differing, [""; 0]);
        assert_same_values(&lines[0]["fields"], &vector["fields"]);
    }
}

#[test]
fn et_vectors_come_back_from_their_values() {
    // .NET's NaN has its sign bit set, which protobuf's JSON cannot say.
    for (layout, schema, lossy) in [
        ("et4", "et", &["f32-nan-inf"][..]),
        ("et5", "et", &["f32-nan-inf"]),
        ("et6", "et6", &["string-set-to-empty", "f32-nan-inf"]),
    ] {
        let vectors = vectors(layout);
        let (lines, differing) = round_trip(&vectors, &format!("--layout {layout} --proto vectors/{schema}.proto"));
        assert_eq!(differing, lossy);
        for (line, vector) in lines.iter().zip(&vectors) {
            assert_eq!((&line["message"], &line["body"]), (&vector["message"], &vector["payload"]));
        }
        assert_eq!(round_trip(&vectors, &format!("--layout {layout}")).1, [""; 0], "by field numbers, nothing is lost");
    }
}

#[test]
fn the_largest_et_frames_come_back() {
    for mut vector in vectors("limits-et") {
        let fill = text_of(&vector["fill"]).repeat(vector["count"].as_u64().unwrap() as usize);
        vector["hex"] = format!("{}{fill}", text_of(&vector["head"])).into();
        let options = format!("--layout {}", text_of(&vector["layout"]));
        run(&format!("decode {options}"), bytes(text_of(&vector["hex"]))).ok();
        assert_eq!(round_trip(&[vector], &options).1, [""; 0]);
    }
}

#[test]
fn hash_prints_the_vectors_ids_and_reports_collisions() {
    let vectors: Vec<_> = vectors("hash").into_iter().filter(|it| !text_of(&it["name"]).contains('\0')).collect();
    let output = crate::command("hash --").args(vectors.iter().map(|it| text_of(&it["name"]))).output().unwrap();
    assert_eq!(json_lines(output.stdout), vectors.iter().map(|it| it["id"].clone()).collect::<Vec<_>>());

    assert_eq!(run("hash OnMove OnMove", "").ok(), "-820084676\n-820084676\n");
    let collision = "`ReqBossBuffCount` and `OnTitleGuildCount` both have the id 893948629";
    assert_eq!(run("hash ReqBossBuffCount OnTitleGuildCount", "").fails(collision), "893948629\n893948629\n");
}

#[test]
fn the_listing_without_a_flag_byte_is_told_what_is_missing() {
    run("decode --layout et4", "0f 00 11 27 0a 04 6d 64 7a 7a 12 04 7a 7a 64 6d").fails(
        "offset 0: the frame is cut off: its length announces 15 more bytes, but 14 are there (16 of 17 in all)",
    );
}

#[test]
fn every_header_value_comes_back() {
    for (layout, hex, due) in [
        ("et4", "05008107000801", json!({"id": 7, "flag": 129})),
        ("et6-server", "0c000000feffffffffffffff07000801", json!({"id": 7, "extra": ["-2"]})),
        ("modbus", "00090000000401076869", json!({"id": 7, "seq": 9, "extra": [1]})),
        ("mqtt", "32026869", json!({"id": 3, "flag": 2})),
        ("due", "0000000700fffe00016869", json!({"id": -2, "flag": 0, "seq": 1})),
        ("due", "0000000180", json!({"flag": 128, "body": ""})),
        ("minecraft", "04ac026869", json!({"id": 300})),
        ("grpc", "01000000026869", json!({"id": null, "flag": 1})),
        ("be~id:u32~len:u32~counts=body", "00000007000000026869", json!({"id": 7, "body": "6869"})),
    ] {
        let json = run(&format!("decode --json --input hex --layout {layout}"), hex).ok();
        due.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(json_lines(&json)[0][key], *value, "{json}"));
        assert_eq!(run(&format!("encode --raw --layout {layout}"), json).bytes, bytes(hex));
    }
}

const ET: &str = "et4 --proto vectors/et.proto";

#[test]
fn hand_written_lines_need_no_body() {
    let move_call = "18000000f3afd06c120200000070311308000000080a101418642014";
    let moved = r#"{"method":"ReqMove","role":"p1","args":[{"type":"message","name":"Move","fields":{"x":10,"y":20,"speed":100,"dir":20}}]}"#;
    for (options, line, hex) in [
        (ET, r#"{"message":"C2R_Login","fields":{"Account":"mdzz","Password":"zzdm"}}"#, LOGIN),
        (ET, r#"{"message":"R2C_Ping"}"#, "0300017100"),
        (ET, r#"{"id":113,"flag":0,"fields":{}}"#, "0300007100"),
        ("simplerpc --proto vectors/simplerpc.proto", moved, move_call),
        ("qframework", r#"{"id":-1,"fields":[{"type":"i64","value":-2}]}"#, "0000000cfffffffffffffffffffffffe"),
        ("cellnet --prefix u8", r#"{"id":"0x07","fields":[{"type":"string","value":"hi"}]}"#, "05000700026869"),
        // A `true` need not be 1.
        ("simplerpc", r#"{"id":1,"args":[{"type":"bool","value":true}],"body":"0302"}"#, "06000000010000000302"),
    ] {
        assert_eq!(run(&format!("encode --layout {options}"), line).ok().trim(), hex);
    }
}

#[test]
fn bad_lines_are_refused_with_their_cause() {
    let too_long = format!(r#"{{"id":1,"body":"{}"}}"#, "00".repeat(65_533));
    for (options, line, cause) in [
        (ET, r#"{"id":10001,"fields":{"Account":"a"},"body":"0a0162"}"#, "`body` and `fields` disagree"),
        (ET, r#"{"id":10002,"message":"C2R_Login"}"#, "`id` disagrees with `C2R_Login`, whose id is 10001"),
        (ET, r#"{"id":10001,"fields":{"Acount":"a"}}"#, "Acount"),
        ("et4", r#"{"id":1,"fields":[{"number":1,"type":"varint","value":2}],"body":"0801"}"#, "disagree from byte 1"),
        ("et4", r#"{"id":1,"fields":{"a":1}}"#, "add --proto"),
        ("et4", r#"{"id":1,"feilds":[]}"#, "unknown field `feilds`"),
        ("et4", r#"{"id":65536}"#, "exceeds 65535"),
        ("et4", r#"{"id":-1}"#, "-1 is below 0"),
        ("et4", r#"{"body":""}"#, "needs an `id`"),
        ("et4", &too_long, "exceeds the limit"),
        ("et4", "{\n\"id\":1}", "on one line"),
        ("et5", r#"{"id":1,"flag":1}"#, "the layout has none"),
        ("qframework", r#"{"id":1,"fields":[{"type":"u8","value":1}],"body":"0102"}"#, "disagree"),
        ("qframework", r#"{"id":1,"fields":[{"type":"u8","value":256}]}"#, "field 1: the type u8 cannot hold `256`"),
        ("qframework", r#"{"id":1,"fields":[{"type":"f32","value":1e39}]}"#, "cannot hold"),
        ("simplerpc", r#"{"id":1,"args":[{"type":"i32","value":1}],"body":"0902000000"}"#, "disagree"),
        ("simplerpc", r#"{"id":1,"role":"a","body":"120100000062"}"#, "disagree"),
        ("simplerpc", r#"{"id":1,"direction":"to_server","args":[]}"#, "needs a `role`"),
        ("simplerpc", r#"{"id":1,"method":"ReqMove"}"#, "disagrees"),
    ] {
        let run = run(&format!("encode --layout {options}"), format!("\n{line}"));
        assert!(run.err.starts_with("framewire: line 2"), "{}", run.err);
        assert_eq!(run.fails(cause), "");
    }
}
