//! One protobuf schema with every kind of field, as prost's types and as ours in each storage.
#![allow(missing_docs, reason = "a field's name gives its protobuf type")]

use bumpalo::Bump;
use framewire::proto::{Body, Entry, Fixed, Lazy, Natural, Repeated, Sint};
use framewire::{Result, Wire, heapless};
use std::collections::BTreeMap;

/// The schema as prost has it.
pub mod oracle {
    use super::BTreeMap;

    #[derive(Clone, PartialEq, prost::Message)]
    pub struct Point {
        #[prost(int32, tag = "1")]
        pub x: i32,
        #[prost(string, tag = "2")]
        pub label: String,
    }

    #[derive(Clone, PartialEq, prost::Message)]
    pub struct Lists {
        #[prost(int32, repeated, tag = "1")]
        pub int32: Vec<i32>,
        #[prost(uint64, repeated, tag = "2")]
        pub uint64: Vec<u64>,
        #[prost(sint64, repeated, packed = "false", tag = "3")]
        pub sint64: Vec<i64>,
        #[prost(bool, repeated, tag = "4")]
        pub bool: Vec<bool>,
        #[prost(int32, repeated, tag = "5")]
        pub colors: Vec<i32>,
        #[prost(float, repeated, tag = "6")]
        pub float: Vec<f32>,
        #[prost(sfixed64, repeated, packed = "false", tag = "7")]
        pub sfixed64: Vec<i64>,
        #[prost(string, repeated, tag = "8")]
        pub string: Vec<String>,
        #[prost(message, repeated, tag = "9")]
        pub points: Vec<Point>,
    }

    #[derive(Clone, PartialEq, prost::Oneof)]
    pub enum Choice {
        #[prost(sint32, tag = "17")]
        Number(i32),
        #[prost(string, tag = "19")]
        Text(String),
        #[prost(message, tag = "20")]
        Point(Point),
    }

    #[derive(Clone, PartialEq, prost::Message)]
    pub struct Flat {
        #[prost(int32, tag = "1")]
        pub int32: i32,
        #[prost(int64, tag = "2")]
        pub int64: i64,
        #[prost(uint32, tag = "3")]
        pub uint32: u32,
        #[prost(uint64, tag = "4")]
        pub uint64: u64,
        #[prost(sint32, tag = "5")]
        pub sint32: i32,
        #[prost(sint64, tag = "6")]
        pub sint64: i64,
        #[prost(bool, tag = "7")]
        pub bool: bool,
        #[prost(int32, tag = "8")]
        pub color: i32,
        #[prost(fixed32, tag = "9")]
        pub fixed32: u32,
        #[prost(sfixed32, tag = "10")]
        pub sfixed32: i32,
        #[prost(float, tag = "11")]
        pub float: f32,
        #[prost(fixed64, tag = "12")]
        pub fixed64: u64,
        #[prost(double, tag = "13")]
        pub double: f64,
        #[prost(string, tag = "14")]
        pub string: String,
        #[prost(bytes = "vec", tag = "15")]
        pub bytes: Vec<u8>,
        #[prost(message, optional, tag = "16")]
        pub lists: Option<Lists>,
        #[prost(oneof = "Choice", tags = "17, 19, 20")]
        pub choice: Option<Choice>,
        #[prost(uint32, optional, tag = "18")]
        pub optional: Option<u32>,
        #[prost(int64, required, tag = "2048")]
        pub required: i64,
        #[prost(string, optional, tag = "536870911")]
        pub last: Option<String>,
    }

    #[derive(Clone, PartialEq, prost::Message)]
    pub struct Maps {
        #[prost(btree_map = "string, int32", tag = "1")]
        pub by_name: BTreeMap<String, i32>,
        #[prost(btree_map = "sint32, message", tag = "2")]
        pub points: BTreeMap<i32, Point>,
        #[prost(btree_map = "fixed64, double", tag = "3")]
        pub weights: BTreeMap<u64, f64>,
    }

    #[derive(Clone, PartialEq, prost::Message)]
    pub struct Tree {
        #[prost(bytes = "vec", tag = "1")]
        pub before: Vec<u8>,
        #[prost(message, optional, boxed, tag = "2")]
        pub child: Option<Box<Tree>>,
        #[prost(message, repeated, tag = "3")]
        pub children: Vec<Tree>,
        #[prost(message, optional, tag = "4")]
        pub lists: Option<Lists>,
        #[prost(string, tag = "16")]
        pub after: String,
    }
}

/// Converts between a type of ours and prost's `P`, field by field and with no codec in between.
pub trait Mirror<'a, P>: Sized {
    /// Visits everything that is borrowed, and so fails on what a view had left unread.
    fn to_prost(&self) -> Result<P>;

    /// `None` if a `heapless` container is too small. `arena` holds the slices that a view borrows.
    fn from_prost(value: &'a P, arena: &'a Bump) -> Option<Self>;
}

macro_rules! mirrors {
    ($([$($generics:tt)*] $ours:ty, $theirs:ty: |$this:ident| $to:expr, |$value:ident, $arena:pat_param| $from:expr;)*) => {$(
        impl<'a, $($generics)*> Mirror<'a, $theirs> for $ours {
            fn to_prost(&self) -> Result<$theirs> {
                let $this = self;
                $to
            }

            fn from_prost($value: &'a $theirs, $arena: &'a Bump) -> Option<Self> {
                $from
            }
        }
    )*};
}

macro_rules! same {
    ($($ty:ty),*) => { mirrors! { $([] $ty, $ty: |this| Ok(this.to_owned()), |value, _| Some(value.to_owned());)* } };
}

same!(bool, u8, i32, i64, u32, u64, f32, f64, String);

#[derive(Debug, Clone, Copy, Default, PartialEq, Wire)]
#[wire(open_enum)]
pub struct Color(pub i32);

fn items<'a, T: Mirror<'a, P>, P>(list: &'a [P], arena: &'a Bump) -> Option<Vec<T>> {
    list.iter().map(|item| T::from_prost(item, arena)).collect()
}

fn entries<'a, A: Mirror<'a, K>, B: Mirror<'a, V>, K, V>(
    map: &'a BTreeMap<K, V>,
    arena: &'a Bump,
) -> Option<Vec<(A, B)>> {
    map.iter().map(|(key, value)| A::from_prost(key, arena).zip(B::from_prost(value, arena))).collect()
}

fn entry<'a, K, V>((key, value): (&impl Mirror<'a, K>, &impl Mirror<'a, V>)) -> Result<(K, V)> {
    Ok((key.to_prost()?, value.to_prost()?))
}

mirrors! {
    [] Color, i32: |this| Ok(this.0), |value, _| Some(Self(*value));
    [] &'a str, String: |this| Ok((*this).into()), |value, _| Some(value);
    [] &'a [u8], Vec<u8>: |this| Ok(this.to_vec()), |value, _| Some(value);
    [const N: usize] heapless::String<N>, String: |this| Ok(this.as_str().into()), |value, _| value.parse().ok();
    [T: Mirror<'a, P>, P] Option<T>, Option<P>:
        |this| this.as_ref().map(T::to_prost).transpose(),
        |value, arena| value.as_ref().map_or(Some(None), |value| T::from_prost(value, arena).map(Some));
    [T: Mirror<'a, P>, P] Box<T>, Box<P>:
        |this| T::to_prost(this).map(Box::new),
        |value, arena| T::from_prost(value, arena).map(Box::new);
    [T: Mirror<'a, P> + Body<'a> + Copy, P] Lazy<'a, T>, Box<P>:
        |this| this.get()?.to_prost().map(Box::new),
        |value, arena| Some(Self::from(&*arena.alloc(T::from_prost(value, arena)?)));
    [T: Mirror<'a, P>, P] Vec<T>, Vec<P>:
        |this| this.iter().map(T::to_prost).collect(),
        |value, arena| items(value, arena);
    [T: Mirror<'a, P> + Clone, P, const N: usize] heapless::Vec<T, N>, Vec<P>:
        |this| this.iter().map(T::to_prost).collect(),
        |value, arena| Self::from_slice(&items(value, arena)?).ok();
    [T: Mirror<'a, P> + framewire::derived::Value<'a, K> + Copy, P, K] Repeated<'a, T, K>, Vec<P>:
        |this| {
            let (mut visited, iterated) = (Vec::new(), this.iter().collect::<Result<Vec<_>>>());
            let visited = this.each(|item| visited.push(item)).map(|()| visited);
            assert_eq!(visited.as_ref().ok().map(Vec::len), iterated.as_ref().ok().map(Vec::len), "`each` and `iter`");
            // The two ways take turns, so that the values of both are compared with prost's.
            if visited.as_ref().is_ok_and(|items| items.len() % 2 == 0) { visited } else { iterated }?.to_prost()
        },
        |value, arena| Some(Self::from(&*arena.alloc_slice_copy(&items(value, arena)?)));
    [A: Mirror<'a, K> + Ord, B: Mirror<'a, V>, K: Ord, V] BTreeMap<A, B>, BTreeMap<K, V>:
        |this| this.iter().map(entry).collect(),
        |value, arena| Some(entries(value, arena)?.into_iter().collect());
    [A: Mirror<'a, K> + Eq, B: Mirror<'a, V>, K: Ord, V, const N: usize] heapless::LinearMap<A, B, N>, BTreeMap<K, V>:
        |this| this.iter().map(entry).collect(),
        |value, arena| Some(entries(value, arena).filter(|all| all.len() <= N)?.into_iter().collect());
    [
        A: Mirror<'a, K> + framewire::derived::Value<'a, X> + Copy,
        B: Mirror<'a, V> + framewire::derived::Value<'a, Y> + Copy,
        K: Ord, V, X, Y
    ] Repeated<'a, (A, B), Entry<X, Y>>, BTreeMap<K, V>:
        |this| this.iter().map(|pair| pair.and_then(|(key, value)| entry((&key, &value)))).collect(),
        |value, arena| Some(Self::from(&*arena.alloc_slice_copy(&entries(value, arena)?)));
}

/// A message of ours and its [`Mirror`].
macro_rules! message {
    ([$($derives:tt)*] $name:ident [$($lifetime:tt)*] { $(#$attribute:tt $field:ident: $ty:ty,)* }) => {
        #[derive(Debug, Clone, Default, PartialEq, Wire, $($derives)*)]
        #[wire(proto)]
        pub struct $name $($lifetime)* { $(#$attribute pub $field: $ty,)* }

        mirrors! {
            [] $name $($lifetime)*, oracle::$name:
                |this| Ok(oracle::$name { $($field: this.$field.to_prost()?,)* }),
                |value, arena| Some(Self { $($field: Mirror::from_prost(&value.$field, arena)?,)* });
        }
    };
}

/// The messages that every storage can hold. `list!` and `map!` name that storage's containers.
macro_rules! messages {
    ([$($derives:tt)*] [$($a:tt)*] $string:ty, $bytes:ty) => {
        message!([$($derives)*] Point [$($a)*] {
            #[wire(1)] x: i32,
            #[wire(2)] label: $string,
        });

        message!([$($derives)*] Lists [$($a)*] {
            #[wire(1)] int32: list!(i32, Natural),
            #[wire(2)] uint64: list!(u64, Natural),
            #[wire(3, sint, unpacked)] sint64: list!(i64, Sint),
            #[wire(4)] bool: list!(bool, Natural),
            #[wire(5)] colors: list!(Color, Natural),
            #[wire(6)] float: list!(f32, Natural),
            #[wire(7, fixed, unpacked)] sfixed64: list!(i64, Fixed),
            #[wire(8)] string: list!($string, Natural),
            #[wire(9)] points: list!(Point $($a)*, Natural),
        });

        message!([$($derives)*] Flat [$($a)*] {
            #[wire(1)] int32: i32,
            #[wire(2)] int64: i64,
            #[wire(3)] uint32: u32,
            #[wire(4)] uint64: u64,
            #[wire(5, sint)] sint32: i32,
            #[wire(6, sint)] sint64: i64,
            #[wire(7)] bool: bool,
            #[wire(8)] color: Color,
            #[wire(9, fixed)] fixed32: u32,
            #[wire(10, fixed)] sfixed32: i32,
            #[wire(11)] float: f32,
            #[wire(12, fixed)] fixed64: u64,
            #[wire(13)] double: f64,
            #[wire(14)] string: $string,
            #[wire(15)] bytes: $bytes,
            #[wire(16)] lists: Option<Lists $($a)*>,
            #[wire(oneof(17, 19, 20))] choice: Option<Choice $($a)*>,
            #[wire(18)] optional: Option<u32>,
            #[wire(2048, required)] required: i64,
            #[wire(536870911)] last: Option<$string>,
        });

        message!([$($derives)*] Maps [$($a)*] {
            #[wire(1, map)] by_name: map!($string, i32, Entry),
            #[wire(2, map(sint, natural))] points: map!(i32, Point $($a)*, Entry<Sint>),
            #[wire(3, map(fixed, natural))] weights: map!(u64, f64, Entry<Fixed>),
        });

        #[derive(Debug, Clone, PartialEq, Wire, $($derives)*)]
        #[wire(oneof)]
        pub enum Choice $($a)* {
            #[wire(17, sint)]
            Number(i32),
            #[wire(19)]
            Text($string),
            #[wire(20)]
            Point(Point $($a)*),
        }

        mirrors! {
            [] Choice $($a)*, oracle::Choice:
                |this| match this {
                    Self::Number(number) => Ok(oracle::Choice::Number(*number)),
                    Self::Text(text) => text.to_prost().map(oracle::Choice::Text),
                    Self::Point(point) => point.to_prost().map(oracle::Choice::Point),
                },
                |value, arena| match value {
                    oracle::Choice::Number(number) => Some(Self::Number(*number)),
                    oracle::Choice::Text(text) => Mirror::from_prost(text, arena).map(Self::Text),
                    oracle::Choice::Point(point) => Mirror::from_prost(point, arena).map(Self::Point),
                };
        }
    };
}

/// The schema, borrowing from the frame.
pub mod borrowed {
    use super::*;

    macro_rules! list { ($item:ty, $encoding:ty) => { Repeated<'a, $item, $encoding> }; }
    macro_rules! map { ($key:ty, $value:ty, $encoding:ty) => { Repeated<'a, ($key, $value), $encoding> }; }

    messages!([Copy] [<'a>] &'a str, &'a [u8]);

    message!([Copy] Tree [<'a>] {
        #[wire(1)] before: &'a [u8],
        #[wire(2)] child: Option<Lazy<'a, Tree<'a>>>,
        #[wire(3)] children: Repeated<'a, Tree<'a>>,
        #[wire(4)] lists: Option<Lists<'a>>,
        #[wire(16)] after: &'a str,
    });
}

/// The schema in `heapless` containers, which cannot hold a tree.
pub mod bounded {
    use super::*;

    macro_rules! list { ($item:ty, $encoding:ty) => { heapless::Vec<$item, 24> }; }
    macro_rules! map { ($key:ty, $value:ty, $encoding:ty) => { heapless::LinearMap<$key, $value, 8> }; }

    messages!([] [] heapless::String<140>, heapless::Vec<u8, 140>);
}

/// The schema on the heap.
pub mod owned {
    use super::*;

    macro_rules! list { ($item:ty, $encoding:ty) => { Vec<$item> }; }
    macro_rules! map { ($key:ty, $value:ty, $encoding:ty) => { BTreeMap<$key, $value> }; }

    messages!([] [] String, Vec<u8>);

    message!([] Tree [] {
        #[wire(1)] before: Vec<u8>,
        #[wire(2)] child: Option<Box<Tree>>,
        #[wire(3)] children: Vec<Tree>,
        #[wire(4)] lists: Option<Lists>,
        #[wire(16)] after: String,
    });
}
