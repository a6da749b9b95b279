//! Frames made by the original implementations, or by any peer. `tests/vectors/README.md` describes the files.

mod json;
mod messages;

use framewire::plain::QFramework;
use framewire::simple_rpc::{self, Dynamic, WithRole};
use framewire::tagged::{self, Char, Value};
use framewire::{Buffered, Encode, Frame, Framed, FromFrame, Header, Layout, Reader, ToFrame, Writer};
use framewire_protos::qframework::Login;
use framewire_protos::simple_rpc::{ToClient, ToServer};
use json::{FromJson, Json, Outcome, bytes, id, key, list, same, text};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::Write;
use std::path::Path;

type Check = fn(&'static Json) -> Outcome;

const FILES: [(&str, Check); 7] = [
    ("simplerpc.jsonl", simple_rpc),
    ("hash.jsonl", hash),
    ("qframework.jsonl", qframework),
    ("et4.jsonl", |line| et("et4", line, bytes(line, "hex")?)),
    ("et5.jsonl", |line| et("et5", line, bytes(line, "hex")?)),
    ("et6.jsonl", |line| et("et6", line, bytes(line, "hex")?)),
    ("limits-et.jsonl", et_limit),
];

const OURS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/vectors");

#[test]
fn every_vector_decodes_to_its_values_and_encodes_to_its_bytes() {
    // Cargo starts a test in its package's folder, but a relative path means the shell's.
    let shell = std::env::var_os("PWD").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/..").into());
    let folder = Path::new(&shell).join(std::env::var_os("FRAMEWIRE_VECTORS").unwrap_or(OURS.into()));
    match check_folder(&folder) {
        // Written past the harness, which would hide it.
        Ok(report) => writeln!(std::io::stderr(), "{}: {report}", folder.display()).unwrap(),
        Err(error) => panic!("{}: {error}", folder.display()),
    }
}

/// Says what was checked, or else lists every line that fails.
fn check_folder(folder: &Path) -> Outcome<String> {
    let (mut count, mut failures, mut skipped) = (0, String::new(), String::new());
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((_, check)) = FILES.iter().find(|file| file.0.eq_ignore_ascii_case(&name)) else {
            if name.contains(".json") {
                skipped += &format!("; skipped {name}, which is not the name of a vector file");
            }
            continue;
        };
        let content = fs::read_to_string(&path).map_err(|error| format!("{name}: {error}"))?;
        let lines = content.trim_start_matches('\u{feff}').lines().zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            count += 1;
            let line = serde_json::from_str(line).map_err(|error| format!("not JSON: {error}").into());
            if let Err(error) = line.and_then(|line| check(Box::leak(Box::new(line)))) {
                failures += &format!("\n{name}:{number}: {error}");
            }
        }
    }
    match count {
        0 => Err(format!("no vectors: expected lines in any of {}", FILES.map(|file| file.0).join(", ")).into()),
        _ if failures.is_empty() => Ok(format!("{count} vectors pass{skipped}")),
        _ => Err(format!("some vectors fail:{failures}").into()),
    }
}

/// The one frame in `bytes`, which comes out the same whole, bytewise and cut at each offset.
fn deframe(layout: &Layout, bytes: &'static [u8]) -> Outcome<Frame<'static>> {
    let (frame, rest) = layout.split(bytes)?.ok_or("the frame is shorter than its header says")?;
    same("the bytes after the frame", rest.len(), 0)?;
    let mut framed = Framed::new(*layout, vec![0; bytes.len()], []);
    let sampled = |&cut: &usize| cut < 300 || cut + 300 > bytes.len() || cut % 251 == 0;
    let cuts = (1..bytes.len()).filter(sampled).map(|cut| vec![&bytes[..cut], &bytes[cut..]]);
    for chunks in cuts.chain([vec![bytes], bytes.chunks(1).collect()]) {
        for (chunk, place) in chunks.iter().zip(1..) {
            same("the bytes taken in", framed.feed(chunk), chunk.len())?;
            let found = framed.next_frame()?.map(|(frame, _)| frame);
            same("a frame from chunks", found, (place == chunks.len()).then_some(frame))?;
        }
    }
    Ok(frame)
}

/// `frame` encodes to `bytes`, into a vector and into a slice that just fits.
fn encodes(layout: &Layout, frame: &impl ToFrame, bytes: &[u8]) -> Outcome {
    let mut grown = Vec::new();
    layout.encode(frame, &mut grown)?;
    same("the encoded frame", hex::encode(grown), hex::encode(bytes))?;
    let mut exact = vec![0xaa; bytes.len()];
    layout.encode(frame, &mut exact[..])?;
    same("the frame in a slice", hex::encode(exact), hex::encode(bytes))
}

/// `bytes` decode as a `T`, which encodes to them again.
fn survives<T: FromFrame<'static> + ToFrame>(layout: &Layout, bytes: &'static [u8]) -> Outcome {
    let (frame, _) = layout.split(bytes)?.ok_or("the frame is not whole")?;
    encodes(layout, &frame.decode::<T>()?, bytes)
}

fn hash(line: &'static Json) -> Outcome {
    let hash = simple_rpc::hash(text(line, "name")?);
    same("the hash", hash, id(line)?)?;
    same("the hash's bytes", &hash.to_le_bytes()[..], bytes(line, "hex")?)
}

/// The types of `values`, with a message's name for a message.
fn signature(values: &'static [Json]) -> Outcome<Vec<&'static str>> {
    values.iter().map(|value| text(value, if value["type"] == "message" { "name" } else { "type" })).collect()
}

/// Runs `$with` with `$expected` as the Rust type that `$value` names. The last arms are for its other types.
macro_rules! typed {
    ($value:expr, |$expected:ident| $with:expr, $($other:tt)*) => {
        typed!(@ $value, $expected, $with, [
            "bool" bool, "i8" i8, "u8" u8, "i16" i16, "u16" u16, "i32" i32, "u32" u32, "i64" i64, "u64" u64,
            "f32" f32, "f64" f64, "string" &str
        ] $($other)*)
    };
    (@ $value:expr, $expected:ident, $with:expr, [$($name:literal $ty:ty),*] $($other:tt)*) => {
        match text($value, "type")? {
            $($name => {
                let $expected = <$ty>::from_json($value)?;
                $with
            })*
            $($other)*
            other => return Err(format!("this format has no type {other:?}").into()),
        }
    };
}

/// Reads one typed argument, which must be `expected`, and writes that.
fn argument<T>(r: &mut Reader<'static>, w: &mut Writer, expected: T) -> Outcome<T>
where
    T: tagged::Arg<'static> + std::fmt::Debug,
{
    json::alike("an argument", &tagged::read::<T>(r)?, &expected)?;
    tagged::write(w, &expected)?;
    Ok(expected)
}

fn simple_rpc(line: &'static Json) -> Outcome {
    let (layout, bytes, method) = (&Layout::SIMPLE_RPC, bytes(line, "hex")?, text(line, "method")?);
    let frame = deframe(layout, bytes)?;
    same("the header", frame.header, Header::new(id(line)?))?;
    let role = match text(line, "direction")? {
        "to_server" => Some(text(line, "role")?),
        "to_client" => None,
        _ => return Err("`direction` must be `to_server` or `to_client`".into()),
    };

    let mut body = vec![0; layout.max_body()];
    let (r, mut w) = (&mut Reader::new(frame.body), Writer::new(&mut body));
    role.map(|role| argument(r, &mut w, role)).transpose()?;
    let mut values = Vec::new();
    for arg in list(line, "args")? {
        values.push(typed!(arg, |expected| Value::from(argument(r, &mut w, expected)?),
            "char" => argument(r, &mut w, Char::from_json(arg)?)?.into(),
            "message" => {
                let payload = json::bytes(arg, "value")?;
                messages::argument(text(arg, "name")?, payload, r, &mut w)?;
                Value::Message(payload)
            }
        ));
    }
    let len = w.finish()?;
    same("the typed arguments", hex::encode(&body[..len]), hex::encode(frame.body))?;

    let dynamic = match role {
        Some(role) => {
            encodes(layout, &WithRole(role, Dynamic::to_server(method, &values)), bytes)?;
            simple_rpc::split_role(frame.body)?.1
        }
        None => {
            encodes(layout, &Dynamic::to_client(method, &values), bytes)?;
            tagged::values(frame.body)
        }
    };
    json::alike("the dynamic arguments", &dynamic.collect::<Result<Vec<_>, _>>()?, &values)?;

    match (role, method, &signature(list(line, "args")?)?[..]) {
        (Some(_), "ReqMove" | "ReqReflectMove", ["Move"])
        | (Some(_), "ReqAttack", ["i32", "string", "f32", "Attack", "f64"])
        | (Some(_), "ReqDelete", ["ItemList"]) => survives::<WithRole<ToServer>>(layout, bytes),
        (None, "OnMove" | "RecvReflectMove", ["Move"])
        | (None, "RecvAttack", ["i32", "Attack", "ItemList"])
        | (None, "RecvDelete", ["i32"]) => survives::<ToClient>(layout, bytes),
        _ => Ok(()),
    }
}

/// Reads one plain field, which must be `expected`, and writes that.
fn field<T>(r: &mut Reader<'static>, w: &mut Writer, expected: T) -> Outcome
where
    T: framewire::plain::Value<'static, QFramework> + std::fmt::Debug,
{
    json::alike("a field", &QFramework::read::<T>(r)?, &expected)?;
    Ok(QFramework::write(w, &expected)?)
}

fn qframework(line: &'static Json) -> Outcome {
    let (layout, bytes, fields) = (&Layout::QFRAMEWORK, bytes(line, "hex")?, list(line, "fields")?);
    let frame = deframe(layout, bytes)?;
    same("the header", frame.header, Header::new(id(line)?))?;
    let mut body = vec![0; layout.max_body()];
    let (r, mut w) = (&mut Reader::new(frame.body), Writer::new(&mut body));
    for value in fields {
        typed!(value, |expected| field(r, &mut w, expected)?,
            "bytes" => field(r, &mut w, json::bytes(value, "value")?)?,
        );
    }
    let len = w.finish()?;
    encodes(layout, &body[..len].with_id(frame.header.id), bytes)?;

    if let (10001, ["string", "string", "i32", "i32", "string"]) = (frame.header.id, &signature(fields)?[..]) {
        let login = Login {
            username: FromJson::from_json(&fields[0])?,
            password: FromJson::from_json(&fields[1])?,
            server_id: FromJson::from_json(&fields[2])?,
            version: FromJson::from_json(&fields[3])?,
            device: FromJson::from_json(&fields[4])?,
        };
        same("the login", frame.decode::<Login>()?, login)?;
        encodes(layout, &login, bytes)?;
    }
    Ok(())
}

/// A line of an ET file, with its frame found.
struct Et {
    layout: Layout,
    bytes: &'static [u8],
    frame: Frame<'static>,
    fields: &'static Json,
    decode_only: bool,
}

fn et(version: &str, line: &'static Json, bytes: &'static [u8]) -> Outcome {
    let (layout, check): (_, fn(&str, &Et) -> Outcome) = match version {
        "et4" => (Layout::ET4, messages::et4),
        "et5" => (Layout::ET5, messages::et5),
        "et6" => (Layout::ET6, messages::et6),
        _ => return Err("`layout` must be `et4`, `et5` or `et6`".into()),
    };
    let frame = deframe(&layout, bytes)?;
    let flag: u32 = if version == "et4" { json::integer(line, "flag")? } else { 0 };
    same("the header", frame.header, Header { reply: flag & 1 == 1, flags: flag & !1, ..Header::new(id(line)?) })?;
    same("the payload", frame.body, json::bytes(line, "payload")?)?;
    let decode_only = version == "et6" && line["name"] == "string-set-to-empty";
    check(text(line, "message")?, &Et { layout, bytes, frame, fields: key(line, "fields")?, decode_only })
}

/// Spells the line out in full. Its message has one string, `Info`, which the fill makes up.
fn et_limit(line: &'static Json) -> Outcome {
    let (version, fill) =
        (text(line, "layout")?, bytes(line, "fill")?.repeat(json::integer::<u16>(line, "count")?.into()));
    let frame = [bytes(line, "head")?, &fill].concat().leak();
    same("the size", frame.len(), json::integer(line, "total")?)?;
    same("the SHA-256", &Sha256::digest(&frame)[..], bytes(line, "sha256")?)?;
    let mut full = line.clone();
    full["payload"] = hex::encode(frame.get(if version == "et4" { 5 } else { 4 }..).unwrap_or_default()).into();
    full["fields"] = serde_json::json!({ "Info": { "type": "string", "value": String::from_utf8(fill)? } });
    et(version, Box::leak(Box::new(full)), frame)
}

/// The result for a folder that holds only this file.
fn check_file(name: &str, content: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    check_folder(folder.path()).map_err(|error| error.to_string())
}

const PING: &str = concat!(
    r#"{"name":"ping","id":10018,"message":"C2G_Ping","fields":{"RpcId":{"type":"i32","value":3}},"#,
    r#""payload":"d00503","hex":"05002227d00503"}"#
);

#[test]
fn one_file_with_a_bom_crlf_and_blank_lines_is_enough() {
    assert_eq!(check_file("et6.jsonl", &format!("\u{feff}{PING}\r\n\r\n{PING}")).as_deref(), Ok("2 vectors pass"));
}

#[test]
fn a_folder_without_vectors_fails() {
    for (name, content) in [("et7.jsonl", PING), ("et6.jsonl", "\n")] {
        assert!(check_file(name, content).unwrap_err().starts_with("no vectors"));
    }
}

#[test]
fn a_wrong_line_fails_with_its_place_and_cause() {
    for (right, wrong, cause) in [
        (r#""value":3"#, r#""value":4"#, "the decoded message"),
        (r#""i32""#, r#""i64""#, "the type"),
        ("RpcId", "Other", "no field"),
        ("10018", "10019", "the header"),
        ("C2G_Ping", "C2M_Stop", "unexpected message id"),
        ("C2G_Ping", "Unheard", "no message"),
        (r#""d00503""#, r#""d00504""#, "the payload"),
        ("05002227", "06002227", "shorter than its header"),
        ("05002227", "0500222", "`hex`"),
        (r#""hex""#, r#""frame""#, "`hex` is missing"),
        ("{", "", "not JSON"),
    ] {
        let error = check_file("et6.jsonl", &format!("{PING}\n{}", PING.replace(right, wrong))).unwrap_err();
        assert!(error.contains("et6.jsonl:2: ") && error.contains(cause), "{wrong}: {error}");
    }
}
