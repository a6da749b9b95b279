//! A value of a tagged or plain body, and its type.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use framewire::tagged::{self, Char};

use crate::text;

macro_rules! types {
    ($($variant:ident $name:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
        pub enum Type { $(#[value(name = $name)] $variant,)* Bytes }

        impl Type {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* Self::Bytes => "bytes" }
            }
        }

        impl FromStr for Type {
            type Err = anyhow::Error;

            fn from_str(name: &str) -> Result<Self> {
                let types = concat!($($name, ", ",)* "bytes");
                let unknown = |_| anyhow::anyhow!("`{}` is not one of the types {types}", text::start(name, 40));
                clap::ValueEnum::from_str(name, true).map_err(unknown)
            }
        }

        impl Value<'_> {
            pub fn kind(&self) -> Type {
                match self { $(Self::Arg(tagged::Value::$variant(_)) => Type::$variant,)* Self::Bytes(_) => Type::Bytes }
            }
        }
    };
}

types! {
    Bool "bool" Char "char" I8 "i8" U8 "u8" I16 "i16" U16 "u16" I32 "i32" U32 "u32" I64 "i64" U64 "u64"
    F32 "f32" F64 "f64" String "string" Message "message"
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// A value that SimpleRPC has a tag for.
    Arg(tagged::Value<'a>),
    Bytes(&'a [u8]),
}

impl Value<'static> {
    /// Reads a bool or a number.
    pub fn parse(kind: Type, word: &str) -> Result<Self> {
        use tagged::Value as V;
        // A float is read in its own width: going through `f64` would round twice.
        let value = match kind {
            Type::Bool => word.parse().ok().map(V::Bool),
            Type::Char => int(word).map(Char).map(V::Char),
            Type::I8 => int(word).map(V::I8),
            Type::U8 => int(word).map(V::U8),
            Type::I16 => int(word).map(V::I16),
            Type::U16 => int(word).map(V::U16),
            Type::I32 => int(word).map(V::I32),
            Type::U32 => int(word).map(V::U32),
            Type::I64 => int(word).map(V::I64),
            Type::U64 => int(word).map(V::U64),
            Type::F32 => word.parse().ok().filter(|it: &f32| it.is_finite()).map(V::F32),
            Type::F64 => word.parse().ok().filter(|it: &f64| it.is_finite()).map(V::F64),
            Type::String | Type::Message | Type::Bytes => None,
        };
        value
            .map(Self::Arg)
            .with_context(|| format!("the type {} cannot hold `{}`", kind.name(), text::start(word, 40)))
    }

    /// Reads a float from the hex digits of its IEEE pattern.
    pub fn from_bits(kind: Type, hex: &str) -> Result<Self> {
        let value = match kind {
            Type::F32 => const_hex::decode_to_array(hex).map(f32::from_be_bytes).map(tagged::Value::F32),
            Type::F64 => const_hex::decode_to_array(hex).map(f64::from_be_bytes).map(tagged::Value::F64),
            _ => bail!("only f32 and f64 have `bits`"),
        };
        value.map(Self::Arg).ok().context("`bits` has 8 hex digits for an f32, and 16 for an f64")
    }
}

pub fn int<T: TryFrom<i128>>(word: &str) -> Option<T> {
    text::number(word)?.try_into().ok()
}
