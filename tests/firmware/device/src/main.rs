//! A firmware without an allocator. It answers typed requests on its UART, sends a heartbeat, and outlives any noise.
#![no_std]
#![no_main]

mod clock;

use board::Uart;
use clock::Clock;
use core::{mem, time::Duration};
use framewire::link::{Event, Sender};
use framewire::{Buffered, Bytes, Error, Frame, Framed, Heartbeat, Link, Slots, heapless::String};
use panic_halt as _;
use protocol::{Cause, LINE, Leds, MAX_BODY, Notice, Renamed, Request, Summary};

const BUFFER: usize = LINE.max_frame(MAX_BODY);

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut BUFFERS: [[u8; BUFFER]; 2] = [[0; BUFFER]; 2];
    let [input, output] = BUFFERS;
    let core = cortex_m::Peripherals::take().expect("this is their only user");
    let (mut uart, mut clock, mut device) = (Uart::enable(), Clock::start(core.SYST), Device::default());

    let mut link = Link::new(Framed::new(LINE, input, output).with_resync().expect("the layout has a magic number"));
    let heartbeat = Heartbeat::OFF.with_ping(&Notice::Alive, Duration::from_millis(500)).expect("the ping is empty");
    link.set_heartbeat(heartbeat, clock.now());

    loop {
        let Ok(()) = link.read_if_ready(&mut uart);
        if let Some((event, mut out)) = link.next_event(clock.now()) {
            let cause = match event {
                Event::Frame(frame) => device.serve(frame, &mut out).err().map(|_| Cause::Unreadable),
                Event::Skipped(error) => device.skipped(error),
                // It makes no calls, has no idle limit, and a UART never ends.
                Event::Reply(_) | Event::Closed(_) => None,
            };
            if let Some(cause) = cause {
                out.send(&Notice::Dropped(cause)).expect("the buffer was emptied after the last event");
            }
        }
        link.write_to(&mut uart).expect("this UART waits for room, and cannot fail");
    }
}

#[derive(Default)]
struct Device {
    name: String<16>,
    lit: u8,
    toggles: u32,
    /// Whether bytes have been dropped since the last sound frame.
    lost: bool,
}

impl Device {
    fn serve(&mut self, frame: Frame, out: &mut Sender<impl Bytes, impl Slots>) -> framewire::Result<()> {
        self.lost = false;
        match frame.decode()? {
            Request::Toggle(toggle) => {
                (self.lit, self.toggles) = (self.lit ^ toggle.mask, self.toggles.wrapping_add(1));
                out.answer(&frame, &toggle, &Leds { lit: self.lit, toggles: self.toggles })
            }
            Request::Rename(rename) => {
                let from = mem::replace(&mut self.name, rename.0.clone());
                out.answer(&frame, &rename, &Renamed { from, to: rename.0.clone() })
            }
            Request::Summarise(request) => {
                let samples = || request.samples.iter().copied();
                let sum = samples().map(i64::from).sum();
                out.answer(&frame, &request, &Summary { least: samples().min(), most: samples().max(), sum })
            }
        }
    }

    /// Noise comes as many errors, one every byte or so. Only the first is worth a report.
    fn skipped(&mut self, error: Error) -> Option<Cause> {
        match error {
            _ if mem::replace(&mut self.lost, true) => None,
            Error::TooLarge { .. } => Some(Cause::Oversized),
            Error::Checksum { .. } => Some(Cause::Damaged),
            _ => Some(Cause::Noise),
        }
    }
}
