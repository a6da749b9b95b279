//! Calls framewire with values that the compiler cannot see. The panic handler names a symbol that does not exist, so
//! this links only if the optimiser has removed every path to it. Only what is called here is proved.
#![no_std]
#![no_main]

mod bodies;

use board::Uart;
use bodies::{Ask, Routed};
use core::{hint::black_box, time::Duration};
use framewire::link::Event;
use framewire::{Buffered, Frame, Framed, Heartbeat, Layout, Link, Millis, Slot, Table, heapless};

#[panic_handler]
#[allow(unsafe_code, reason = "the symbol is never called, as it does not link")]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_panic_path_remains() -> !;
    }
    a_panic_path_remains()
}

/// Any value at all.
fn any<T: Default>() -> T {
    black_box(T::default())
}

/// Makes the compiler work `value` out.
fn keep<T>(value: T) {
    black_box(value);
}

fn any_frame() -> Frame<'static> {
    Frame { header: any(), body: any() }
}

fn framing(layout: Layout, uart: &mut Uart) {
    keep(layout.split(any()));
    keep(layout.peek(any()));
    keep(layout.encode(&any_frame(), any::<&mut [u8]>()));
    keep(layout.encode(&any_frame(), &mut any::<heapless::Vec<u8, 300>>()));

    let Ok(mut framed) = Framed::new(layout, any::<&mut [u8]>(), any::<&mut [u8]>()).with_resync() else { return };
    let framed = black_box(&mut framed);
    keep(framed.feed(any()));
    keep(framed.read_if_ready(uart));
    if let Ok(Some((frame, mut out))) = framed.next_frame() {
        keep(out.send(&frame));
    }
    keep(framed.write_to(uart));
    framed.reset();
}

fn routing() {
    let mut table = Table::<u8, 4>::new();
    let table = black_box(&mut table);
    keep(table.register(any::<&str>(), any()));
    keep(table.get(any()));
    keep(table.get_mut(any()));
    keep(table.unregister(any::<u32>()));
}

fn session(layout: Layout, uart: &mut Uart) {
    let framed = Framed::new(layout, any::<&mut [u8]>(), any::<&mut [u8]>());
    let mut link = Link::with_calls(framed, any::<&mut [Slot]>());
    let link = black_box(&mut link);
    link.set_role(any());
    keep(Heartbeat::game_framework(&any_frame(), any()));
    if let Ok(heartbeat) = Heartbeat::OFF.with_read_idle(any()).with_ping_call(&any::<Ask>(), any()) {
        link.set_heartbeat(black_box(heartbeat), any());
    }
    let call = link.sender(any()).call(&any::<Ask>(), any::<Duration>()).ok();
    keep(link.read_from(uart));
    while let Some((event, mut out)) = link.next_event(any::<Millis>()) {
        match event {
            Event::Frame(frame) => match frame.decode() {
                Ok(Routed::Ask(ask)) => keep(out.reply(out.reply_to(&frame, &ask), &any())),
                Ok(other) => keep(out.send(&other)),
                Err(_) => out.close(),
            },
            Event::Reply(reply) => keep((reply.of(call), call.map(|call| out.cancel(call.ticket())))),
            other => keep(other),
        }
    }
    keep(link.write_to(uart));
    keep((link.deadline(), link.round_trip(), link.reopen()));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut uart = Uart::enable();
    loop {
        let layout = black_box(Layout::ET4);
        framing(layout, &mut uart);
        session(layout, &mut uart);
        routing();
        bodies::all();
        #[cfg(feature = "control")]
        keep(any::<&[u8]>()[3]);
    }
}
