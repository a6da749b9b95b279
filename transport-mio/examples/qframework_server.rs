//! Prints each QFramework login, for which the format defines no reply: `qframework_server [ADDR]`.

use framewire::Layout;
use framewire_mio::{Event, Net};
use framewire_protos::qframework::Login;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let addr = std::env::args().nth(1).unwrap_or("127.0.0.1:7000".into());
    let mut net = Net::new()?;
    println!("listening on {}", net.listen(addr, Layout::QFRAMEWORK)?.addr());
    loop {
        net.poll(None)?;
        while let Some((event, out)) = net.next_event() {
            match event {
                Event::Frame(frame) => match frame.decode() {
                    // `{:?}` escapes the control characters in a peer's text. The password is left out.
                    Ok(Login { username, server_id, version, device, .. }) => {
                        println!("login of {username:?} to server {server_id}, version {version}, device {device:?}");
                    }
                    // The stream is still in step, so the peer stays.
                    Err(error) => eprintln!("{}: skipped a frame: {error}", out.peer()),
                },
                Event::Closed(closed) => eprintln!("{}: {closed}", out.peer()),
                Event::AcceptFailed(error) => eprintln!("cannot accept: {error}"),
                _ => {}
            }
        }
    }
}
