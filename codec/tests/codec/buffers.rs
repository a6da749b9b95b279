//! What encoding promises about its buffer, and about sizes.

use crate::{body, framed, layout, layouts::ZINX_DEVICE};
use framewire::{Encode, Error, Frame, Header, Layout, ToFrame, Wire, heapless};

#[derive(Default, Wire)]
#[wire(proto, id = 7)]
struct Note<'a> {
    #[wire(1)]
    text: &'a str,
    #[wire(2)]
    inner: Option<Box<Note<'a>>>,
    #[wire(3)]
    number: u64,
}

/// Tries every size of buffer around the frame's.
fn fits_exactly(layout: &Layout, frame: &impl ToFrame) {
    let bytes = framed(layout, frame);
    let needed = bytes.len();
    for available in needed.saturating_sub(20)..needed + 20 {
        let (result, kept) =
            if available < needed { (Err(Error::Full { needed, available }), 0) } else { (Ok(needed), needed) };
        let mut slice = vec![0xaa; available];
        assert_eq!(layout.encode(frame, &mut slice[..]), result);
        assert_eq!(slice, [&bytes[..kept], &vec![0xaa; available - kept]].concat());

        let before = vec![0xbb; 400 - available];
        let mut bounded = heapless::Vec::<u8, 400>::from_slice(&before).unwrap();
        assert_eq!(layout.encode(frame, &mut bounded), result);
        assert_eq!(bounded[..], [&before, &bytes[..kept]].concat());

        let mut vec = Vec::with_capacity(available + 1);
        vec.push(0xcc);
        let capacity = vec.capacity();
        assert_eq!((layout.encode(frame, &mut vec), &vec[1..]), (Ok(needed), &bytes[..]));
        assert!(available < needed || vec.capacity() == capacity, "a vector with room is not reallocated");
    }
}

#[test]
fn a_frame_needs_its_own_size_and_touches_nothing_else() {
    let text = "x".repeat(300);
    for len in [0, 3, 17, 33, 119, 122, 127, 240, 300] {
        let inner = Note { text: &text[..len], inner: None, number: 1 };
        let note = Note { text: "", inner: Some(inner.into()), number: 300 };
        for layout in [Layout::ET4, Layout::ET6_SERVER, layout("minecraft"), ZINX_DEVICE] {
            if len < 250 || layout.max_body() > 255 {
                fits_exactly(&layout, &note);
            }
        }
        fits_exactly(&layout("due"), &note.with_header(Header { flags: 0x80, ..Header::new(0) }));
    }
}

#[test]
fn a_body_that_fails_half_way_leaves_the_buffer_as_it_was() {
    #[derive(Wire)]
    #[wire(prefix = u8, id = 1)]
    struct Late<'a>(u64, &'a [u8]);
    let (late, layout, error) = (Late(1, &[0; 256]), Layout::ET6, Err(Error::TooLarge { len: 256, max: 255 }));
    let (mut array, mut vec, mut bounded) = ([9; 512], vec![9], heapless::Vec::<u8, 512>::from([9]));
    assert_eq!(
        [layout.encode(&late, &mut array), layout.encode(&late, &mut vec), late.encode_into(&mut bounded)],
        [error; 3]
    );
    assert_eq!((array, &vec[..], &bounded[..]), ([9; 512], &[9][..], &[9][..]));
}

#[test]
fn max_len_bounds_the_largest_value() {
    type Text = heapless::String<130>;
    #[derive(Clone, Default, Wire)]
    #[wire(proto)]
    struct Scalars(#[wire(1)] i32, #[wire(16, sint)] i32, #[wire(2048)] Option<f64>, #[wire(3)] Text, #[wire(4)] bool);
    #[derive(Wire)]
    #[wire(oneof)]
    enum Choice {
        #[wire(4)]
        _Small(bool),
        #[wire(50)]
        Large(Scalars),
    }
    #[derive(Default, Wire)]
    #[wire(proto)]
    struct Nested(
        #[wire(1)] heapless::Vec<Scalars, 2>,
        #[wire(2, map)] heapless::LinearMap<i64, Text, 1>,
        #[wire(oneof(4, 50))] Option<Choice>,
    );
    #[derive(Default, Wire)]
    #[wire(proto)]
    struct Lists(
        #[wire(1)] heapless::Vec<i64, 13>,
        #[wire(16, unpacked)] heapless::Vec<u32, 3>,
        #[wire(2)] heapless::Vec<f32, 1>,
    );
    #[derive(Wire)]
    struct Plain(u8, Text, [i16; 2], heapless::Vec<Text, 2>);
    #[derive(Wire)]
    #[wire(tagged, to_client)]
    struct Tagged(f64, Text, Scalars);

    /// The bytes by which the bound exceeds `value`.
    fn slack<T: Encode>(value: &T) -> Option<usize> {
        T::MAX_LEN?.checked_sub(body(value).len())
    }
    let text = || "x".repeat(130).parse::<Text>().unwrap();
    let scalars = || Scalars(-1, i32::MIN, Some(1.0), text(), true);
    let nested =
        Nested([scalars(), scalars()].into(), [(-1, text())].into_iter().collect(), Some(Choice::Large(scalars())));
    let plain = Plain(0, text(), [0; 2], [text(), text()].into());
    assert_eq!(
        [slack(&scalars()), slack(&nested), slack(&plain), slack(&Tagged(0.0, text(), scalars()))],
        [Some(0); 4]
    );
    // A list of numbers has room to be packed or not.
    assert!(matches!(slack(&Lists([-1; 13].into(), [u32::MAX; 3].into(), [1.0].into())), Some(..16)));
    assert_eq!(Note::MAX_LEN, None);
}

/// These are passed by value on the hot path, or kept for each call or connection.
#[test]
fn types_stay_small() {
    use framewire::{Call, Link, ReplyTo, Slot, link::Event, proto::Repeated, tagged::Value};
    macro_rules! at_most {
        ($($ty:ty: $bytes:literal),*) => { $(assert!(size_of::<$ty>() <= $bytes, "{}: {}", stringify!($ty), size_of::<$ty>());)* };
    }
    at_most!(Error: 24, framewire::Result<usize>: 24, Header: 32, Frame: 48, Value: 24, Repeated<u32>: 56, Event: 104);
    at_most!(Call<()>: 24, ReplyTo<()>: 56, Slot: 56, Layout: 192, Link<[u8; 0]>: 640);
}
