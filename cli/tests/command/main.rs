//! Runs the built command as a user does.

mod captures;
mod pcap;
mod schemas;
mod tap;
mod text;
mod vectors;
mod views;

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
};

use serde_json::Value;

/// ET4's login request.
const LOGIN: &str = "0f000011270a046d647a7a12047a7a646d";

/// The command, in the folder that holds `vectors` and `captures`. Spaces part `args`, and `~` stands for one.
fn command(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_framewire"));
    command.args(args.split(' ').map(|arg| if arg.contains('/') { arg.into() } else { arg.replace('~', " ") }));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

struct Run {
    status: Option<i32>,
    bytes: Vec<u8>,
    out: String,
    err: String,
}

fn run(args: &str, input: impl AsRef<[u8]>) -> Run {
    let (mut child, input) = (command(args).spawn().unwrap(), input.as_ref());
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let (out, err) = (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8(output.stderr).unwrap());
    Run { status: output.status.code(), bytes: output.stdout, out, err }
}

impl Run {
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!((self.status, &*self.err), (Some(0), ""));
        self.out
    }

    /// The output of a run that failed with this in its messages.
    #[track_caller]
    fn fails(self, message: &str) -> String {
        assert!(
            self.status == Some(1) && self.err.contains(message),
            "{:?}, not `{message}`: {}",
            self.status,
            self.err
        );
        self.out
    }
}

fn fixture(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)).unwrap()
}

fn json_lines(text: impl AsRef<[u8]>) -> Vec<Value> {
    str::from_utf8(text.as_ref()).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    const_hex::decode(hex).unwrap()
}

/// `text` as editors save it: plain, with CRLF, with a byte order mark too, and in both kinds of UTF-16.
fn saved(text: &str) -> [Vec<u8>; 5] {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    [text.into(), crlf.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

/// A folder of scratch files.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }
}
