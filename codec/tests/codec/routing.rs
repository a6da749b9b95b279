//! Routing by an enum and by a table.

use crate::{framed, hex};
use framewire::simple_rpc::hash;
use framewire::{Buffered, Error, Frame, Framed, Layout, Route, RouteError, Table, Wire};

#[derive(Debug, PartialEq, Wire)]
#[wire(id = 1)]
struct Hello<'a>(&'a str);

#[derive(Debug, Default, PartialEq, Wire)]
#[wire(proto, id = 2)]
struct Score(#[wire(1)] u32);

#[derive(Debug, PartialEq, Wire)]
enum Any<'a> {
    Hello(Hello<'a>),
    Score(Score),
}

#[test]
fn an_enum_routes_by_id_or_by_name() {
    #[derive(Debug, PartialEq, Wire)]
    #[wire(little_endian, prefix = u8)]
    enum Plain<'a> {
        #[wire(id = 1)]
        Stop,
        #[wire(id = 1 + 1)]
        Say { text: &'a str },
    }
    #[derive(Debug, PartialEq, Wire)]
    #[wire(tagged, to_client)]
    enum Tagged {
        RecvDelete(i32),
        #[wire(name = "Pong")]
        Renamed,
    }
    macro_rules! routes {
        ($($layout:ident $value:expr => $text:literal,)*) => {$(
            assert_eq!(framed(&Layout::$layout, &$value), hex($text));
            assert_eq!(Layout::$layout.split(hex($text)).unwrap().unwrap().0.decode(), Ok($value));
        )*};
    }
    routes! {
        ET6 Plain::Stop => "0200 0100",
        ET6 Plain::Say { text: "a" } => "0400 0200 0161",
        ET6 Any::Hello(Hello("a")) => "0700 0100 0000000161",
        ET6 Any::Score(Score(3)) => "0400 0200 0803",
        SIMPLE_RPC Tagged::RecvDelete(0) => "09000000 b90be03c 0900000000",
        SIMPLE_RPC Tagged::Renamed => "04000000 520f335b",
    }
}

#[test]
fn an_unknown_id_or_a_bad_body_leaves_the_stream_in_step() {
    let mut framed = Framed::new(Layout::ET6, [0; 32], []);
    framed.feed(hex("0300 1c27 ff  0300 0200 08  0400 0200 0803"));
    for expected in
        [Err(Error::UnknownId(10012)), Err(Error::Short { needed: 1, available: 0 }), Ok(Any::Score(Score(3)))]
    {
        assert_eq!(framed.next_frame().unwrap().unwrap().0.decode(), expected);
    }
    assert_eq!(Frame::new(1, b"").decode::<Score>(), Err(Error::UnknownId(1)));
}

#[test]
fn a_table_refuses_a_duplicate_or_a_collision_and_names_both() {
    let (mut table, first, second) = (Table::<u8, 4>::new(), "ReqBossBuffCount", "OnTitleGuildCount");
    assert_eq!([table.register(first, 1), table.register(Route::of::<Score>(), 2)], [Ok(()); 2]);
    let error = table.register(second, 3).unwrap_err();
    assert_eq!(error, RouteError::Taken { by: first.into(), refused: second.into() });
    assert!(error.to_string().contains(first) && error.to_string().contains(second));
    assert!(table.register(2, 4).unwrap_err().to_string().contains("Score"));

    assert_eq!((table.unregister(second), table.get(hash(first)), table.get(2)), (None, Ok(&1), Ok(&2)));
    assert_eq!((table.unregister(first), table.register(second, 3)), (Some(1), Ok(())));
    *table.get_mut(hash(second)).unwrap() += 1;
    assert_eq!(
        (table.unregister(hash(second)), table.get(hash(second))),
        (Some(4), Err(Error::UnknownId(hash(second))))
    );
}

#[test]
fn a_full_table_finds_its_routes_refuses_more_and_empties() {
    for step in [1, 64, 0x1_0000, 0x9e37_79b9] {
        let (mut table, ids) = (Table::<u32, 64>::new(), (0..64).map(|i: u32| i.wrapping_mul(step)));
        ids.clone().for_each(|id| table.register(id, id).unwrap());
        assert_eq!((table.register(99, 0), table.get(99)), (Err(RouteError::Full(64)), Err(Error::UnknownId(99))));
        ids.clone().for_each(|id| assert_eq!(table.get(id), Ok(&id)));
        ids.for_each(|id| assert_eq!((table.unregister(id), table.unregister(id)), (Some(id), None)));
    }
}
