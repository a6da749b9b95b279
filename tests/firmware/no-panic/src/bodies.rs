//! Each body format, with each kind of field that needs no allocator.

use crate::{any, any_frame, keep};
use core::hint::black_box;
use framewire::heapless::{LinearMap, String, Vec};
use framewire::proto::{self, Body, Entry, Fixed, Lazy, Repeated, Sint};
use framewire::simple_rpc::{self, Dynamic, WithRole};
use framewire::{Decode, Encode, Layout, Wire, plain, tagged};

#[derive(Clone, Copy, Wire)]
#[repr(u8)]
enum Mode {
    Off,
    On,
}

#[derive(Clone, Wire)]
struct Row<'a>(Mode, &'a str);

#[derive(Wire)]
struct Big<'a> {
    numbers: Numbers,
    text: &'a str,
    #[wire(prefix = u8)]
    bytes: &'a [u8],
    owned_text: String<8>,
    owned_list: Vec<u16, 4>,
    array: [i32; 3],
    rows: plain::List<'a, Row<'a>>,
    last: plain::List<'a, f32>,
}

#[derive(Wire)]
struct Numbers(bool, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

#[derive(Wire)]
#[wire(little_endian, prefix = plain::Varint)]
struct Little<'a>(u16, i16, u32, i32, u64, i64, f32, f64, &'a str);

#[derive(Wire)]
#[wire(tagged, to_server)]
enum Calls<'a> {
    Numbers(bool, tagged::Char, i16, u16, i32, u32, i64, u64, f32, f64, u8),
    Rest(&'a str, String<8>, Ask<'a>),
}

#[derive(Clone, Copy, Default, Wire)]
#[wire(open_enum)]
struct Color(i32);

#[derive(Clone, Wire)]
#[wire(oneof)]
enum Choice<'a> {
    #[wire(20)]
    Name(&'a str),
    #[wire(21)]
    Node(Lazy<'a, Node<'a>>),
}

#[derive(Clone, Default, Wire)]
#[wire(proto)]
struct Node<'a> {
    #[wire(1)]
    flag: bool,
    #[wire(2)]
    int: Option<i32>,
    #[wire(3, sint)]
    signed: i64,
    #[wire(4, fixed)]
    fixed: u64,
    #[wire(5)]
    float: f32,
    #[wire(6)]
    color: Color,
    #[wire(7)]
    bytes: &'a [u8],
    #[wire(8)]
    owned_text: String<8>,
    #[wire(9)]
    owned_bytes: Vec<u8, 8>,
    #[wire(10)]
    owned_list: Vec<f64, 4>,
    #[wire(11)]
    child: Option<Ask<'a>>,
    #[wire(12)]
    children: Repeated<'a, Node<'a>>,
    #[wire(13, sint, unpacked)]
    steps: Repeated<'a, i32, Sint>,
    #[wire(14, fixed)]
    words: Repeated<'a, u32, Fixed>,
    #[wire(15, map)]
    names: Repeated<'a, (u32, &'a str), Entry>,
    #[wire(16, map)]
    owned_map: LinearMap<u32, u64, 4>,
    #[wire(oneof(20, 21))]
    choice: Option<Choice<'a>>,
}

#[derive(Clone, Default, Wire)]
#[wire(proto, id = 1, call_id = 90, reply = Answer)]
pub struct Ask<'a> {
    #[wire(1)]
    text: &'a str,
}

#[derive(Default, Wire)]
#[wire(proto, id = 2, call_id = 90, error = 91)]
pub struct Answer {
    #[wire(91)]
    error: i32,
}

#[derive(Wire)]
pub enum Routed<'a> {
    Ask(Ask<'a>),
    Answer(Answer),
}

/// Decodes any bytes, encodes any value of the type, and gives that value.
fn both_ways<T: Decode<'static> + Encode>() -> Option<T> {
    let value = black_box(T::from_body(any())).ok()?;
    keep(value.encode_into(any::<&mut [u8]>()));
    Some(value)
}

pub fn all() {
    keep(both_ways::<Little>());
    if let Some(big) = both_ways::<Big>() {
        keep((big.rows.each(keep), big.last.each(keep)));
        big.rows.iter().for_each(keep);
    }

    if let Ok(call) = black_box(any_frame().decode::<WithRole<Calls>>()) {
        keep(Layout::SIMPLE_RPC.encode(&call, any::<&mut [u8]>()));
    }
    keep(Layout::SIMPLE_RPC.encode(&Dynamic::to_client(any(), any()), any::<&mut [u8]>()));
    keep(simple_rpc::split_role(any()));
    tagged::values(any()).for_each(keep);

    if let Some(mut node) = both_ways::<Node>() {
        keep((node.children.each(keep), node.steps.each(keep), node.words.each(keep), node.names.get(&any())));
        node.children.iter().for_each(keep);
        node.steps.iter().for_each(keep);
        if let Some(Choice::Node(lazy)) = &node.choice {
            keep(lazy.get());
        }
        keep(node.merge_body(any()));
    }
    proto::fields(any()).for_each(keep);
}
