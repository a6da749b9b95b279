//! Any layout over any stream.

use arbitrary::{Result, Unstructured};
use framewire::layout::{Counts, Field, Head, Order, Part, Width};
use framewire::{Buffered, Error, Frame, Framed, Header, Layout};

/// Draws a layout, frames and a chunking from `data`, and reads the frames followed by the rest of `data`.
pub fn deframe(data: &[u8]) {
    _ = run(&mut Unstructured::new(data));
}

fn run(u: &mut Unstructured) -> Result<()> {
    let layout = layout(u)?;
    let mut stream = Vec::new();
    for _ in 0..u.int_in_range(0..=3)? {
        let header = header(u, &layout)?;
        let len = if u.ratio(1, 8)? { u.int_in_range(100..=300)? } else { u.int_in_range(0..=9)? };
        let body: Vec<u8> = (1..=len).map(|byte: u16| byte as u8).collect();
        stream.extend(round_trip(&layout, Frame { header, body: &body }));
    }
    let (chunk, capacity) = (u.int_in_range(1..=20)?, u.int_in_range(1..=400)?);
    stream.extend(u.bytes(u.len())?);
    same_in_chunks(&layout, &stream, chunk);
    resync_ends(&layout, &stream, capacity);
    Ok(())
}

fn layout(u: &mut Unstructured) -> Result<Layout> {
    use Width::{I8, I16, I32, I64, U8, U16, U24, U32, U64, Varint};
    if u.ratio(1, 4)? {
        return Ok(u.choose_iter(Layout::names().collect::<Vec<_>>())?.parse().expect("a preset parses"));
    }
    let width = |u: &mut Unstructured| -> Result<Width> {
        let varint = Varint(u.int_in_range(1..=10)?);
        u.choose(&[U8, U8, U16, U16, U24, U32, U64, I8, I16, I32, I64, varint, varint]).copied()
    };
    let mask = |u: &mut Unstructured| u.choose(&[0, 0, 0, 0, 0, 0, 0x0f, 0x70, 0xf0, 0xff80]).copied();
    let mut fields = vec![Field::length(width(u)?).masked(mask(u)?)];
    for _ in 0..u.int_in_range(0..=4)? {
        let (width, bits) = (width(u)?, mask(u)?);
        let field = *u.choose(&[
            Field::id(width).masked(bits),
            Field::seq(width).masked(bits),
            Field::extra(width).masked(bits),
            Field::flags_ending_on(width, bits),
            Field::flags_ending_on(width, 1),
            Field::reply(width, bits),
            Field::constant(width, bits),
        ])?;
        let mut more = fields.clone();
        more.insert(u.int_in_range(0..=fields.len())?, field);
        if Layout::try_new(Order::Big, Counts::Rest, &more).is_ok() {
            fields = more;
        }
    }
    let adjusted = Counts::Adjusted(u.arbitrary::<i8>()?.into());
    let counts = *u.choose(&[Counts::Rest, Counts::Body, Counts::Frame, adjusted])?;
    let layout = Layout::try_new(*u.choose(&[Order::Big, Order::Little])?, counts, &fields);
    let layout = layout.map_err(|_| arbitrary::Error::IncorrectFormat)?;
    Ok(match u.int_in_range(0..=7)? {
        0 => layout.with_max_body(u.int_in_range(0..=200)?),
        1 => layout.with_min_body(u.int_in_range(0..=5)?),
        2 => layout.with_checksum(*u.choose(&[U8, U16, U32, I64])?, |bytes| {
            bytes.iter().fold(1, |sum, &byte| sum.wrapping_mul(31) ^ u32::from(byte))
        }),
        _ => layout,
    })
}

/// A header that mostly fits `layout`.
fn header(u: &mut Unstructured, layout: &Layout) -> Result<Header> {
    let mut value = |part| -> Result<u64> {
        let wanted = layout.field(part).is_some() != u.ratio(1, 16)?;
        let shift = *u.choose(&[63, 62, 61, 60, 57, 56, 49, 32, 0])?;
        Ok(if wanted { u.arbitrary::<u64>()? >> shift } else { 0 })
    };
    Ok(Header {
        id: value(Part::Id)? as u32,
        seq: value(Part::Seq)? as u32,
        flags: value(Part::Flags)? as u32,
        // Flags may end a header before its reply bit, which is then dropped.
        reply: layout.field(Part::Reply).is_some()
            && layout.field(Part::Flags).is_none()
            && value(Part::Reply)? & 1 == 1,
        extra: [value(Part::Extra)?, 0],
    })
}

/// The same layout with a zero trailer, which keeps it off the path that takes a header as one word.
fn general(layout: &Layout) -> Option<Layout> {
    let general = layout.with_checksum(Width::U8, |_| 0);
    let header_len: usize = layout.fields().iter().map(|field| field.width().max_len()).sum();
    (layout.max_frame(0) == header_len).then_some(general)
}

/// The bytes of `frame`, which read back as it, or none if the layout refuses it.
fn round_trip(layout: &Layout, frame: Frame) -> Vec<u8> {
    let mut bytes = Vec::new();
    let result = layout.encode(&frame, &mut bytes);
    let mut exact = vec![0xaa; bytes.len()];
    assert_eq!((layout.encode(&frame, &mut exact[..]), &exact), (result, &bytes), "{layout:?}");
    if let Some(general) = general(layout) {
        let mut other = Vec::new();
        assert_eq!(general.encode(&frame, &mut other).map(|len| len - 1), result, "{layout:?}");
        assert_eq!(other[..bytes.len()], bytes, "{layout:?}");
    }
    if result.is_ok() {
        assert!(bytes.len() <= layout.max_frame(frame.body.len()));
        assert_eq!(layout.split(&bytes), Ok(Some((frame, &[][..]))), "{layout:?}");
        for cut in 0..bytes.len().min(40) {
            assert_eq!(layout.split(&bytes[..cut]), Ok(None), "{layout:?} cut at {cut} of {bytes:x?}");
        }
    }
    bytes
}

/// A stream gives the same frames, and fails or not, however it arrives.
fn same_in_chunks(layout: &Layout, stream: &[u8], chunk: usize) {
    let (mut expected, mut rest) = (Vec::new(), stream);
    let is_bad = loop {
        if let (Some(general), Ok(Some(head))) = (general(layout), layout.peek(rest)) {
            let same = Head { frame_len: head.frame_len + 1, ..head };
            assert_eq!(general.peek(&rest[..head.header_len]), Ok(Some(same)), "{layout:?}");
        }
        match layout.split(rest) {
            Ok(Some((frame, after))) => {
                assert!(after.len() < rest.len() && frame.body.len() <= layout.max_body());
                expected.push(frame);
                rest = after;
            }
            end => break end.is_err(),
        }
    };
    // With this much room, a frame that does not fit is one that the stream does not hold.
    let mut framed = Framed::new(*layout, vec![0; stream.len() + 1], []);
    let mut expected = expected.into_iter();
    let failure = stream.chunks(chunk).find_map(|bytes| {
        assert_eq!(framed.feed(bytes), bytes.len());
        loop {
            match framed.next_frame() {
                Ok(Some((frame, _))) => assert_eq!(Some(frame), expected.next(), "{layout:?}"),
                end => return end.err(),
            }
        }
    });
    assert_eq!(expected.next(), None, "{layout:?}");
    assert_eq!(failure.is_some_and(|error| !matches!(error, Error::Full { .. })), is_bad, "{layout:?}: {failure:?}");
}

/// Scanning for frames takes in the whole stream, and each step uses up at least a byte.
fn resync_ends(layout: &Layout, mut stream: &[u8], capacity: usize) {
    let Ok(mut framed) = Framed::new(*layout, vec![0; capacity], []).with_resync() else { return };
    for _ in 0..2 * stream.len() + 2 {
        match framed.next_frame().map(|frame| frame.is_some()) {
            Err(Error::Closed) => return,
            Ok(false) if stream.is_empty() => framed.ended(),
            Ok(false) => stream = &stream[framed.feed(stream)..],
            _ => {}
        }
    }
    panic!("the scan makes no progress under {layout:?}");
}
