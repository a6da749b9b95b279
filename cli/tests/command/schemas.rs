//! Where ids come from, and `gen`.

use std::fs;

use crate::{LOGIN, Scratch, run};

const SCHEMA: &str =
    "syntax = \"proto3\";\nenum Id { MSG_NONE = 0; MSG_SAY = 7; }\n// cmd: 7\nmessage Say { string text = 1; }\n";

#[test]
fn each_id_option_names_the_message() {
    let scratch = Scratch::new();
    let decode = format!("decode --layout et5 --proto {}", scratch.file("say.proto", SCHEMA));
    let from_file = format!("--ids-from-file {}", scratch.file("ids", "Say = 7"));
    for option in [
        "--ids-by-order say.proto=6",
        "--ids-from-enum Id,MSG_*",
        "--ids-from-comment cmd:",
        &from_file,
        "--message Say",
    ] {
        assert_eq!(run(&format!("{decode} {option}"), "060007000a026869").ok(), "    1  Say {text: \"hi\"}\n");
    }
    run(&decode, "060007000a026869").fails("add --ids-by-order FILE=BASE");
}

#[test]
fn opcode_comments_serve_only_the_layouts_that_they_name() {
    run("decode --layout et6 --proto vectors/et.proto", LOGIN).fails("only for other layouts: add --ids-by-order");
    run("decode --layout skynet --proto vectors/et.proto", LOGIN).fails("add --message");
}

#[test]
fn gen_writes_and_checks_what_the_generator_makes() {
    let scratch = Scratch::new();
    let (schema, out) = (scratch.file("say.proto", SCHEMA), scratch.file("say.rs", "stale"));
    let args = format!("gen {schema} --out {out} --ids-from-comment cmd: --storage owned");
    run(&format!("{args} --check"), "").fails("stale");
    assert_eq!(fs::read_to_string(&out).unwrap(), "stale");
    assert_eq!(run(&format!("{args} --print-ids"), "").ok(), "Say = 7\n");
    assert_eq!(run(&format!("gen {schema} --ids-from-comment cmd: --print-ids"), "").ok(), "Say = 7\n");
    let builder = framewire_build::Builder::new().input(schema).ids_from_comment("cmd:");
    assert_eq!(
        fs::read_to_string(&out).unwrap(),
        builder.storage(framewire_build::Storage::Owned).generate().unwrap().code
    );
    run(&format!("{args} --check"), "").ok();
    run(&format!("{args} --id-bits 2"), "").fails("does not fit");
}

#[test]
fn any_within_any_has_a_depth_limit() {
    let scratch = Scratch::new();
    let schema = "syntax = 'proto3'; import 'google/protobuf/any.proto'; message M { google.protobuf.Any any = 1; }";
    let decode = format!("decode -l skynet --proto {} --message M --json -i raw", scratch.file("any.proto", schema));
    let field = |key: u8, bytes: &[u8]| [&[key, bytes.len() as u8 | 0x80, (bytes.len() >> 7) as u8], bytes].concat();
    let frame = |depth| {
        let url = field(0x0a, b"type.googleapis.com/M");
        let body = (0..depth).fold(Vec::new(), |inner, _| field(0x0a, &[&url[..], &field(0x12, &inner)].concat()));
        [&(body.len() as u16).to_be_bytes(), &body[..]].concat()
    };
    assert_eq!(run(&decode, frame(3)).ok().matches("@type").count(), 3);
    assert!(run(&decode, frame(500)).ok().contains("nest deeper than 100 levels"));
}
