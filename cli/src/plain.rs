//! The codec's plain format with its byte order, prefix and field types chosen at run time.

use anyhow::{Context, Result, ensure};
use framewire::{
    BigEndian, LittleEndian, Plain, Reader, Writer,
    layout::Order,
    plain::Varint,
    tagged::{Char, Value as V},
};

use crate::{
    text,
    value::{Type, Value},
};

/// One `--fields` option.
#[derive(Clone)]
pub struct Fields {
    /// The frames that it is for, or else all.
    pub id: Option<i128>,
    pub list: Vec<(Option<String>, Type)>,
}

impl std::str::FromStr for Fields {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (id, list) = text.split_once('=').map_or((None, text), |(id, list)| (Some(id.trim()), list));
        let id = id.map(|id| text::number(id).with_context(|| format!("the id `{id}` is not a number"))).transpose()?;
        let list = list.split(',').map(str::trim).filter(|field| !field.is_empty()).map(|field| {
            let (name, kind) = field.split_once(':').map_or((None, field), |(name, kind)| (Some(name.trim()), kind));
            ensure!(!name.is_some_and(|name| name.contains(text::steers)), "a name holds a control character");
            Ok((name.map(String::from), kind.trim().parse()?))
        });
        Ok(Self { id, list: list.collect::<Result<_>>()? })
    }
}

/// The count before a string or bytes.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Prefix {
    U8,
    U16,
    I32,
    Varint,
}

pub struct Format {
    pub read: for<'a> fn(&mut Reader<'a>, Type) -> framewire::Result<Value<'a>>,
    pub write: fn(&mut Writer<'_>, Value<'_>) -> framewire::Result<()>,
}

macro_rules! format_of {
    ($order:ty, $prefix:ty) => {
        format_of!(Plain<$order, $prefix>: Bool I8 U8 I16 U16 I32 U32 I64 U64 F32 F64 String Message)
    };
    ($plain:ty: $($variant:ident)*) => {
        Format {
            read: |r, kind| Ok(match kind {
                $(Type::$variant => Value::Arg(V::$variant(<$plain>::read(r)?)),)*
                Type::Char => Value::Arg(V::Char(Char(<$plain>::read(r)?))),
                Type::Bytes => Value::Bytes(<$plain>::read(r)?),
            }),
            write: |w, value| match value {
                $(Value::Arg(V::$variant(value)) => <$plain>::write(w, &value),)*
                Value::Arg(V::Char(Char(unit))) => <$plain>::write(w, &unit),
                Value::Bytes(bytes) => <$plain>::write(w, &bytes),
            },
        }
    };
}

impl Format {
    pub fn new(order: Order, prefix: Prefix) -> Self {
        match (order, prefix) {
            (Order::Big, Prefix::U8) => format_of!(BigEndian, u8),
            (Order::Big, Prefix::U16) => format_of!(BigEndian, u16),
            (Order::Big, Prefix::I32) => format_of!(BigEndian, i32),
            (Order::Big, Prefix::Varint) => format_of!(BigEndian, Varint),
            (Order::Little, Prefix::U8) => format_of!(LittleEndian, u8),
            (Order::Little, Prefix::U16) => format_of!(LittleEndian, u16),
            (Order::Little, Prefix::I32) => format_of!(LittleEndian, i32),
            (Order::Little, Prefix::Varint) => format_of!(LittleEndian, Varint),
        }
    }
}
