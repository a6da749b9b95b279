//! Builds the examples, and runs one as a child process.

use super::socket::{PATIENCE, Socket};
use framewire::Layout;
use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::Instant;

/// Each example's executable. Cargo builds another package's examples only when asked, so this asks.
static EXECUTABLES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--package", "framewire-mio", "--examples", "--message-format", "json-render-diagnostics"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    messages
        .map(Result::unwrap)
        .filter_map(|m| Some((m["target"]["name"].as_str()?.into(), m["executable"].as_str()?.into())))
        .collect()
});

/// A running example, which is killed when this is dropped.
pub struct Program {
    child: Child,
    /// Its output and its errors, in the order that it wrote them.
    lines: mpsc::Receiver<String>,
    /// The lines that have been looked at.
    pub log: String,
    /// Where it listens, if it is a server.
    pub addr: String,
}

impl Program {
    pub fn start(name: &str, addr: &str, args: &[&str]) -> Self {
        let mut command = Command::new(&EXECUTABLES[name]);
        let (output, input) = std::io::pipe().unwrap();
        command.arg(addr).args(args).stdin(Stdio::null()).stdout(input.try_clone().unwrap()).stderr(input);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child: command.spawn().unwrap(), lines, log: String::new(), addr: String::new() }
    }

    /// Starts a server on a free port.
    pub fn serve(name: &str, args: &[&str]) -> Self {
        let mut server = Self::start(name, "127.0.0.1:0", args);
        let line = server.expect("");
        server.addr = line.strip_prefix("listening on ").unwrap_or_else(|| panic!("{name} began with {line}")).into();
        server
    }

    pub fn connect(&self, layout: Layout) -> Socket {
        Socket::new(std::net::TcpStream::connect(&self.addr).unwrap(), layout)
    }

    /// The next line that contains `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Some(line) = self.next_line(deadline) {
            if line.contains(text) {
                return line;
            }
        }
        panic!("it ended without printing {text:?}:\n{}", self.log);
    }

    /// Waits for its exit, which must be a success, and gives all that it printed.
    #[track_caller]
    pub fn succeeds(self) -> String {
        self.exits_with(0)
    }

    /// Waits for its exit, which must be an error and not a panic, and gives all that it printed.
    #[track_caller]
    pub fn fails(self) -> String {
        self.exits_with(1)
    }

    /// The most memory that it has held, where the system tells.
    pub fn peak_kib(&self) -> Option<usize> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
    }

    #[track_caller]
    fn exits_with(mut self, code: i32) -> String {
        let deadline = Instant::now() + PATIENCE;
        while self.next_line(deadline).is_some() {}
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.log);
        std::mem::take(&mut self.log)
    }

    #[track_caller]
    fn next_line(&mut self, deadline: Instant) -> Option<String> {
        let line = match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(mpsc::RecvTimeoutError::Disconnected) => return None,
            Ok(line) if Instant::now() < deadline => line,
            _ => panic!("it hangs, after printing:\n{}", self.log),
        };
        assert!(!line.contains(char::is_control), "it printed a control character: {line:?}");
        self.log.extend([&line, "\n"]);
        Some(line)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
