//! What the generator accepts, refuses and warns of.

use std::{fs, path::Path, process::Command};

use framewire_build::{Builder, Kind, Storage};
use tempfile::TempDir;

fn fixture(name: &str) -> Builder {
    Builder::new().input(Path::new("fixtures/schemas").join(name))
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

#[track_caller]
fn assert_refused(builder: Builder, parts: &[&str]) {
    let error = builder.generate().map(drop).unwrap_err().to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "expected {parts:?} in: {error}");
}

#[test]
fn what_is_not_proto2_or_proto3_is_refused_with_file_line_and_cause() {
    assert_refused(fixture("refused/edition.proto"), &["edition.proto:1:", "editions are not supported"]);
    assert_refused(fixture("refused/csharp_types.proto"), &["csharp_types.proto:4:", "float3' is not defined"]);
    assert_refused(
        fixture("refused/other_grammar.proto"),
        &["other_grammar.proto:2:", "not valid protobuf", "[AutoMsgID]"],
    );
}

#[test]
fn faults_in_a_schema_name_their_line() {
    let [deep, endless] = [100, 100_000].map(|levels| "message A {\n".repeat(levels));
    let cases: [(&[u8], &[&str]); 13] = [
        (b"\nimport \"gone.proto\";", &["a.proto:2:", "gone.proto", "include"]),
        (b"message A {\noptional int32 a = 1;\noptional int32 b = 1;\n}", &["a.proto:3:", "already used"]),
        (
            b"message A {\noptional int32 userId = 1;\noptional int32 UserID = 2;\n}",
            &[":3:", "A.userId", "A.UserID", "`user_id`"],
        ),
        (b"message C2G_Ping {}\nmessage C2gPing {}", &[":2:", "`C2G_Ping`", "`C2gPing`"]),
        (b"enum E {\nfooBar = 0;\nFOO_BAR = 1;\n}", &[":3:", "fooBar", "FOO_BAR"]),
        (b"message A {\nmessage Kind {}\noneof kind { int32 n = 1; }\n}", &["`A.Kind`", "`A.kind`"]),
        (b"message A {\noptional string s = 1 [default = \"\xc4\xe3\xba\xc3\"];\n}", &[":2:", "A.s", "UTF-8"]),
        (b"message A {\r\n\r\n  optional int32 a = 1\r\n}", &["a.proto:4:", "expected"]),
        (b"\nmessage\xc2\xa0A {}", &["a.proto:2:", "U+00A0"]),
        (b"", &["no message or enum"]),
        (b"message A {", &["a.proto", "end of file"]),
        (deep.as_bytes(), &["a.proto:32:", "nested"]),
        (endless.as_bytes(), &["a.proto:201:", "nest more than 200 deep"]),
    ];
    for (text, parts) in cases {
        assert_refused(Builder::new().input(folder(&[("a.proto", text)]).path()), parts);
    }
}

#[test]
fn errors_carry_no_control_characters() {
    let files = folder(&[("a.proto", b"message \x1b[31m {}")]);
    let error = Builder::new().input(files.path()).load().unwrap_err();
    assert!(!format!("{error} {error:?}").contains(char::is_control));
}

#[test]
fn missing_and_ambiguous_inputs_are_refused() {
    let files = folder(&[("x/a.proto", b"message X {}"), ("y/a.proto", b"message Y {}"), ("z/notes.txt", b"")]);
    let at = |name: &str| files.path().join(name);
    assert_refused(Builder::new(), &["no input"]);
    assert_refused(Builder::new().input(at("gone.proto")), &["gone.proto"]);
    assert_refused(Builder::new().input(at("z")), &["no .proto file"]);
    let both = Builder::new().input(at("x/a.proto")).input(at("y/a.proto"));
    assert_refused(both.clone(), &["both be imported as \"a.proto\""]);
    assert_eq!(both.include(files.path()).load().unwrap().messages().len(), 2);
}

#[test]
fn only_the_imported_types_in_use_are_generated() {
    let files = folder(&[
        ("lib/b.proto", b"message Used {} message Unused {}"),
        ("src/a.proto", b"import \"b.proto\"; message A { optional Used used = 1; }"),
    ]);
    let builder = Builder::new().input(files.path().join("src")).include(files.path().join("lib"));
    let code = builder.generate().unwrap().code;
    assert!(code.contains("pub struct Used") && !code.contains("Unused"));
}

#[test]
fn text_gives_the_same_code_however_it_was_saved() {
    let text = fs::read_to_string("fixtures/schemas/ids/Outer.proto").unwrap();
    let code = |bytes: &[u8]| {
        let files = folder(&[("a.proto", bytes)]);
        Builder::new().input(files.path()).ids_by_order("a.proto", 0).generate().unwrap().code
    };
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes()] {
        assert_eq!(code(saved), code(text.as_bytes()));
    }
}

#[test]
fn comments_are_kept_as_text() {
    let code = fixture("comments.proto").input("fixtures/schemas/bom_crlf.proto").generate().unwrap().code;
    for line in [
        "/// 登录请求",
        "/// 账号",
        r"/// \`\`\`",
        r#"/// panic!("an indented block ran");"#,
        r"/// See \[Missing\], \[this\](Missing), \<b\>, Vec\<T\> and http://example.invalid/page.",
        r"/// A trailing comment: a \* b \* c, \_x_ and snake_case.",
        r"/// 1\. and a list",
    ] {
        assert!(code.lines().any(|it| it.trim() == line), "no {line} in {code}");
    }
    assert!(!code.contains(['\x1b', '\u{202e}']));
}

#[test]
fn rustfmt_changes_nothing_at_any_width() {
    let code = fixture("shapes.proto").input("fixtures/schemas/legacy.proto").generate().unwrap().code;
    let files = folder(&[("a.rs", code.as_bytes())]);
    for width in ["max_width=80", "max_width=160"] {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--check", "--edition", "2024", "--config", width]).arg(files.path().join("a.rs"));
        assert!(rustfmt.status().unwrap().success());
    }
}

#[test]
fn groups_and_extensions_are_skipped_with_a_warning() {
    let output = fixture("legacy.proto").generate().unwrap();
    let [group, extension] = output.schema.warnings() else { panic!("{:?}", output.schema.warnings()) };
    assert!(group.contains("legacy.proto:44: the group `Open.extra`"), "{group}");
    assert!(extension.contains("legacy.proto:52: the extension `added`"), "{extension}");
}

#[test]
fn storage_that_cannot_be_met_is_refused() {
    let heapless = Storage::Heapless { bytes: 4, items: 4 };
    assert_refused(
        fixture("shapes.proto").storage(heapless),
        &["shapes.proto:", "`shapes.Tree.left`", "contain itself"],
    );
    assert_refused(fixture("legacy.proto").storage(heapless), &["`Settings.Host` takes 11 bytes", "capacity is 4"]);
    assert_refused(fixture("shapes.proto").storage_for("Bag.lable", heapless), &["`Bag.lable`"]);
}

#[test]
fn et_roles_and_call_fields_are_read_from_each_message() {
    let schema = fixture("ids/Outer.proto").input("fixtures/schemas/ids/Hotfix.proto").load().unwrap();
    for (name, kind, reply, fields) in [
        ("C2G_Enter", Kind::Request, Some("G2C_Enter"), [Some(1), None, None]),
        ("G2C_Enter", Kind::Response, None, [Some(1), Some(2), Some(3)]),
        ("Position", Kind::Data, None, [None; 3]),
        ("M2C_Halt", Kind::OneWay, None, [Some(90), None, None]),
        ("C2R_Hello", Kind::Request, Some("R2C_Hello"), [Some(90), None, None]),
        ("R2C_Hello", Kind::Response, None, [Some(90), Some(91), Some(92)]),
    ] {
        let it = schema.message(name).unwrap();
        let found = (it.kind, it.reply.as_ref().map(|reply| reply.name()), [it.call_id, it.error, it.error_text]);
        assert_eq!(found, (kind, reply, fields), "{name}");
    }
}

#[test]
fn the_id_table_pins_ids_when_read_back() {
    let table = fixture("ids/Outer.proto").ids_by_order("Outer.proto", 100).load().unwrap().id_table();
    assert_eq!(table, "ET.C2G_Enter = 101 -> ET.G2C_Enter\nET.Position = 102\nET.G2C_Enter = 103\nET.M2C_Halt = 104\n");
    let files = folder(&[("ids", table.as_bytes())]);
    let shifted = fixture("ids/Outer.proto").ids_from_file(files.path().join("ids")).ids_by_order("Outer.proto", 500);
    assert_eq!(shifted.load().unwrap().id_table(), table);
}

#[test]
fn what_an_id_enum_leaves_unpaired_is_listed() {
    let schema = fixture("ids/enum.proto").ids_from_enum("MsgId", "MSG_*", "C*").load().unwrap();
    let expected =
        ["values of `MsgId` without a message: MSG_QUIT, MSG_UNUSED", "messages without an id: CLogout, Helper"];
    assert_eq!(schema.warnings(), expected);
}

#[test]
fn a_request_without_a_reply_type_is_listed() {
    let files = folder(&[("a.proto", b"//ResponseType Gone\nmessage Ask // IRequest\n{}")]);
    let schema = Builder::new().input(files.path()).ids_by_order("a.proto", 0).load().unwrap();
    let [unknown, unanswered] = schema.warnings() else { panic!("{:?}", schema.warnings()) };
    assert!(unknown.contains("`Gone`") && unanswered.ends_with(": Ask"));
}

#[test]
fn id_rules_that_match_nothing_are_refused() {
    let schema = || fixture("ids/enum.proto");
    assert_refused(schema().ids_by_order("other.proto", 0), &["other.proto"]);
    assert_refused(schema().ids_from_enum("Ids", "*", "*"), &["no enum is named `Ids`"]);
    assert_refused(schema().ids_from_enum("MsgId", "MSG_", "*"), &["needs a `*`"]);
    assert_refused(schema().ids_from_enum("MsgId", "ID_*", "*"), &["no message gets an id", "ID_*"]);
    assert_refused(schema().ids_from_option("id"), &["no message option is named `id`"]);
    assert_refused(schema().ids_from_comment("cmd"), &["no message gets an id", "cmd"]);
}

#[test]
fn repeated_and_wide_ids_name_their_messages() {
    let both = fixture("ids/Outer.proto").input("fixtures/schemas/ids/Hotfix.proto");
    let overlapping = both.ids_by_order("Outer.proto", 100).ids_by_order("Hotfix.proto", 103);
    assert_refused(overlapping, &["`ET.M2C_Halt`", "`ET.C2R_Hello`", "Outer.proto:23", "Hotfix.proto:6", "id 104"]);
    let wide = fixture("ids/enum.proto").ids_from_enum("MsgId", "MSG_*", "C*").id_bits(16);
    assert_refused(wide, &["enum.proto:11:", "`CLoginReq`, 300001", "16 bits"]);
    assert_refused(fixture("ids/Outer.proto").ids_by_order("Outer.proto", u32::MAX - 1), &["`ET.Position`", "32 bits"]);
    assert!(fixture("ids/Outer.proto").ids_by_order("Outer.proto", 65531).id_bits(16).load().is_ok());
}

#[test]
fn id_files_are_read_as_people_write_them() {
    for text in
        ["Buy=1\nReceipt=2", "\u{feff}Buy\t1\r\n\r\nReceipt: 0X2 // paid\r\n", "Buy = 1,\n\"Receipt\";2;\nCart none"]
    {
        let files = folder(&[("ids", text.as_bytes())]);
        let schema = fixture("ids/file.proto").ids_from_file(files.path().join("ids")).load().unwrap();
        assert_eq!(schema.id_table(), "shop.Buy = 1\nshop.Receipt = 2\n", "{text:?}");
    }
}

#[test]
fn faults_in_an_id_file_name_their_line() {
    let cases: [(&str, &[&str]); 8] = [
        ("\nBye = 1", &["ids:2:", "`Bye`"]),
        ("Buy = 1 -> Bill", &["ids:1:", "`Bill`"]),
        ("Buy = one", &["ids:1:", "`one` is not a number"]),
        ("Buy = 10,001", &["ids:1:", "expected `Name = id`"]),
        ("Buy = 4294967296", &["ids:1:", "32 bits"]),
        ("Buy = 1\nshop.Buy = 2", &["ids:2:", "already on line 1"]),
        ("Buy = 1\nReceipt = 1", &["`shop.Buy`", "`shop.Receipt`", "both have the id 1"]),
        ("# nothing", &["names no message"]),
    ];
    for (text, parts) in cases {
        let files = folder(&[("ids", text.as_bytes())]);
        assert_refused(fixture("ids/file.proto").ids_from_file(files.path().join("ids")), parts);
    }
}

#[test]
fn check_finds_a_stale_file() {
    let files = folder(&[]);
    let path = files.path().join("out.rs");
    let (borrowed, owned) = (fixture("gbk.proto"), fixture("gbk.proto").storage(Storage::Owned));
    assert!(borrowed.generate().unwrap().check(&path).is_err());
    borrowed.generate().unwrap().write(&path).unwrap();
    borrowed.generate().unwrap().check(&path).unwrap();
    assert!(owned.generate().unwrap().check(&path).unwrap_err().to_string().contains("out.rs:10: the file is stale"));
}

#[test]
fn options_and_imports_that_nest_without_end_are_refused() {
    let option = format!("\noption (a) = {};", "{ a: ".repeat(20_000));
    assert_refused(Builder::new().input(folder(&[("a.proto", option.as_bytes())]).path()), &["a.proto:2:", "200 deep"]);
    let chain = Vec::from_iter((0..300).map(|i| (format!("f{i}.proto"), format!("import \"f{}.proto\";", i + 1))));
    let files = folder(&Vec::from_iter(chain.iter().map(|(name, text)| (&**name, text.as_bytes()))));
    assert_refused(Builder::new().input(files.path().join("f0.proto")), &["f201.proto", "imports nest"]);
}

#[test]
fn call_fields_of_any_plain_varint_are_found_and_others_are_warned_of() {
    let schema = b"syntax = 'proto3'; enum Code { OK = 0; }
        message A // IResponse
        { uint32 RpcId = 1; Code Error = 2; }
        message B // IResponse
        { int64 Error = 3; string Message = 4; }
        message C // IResponse
        { sint32 RpcId = 1; string Error = 2; }";
    let files = folder(&[("a.proto", schema)]);
    let output = Builder::new().input(files.path()).ids_by_order("a.proto", 0).generate().unwrap();
    for arguments in ["id = 1, call_id = 1, error = 2)", "id = 2, error = 3, error_text = 4)", "id = 3)"] {
        assert!(output.code.contains(arguments), "{arguments} is not in {}", output.code);
    }
    let warnings = output.schema.warnings();
    assert!(warnings.len() == 2 && warnings[0].contains("`C.RpcId`") && warnings[1].contains("`C.Error`"));
}

#[test]
fn services_name_replies_unless_they_stream_or_disagree() {
    let schema = b"message A {} message B {} message C {} message D {}
        service S { rpc One(A) returns (B); rpc Again(A) returns (B); rpc Many(C) returns (stream B);
                    rpc This(D) returns (B); rpc That(D) returns (C); }";
    let files = folder(&[("a.proto", schema)]);
    let schema = Builder::new().input(files.path()).ids_by_order("a.proto", 0).load().unwrap();
    assert_eq!(schema.id_table(), "A = 1 -> B\nB = 2\nC = 3\nD = 4\n");
}
