//! Text as people paste, type and save it.

use crate::{LOGIN, Scratch, bytes, fixture, run, saved};

#[test]
fn pasted_bytes_read_the_same_in_every_form() {
    let due = run("decode --json --layout et4", bytes(LOGIN)).ok();
    let each = |show: fn(&u8) -> String, between: &str| bytes(LOGIN).iter().map(show).collect::<Vec<_>>().join(between);
    for text in [
        LOGIN.into(),
        format!("0x{}\n", LOGIN.to_uppercase()),
        each(|byte| format!("{byte:02x}"), " "),
        each(|byte| format!("{byte:02X}"), "-"),
        each(|byte| format!("{byte:02x}"), ":"),
        each(|byte| format!("{byte:02x}"), "\u{a0}"),
        each(|byte| format!("{byte:02x}"), " # a note\n"),
        format!("{{ {}, }};", each(|byte| format!("{byte:#x}"), ", ")),
        format!("\"{}\"", each(|byte| format!("\\x{byte:02x}"), "")),
        each(u8::to_string, ","),
        each(u8::to_string, "，"),
        format!("[{}]\n\n", each(u8::to_string, ",\n")),
    ] {
        for file in saved(&text) {
            assert_eq!(run("decode --json --layout et4", file).ok(), due, "{text}");
        }
    }
    assert!(run("decode --json --layout skynet", "[0, 2, -48, 5]").ok().contains(r#""body":"d005""#));
}

#[test]
fn text_that_could_be_hex_or_decimal_is_not_guessed() {
    let text = "00 02 10 20";
    assert_eq!(
        run("decode --layout skynet", text).fails("either hex or decimal: add --input hex or --input decimal"),
        ""
    );
    assert!(run("decode --json --layout skynet --input hex", text).ok().contains(r#""body":"1020""#));
    assert!(run("decode --json --layout skynet --input decimal", text).ok().contains(r#""body":"0a14""#));
}

#[test]
fn bad_text_is_refused_with_its_line_and_word() {
    for (text, cause) in [
        ("0f 00\n00 1g", "line 2: `1g` is not whole bytes of hex"),
        ("15,0,0,256", "line 1: `256` is not a decimal byte"),
        ("0f00001", "odd number of digits"),
        ("0000   0f 00 00 11 27", "offset"),
        (" \n", "holds no bytes"),
        ("", "empty"),
    ] {
        assert_eq!(run("decode --layout et4", text).fails(cause), "");
    }
    run("decode --layout et4 missing.pcap", "").fails("missing.pcap");
}

#[test]
fn json_lines_schemas_id_files_and_names_work_as_editors_save_them() {
    let scratch = Scratch::new();
    let lines =
        saved("{\"message\":\"C2R_Login\",\"fields\":{\"Account\":\"mdzz\",\"Password\":\"zzdm\"}}\n\n{\"id\":7}\n");
    let schemas = saved(&format!("// 登录\n{}", String::from_utf8(fixture("vectors/et.proto")).unwrap()));
    let (ids, names) = (saved("C2R_Login = 10001\nG2C_Test = 7\n"), saved("ReqMove # 移动\nOnMove\n"));
    for (((lines, schema), ids), names) in lines.iter().zip(schemas).zip(ids).zip(names) {
        let encode = format!("encode --layout et4 --proto {}", scratch.file("et.proto", schema));
        for options in [String::new(), format!(" --ids-from-file {}", scratch.file("et.ids", ids))] {
            assert_eq!(run(&format!("{encode}{options}"), lines).ok(), format!("{LOGIN}\n0300000700\n"));
        }
        let decode = format!("decode --layout simplerpc --names {}", scratch.file("names.txt", names));
        let out = run(&decode, fixture("captures/simplerpc-demo.pcap")).ok();
        assert_eq!((out.matches("ReqMove").count(), out.matches("OnMove").count()), (10, 10));
    }
    run("encode --layout et4", b"{\"id\":1,\"role\":\"\xb5\xc7\"}").fails("line 1 is not UTF-8");
}
