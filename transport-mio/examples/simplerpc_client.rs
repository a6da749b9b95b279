//! Presses each button of SimpleRPC's demo client once, and prints the answers: `simplerpc_client [ADDR]`.

use framewire::Layout;
use framewire_mio::{Config, Event, Net};
use framewire_protos::simple_rpc::{Attack, Item, ItemBind, ItemList, Move, MyColor, ToClient, ToServer};
use std::time::Duration;

const MOVES: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let addr = std::env::args().nth(1).unwrap_or("127.0.0.1:8888".into());

    let color = Some(MyColor { red: 10.0, green: 20.0, blue: 30.0 });
    let names: Vec<_> = (0..200).map(|id| id.to_string()).collect();
    let items: Vec<_> = names.iter().zip(0..).map(|(name, id)| Item { name, id, color, ..Item::default() }).collect();
    let binds: Vec<_> = items.iter().map(|item| ItemBind { bind: item.id % 2 }).collect();
    let attack = Attack { id: 10, target_id: 1001, proto_id: 0 };
    let step = Move { x: 10, y: 20, speed: 100, dir: 20 };

    let mut net = Net::new()?;
    // The role id is set once, and goes before the arguments of each call.
    let mut server = net.connect(addr, Config { role: Some("player1".into()), ..Layout::SIMPLE_RPC.into() });
    server.send(&ToServer::ReqAttack(125, "雷霆万坤", 5.21, attack, 10.2563))?;
    server.send(&ToServer::ReqDelete(ItemList { items: items[..].into(), item_binds: binds[..].into() }))?;
    for call in [ToServer::ReqMove(step), ToServer::ReqReflectMove(step)] {
        (0..MOVES).try_for_each(|_| server.send(&call))?;
    }
    // SimpleRPC's calls are one-way, so only a timer can tell that answers are overdue.
    server.after(Duration::from_secs(10));

    let mut reflected = 0;
    while reflected < MOVES {
        net.poll(None)?;
        while let Some((event, _)) = net.next_event() {
            match event {
                Event::Frame(frame) => match frame.decode() {
                    Ok(ToClient::RecvAttack(code, attack, loot)) => {
                        let mut items = 0;
                        loot.items.each(|_| items += 1)?;
                        println!("RecvAttack({code}, {attack:?}, {items} items)");
                    }
                    Ok(call) => {
                        reflected += usize::from(matches!(call, ToClient::RecvReflectMove(_)));
                        println!("{call:?}");
                    }
                    Err(error) => eprintln!("skipped a call: {error}"),
                },
                Event::Timer(_) => return Err("the server did not answer in time".into()),
                Event::Closed(closed) if reflected < MOVES => return Err(closed.into()),
                _ => {}
            }
        }
    }
    Ok(())
}
