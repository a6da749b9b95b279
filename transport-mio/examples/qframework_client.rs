//! Sends QFramework's login message and hangs up: `qframework_client [ADDR]`.

use framewire::Layout;
use framewire_mio::{Event, Net, Reason};
use framewire_protos::qframework::Login;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let addr = std::env::args().nth(1).unwrap_or("127.0.0.1:7000".into());
    let login = Login { username: "dev123", password: "dev123", server_id: 1, version: 20241116, device: "{}" };

    let mut net = Net::new()?;
    let mut server = net.connect(addr, Layout::QFRAMEWORK);
    server.send(&login)?;
    // A close first writes what is queued, and its event tells how that went.
    server.close();
    loop {
        net.poll(None)?;
        while let Some((event, _)) = net.next_event() {
            let Event::Closed(closed) = event else { continue };
            if !matches!(closed.reason, Reason::Local) {
                return Err(closed.into());
            }
            println!("sent the login of {:?}", login.username);
            return Ok(());
        }
    }
}
