//! Calls the device once in each body format, and waits for its heartbeat: `host ADDR`.

use framewire_mio::{Event, Net};
use protocol::{LINE, Notice, Rename, Summarise, Toggle};
use std::{error::Error, time::Duration};

const TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> Result<(), Box<dyn Error>> {
    let addr = std::env::args().nth(1).ok_or("usage: host ADDR")?;
    let mut net = Net::new()?;
    let mut device = net.connect(addr, LINE);
    let toggle = device.call(&Toggle { mask: 0b101 }, TIMEOUT)?;
    let rename = device.call(&Rename("Küche".try_into()?), TIMEOUT)?;
    let summarise = device.call(&Summarise { samples: [20, -4, 300].into() }, TIMEOUT)?;
    device.after(TIMEOUT);

    let mut waiting = 3;
    loop {
        net.poll(None)?;
        while let Some((event, _)) = net.next_event() {
            match event {
                Event::Reply(reply) => {
                    waiting -= 1;
                    if let Some(leds) = reply.of(toggle)? {
                        println!("plain     {leds:?}");
                    } else if let Some(renamed) = reply.of(rename)? {
                        println!("tagged    {renamed:?}");
                    } else if let Some(summary) = reply.of(summarise)? {
                        println!("protobuf  {summary:?}");
                    }
                }
                Event::Frame(frame) => match frame.decode()? {
                    Notice::Alive if waiting > 0 => {}
                    Notice::Alive => {
                        println!("heartbeat");
                        return Ok(());
                    }
                    Notice::Dropped(cause) => eprintln!("the device dropped bytes: {cause:?}"),
                },
                Event::Timer(_) => return Err("the device sends no heartbeat".into()),
                Event::Closed(closed) => return Err(closed.into()),
                _ => {}
            }
        }
    }
}
