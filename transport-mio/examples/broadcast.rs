//! Sends each QFramework frame to every peer, the sender too: `broadcast [ADDR]`.

use framewire::Layout;
use framewire_mio::{Event, Net};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let addr = std::env::args().nth(1).unwrap_or("127.0.0.1:7000".into());
    let mut net = Net::new()?;
    println!("listening on {}", net.listen(addr, Layout::QFRAMEWORK)?.addr());
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            if let Event::Frame(frame) = event {
                // A frame always fits the layout that it came in, so no peer can make this fail.
                out.broadcast(&frame)?;
            }
        }
    }
}
