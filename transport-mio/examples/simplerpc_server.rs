//! The server of SimpleRPC's demo, with the same replies byte for byte: `simplerpc_server [ADDR]`.

use framewire::{Frame, Layout};
use framewire_mio::{Event, Net, Sender};
use framewire_protos::simple_rpc::{Item, ItemBind, ItemList, MyColor, ToClient, ToServer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let addr = std::env::args().nth(1).unwrap_or("127.0.0.1:8888".into());
    let mut net = Net::new()?;
    println!("listening on {}", net.listen(addr, Layout::SIMPLE_RPC)?.addr());

    let color = Some(MyColor { red: 10.0, green: 20.0, blue: 30.0 });
    let names: Vec<_> = (0..100).map(|id| id.to_string()).collect();
    let items: Vec<_> = names.iter().zip(0..).map(|(name, id)| Item { name, id, color, ..Item::default() }).collect();
    let binds: Vec<_> = items.iter().map(|item| ItemBind { bind: item.id % 2 }).collect();
    let loot = ItemList { items: items[..].into(), item_binds: binds[..].into() };

    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                // The stream is still in step after an unknown method or a bad argument, so the peer stays.
                Event::Frame(frame) => {
                    if let Err(error) = serve(frame, &mut out, loot) {
                        eprintln!("{}: skipped a call: {error}", out.peer());
                    }
                }
                Event::Closed(closed) => eprintln!("{}: {closed}", out.peer()),
                Event::AcceptFailed(error) => eprintln!("cannot accept: {error}"),
                _ => {}
            }
        }
    }
}

fn serve(frame: Frame, out: &mut Sender, loot: ItemList) -> framewire::Result<()> {
    // Decoding as `WithRole(role, call)` also gives the role id, which any client can claim.
    match frame.decode()? {
        ToServer::ReqMove(step) => out.broadcast(&ToClient::OnMove(step)),
        ToServer::ReqReflectMove(step) => out.broadcast(&ToClient::RecvReflectMove(step)),
        ToServer::ReqAttack(_, _, _, attack, _) => out.send(&ToClient::RecvAttack(10086, attack, loot)),
        ToServer::ReqDelete(list) => {
            // Items are decoded as they are visited. A real server would delete each one here.
            list.items.each(|_item| {})?;
            out.send(&ToClient::RecvDelete(0))
        }
    }
}
