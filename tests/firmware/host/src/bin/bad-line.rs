//! Plays a bad serial line to the device, which must report each fault and answer the next good frame: `bad-line ADDR`.

use framewire::{Buffered, Frame, Framed, FromStd, Layout, ToFrame};
use protocol::{Cause, LINE, MAX_BODY, Notice, Summarise, Summary};
use std::time::{Duration, Instant};
use std::{error::Error, io::Write, net::TcpStream, thread};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TIMEOUT: Duration = Duration::from_secs(60);

fn bytes(layout: Layout, frame: &impl ToFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    layout.encode(frame, &mut bytes)?;
    Ok(bytes)
}

struct Line {
    socket: FromStd<TcpStream>,
    input: Framed<[u8; 256], [u8; 0]>,
    /// Differs for each request, so that no answer passes for another.
    sample: i32,
}

impl Line {
    /// Sends `bad` and then the largest request in pieces of `piece` bytes. Returns the reports before its answer.
    fn exchange(&mut self, bad: &[u8], piece: usize) -> Result<Vec<Cause>> {
        self.sample -= 1;
        let good = bytes(LINE, &Summarise { samples: [self.sample; 16].into() })?;
        self.socket.inner_mut().write_all(bad)?;
        for piece in good.chunks(piece) {
            self.socket.inner_mut().write_all(piece)?;
            thread::sleep(Duration::from_millis(2));
        }
        let expected = Summary { least: Some(self.sample), most: Some(self.sample), sum: 16 * i64::from(self.sample) };
        let (mut reports, start) = (Vec::new(), Instant::now());
        while start.elapsed() < TIMEOUT {
            match self.input.next_frame() {
                Ok(Some((frame, _))) if frame.header.reply => {
                    assert_eq!(frame.decode(), Ok(expected));
                    return Ok(reports);
                }
                Ok(Some((frame, _))) => match frame.decode()? {
                    Notice::Dropped(cause) => reports.push(cause),
                    Notice::Alive => {}
                },
                Ok(None) => self.input.read_from(&mut self.socket)?,
                // This may have joined the line in the middle of a heartbeat.
                Err(framewire::Error::Constant { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(format!("no answer after {bad:02x?}").into())
    }
}

fn main() -> Result<()> {
    let socket = TcpStream::connect(std::env::args().nth(1).ok_or("usage: bad-line ADDR")?)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(TIMEOUT))?;
    let input = Framed::new(LINE, [0; 256], []).with_resync()?;
    let mut line = Line { socket: FromStd::new(socket), input, sample: i32::MAX };

    for piece in [1, 2, 7, 50] {
        assert_eq!(line.exchange(&[], piece)?, []);
    }
    println!("split       answered in pieces of 1, 2, 7 and 50 bytes");

    let mut check = |name: &str, cases: Vec<Vec<u8>>, causes: &[Cause]| -> Result<()> {
        for bad in &cases {
            let reports = line.exchange(bad, usize::MAX)?;
            assert!(matches!(&reports[..], [cause] if causes.contains(cause)), "{bad:02x?} gave {reports:?}");
        }
        println!("{name:<11} {} reported, and the next frame answered", cases.len());
        Ok(())
    };

    let oversized = |len| bytes(LINE.with_max_body(255), &Frame::new(3, &vec![0; len]));
    check("oversized", vec![oversized(MAX_BODY + 1)?, oversized(255)?], &[Cause::Oversized])?;

    let scrambled = (1..=2000_u32).map(|i| (i.wrapping_mul(0x9e37_79b9) >> 24) as u8).collect();
    check("garbage", vec![b"boot log\r\n".into(), vec![0xfa], vec![0xfa; 300], scrambled], &[Cause::Noise])?;

    let sound = bytes(LINE, &Summarise { samples: [1, 2].into() })?;
    let flipped = |at: usize| sound.iter().enumerate().map(|(i, byte)| byte ^ u8::from(i == at)).collect();
    check("flipped bit", (2..sound.len()).map(flipped).collect(), &[Cause::Damaged])?;

    // The next frame's bytes take the place of the lost ones, even that of the length.
    let cut = (2..sound.len()).map(|len| sound[..len].into()).collect();
    check("cut short", cut, &[Cause::Damaged, Cause::Oversized])?;

    // An unknown id, a varint that never ends, and one sample too many.
    let unreadable = [Frame::new(99, b""), Frame::new(3, b"\x08\x80"), Frame::new(3, &[8; 34])];
    check("unreadable", unreadable.iter().map(|frame| bytes(LINE, frame)).collect::<Result<_>>()?, &[Cause::Unreadable])
}
