//! The values of a vector's line. Lines are leaked, so that borrowed types can be made from them.

use framewire::proto::Repeated;
use framewire::tagged::Char;
pub use serde_json::Value as Json;
use std::fmt::Debug;
use std::str::FromStr;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Outcome {
    if found == expected { Ok(()) } else { Err(differ(what, &format!("{found:?}"), &format!("{expected:?}")).into()) }
}

/// As [`same`], by how they print: a NaN is like a NaN, and -0 is unlike 0. Encoding checks a NaN's bits.
pub fn alike(what: &str, found: &impl Debug, expected: &impl Debug) -> Outcome {
    let (found, expected) = (format!("{found:?}"), format!("{expected:?}"));
    if found == expected { Ok(()) } else { Err(differ(what, &found, &expected).into()) }
}

/// Shows both around their first difference.
fn differ(what: &str, found: &str, expected: &str) -> String {
    let skip = found.chars().zip(expected.chars()).take_while(|(a, b)| a == b).count().saturating_sub(80);
    let [found, expected] = [found, expected].map(|text| text.chars().skip(skip).take(200).collect::<String>());
    let cut = if skip > 0 { "..." } else { "" };
    format!("{what}: found {cut}{found}, expected {cut}{expected}")
}

pub fn key(object: &'static Json, name: &str) -> Outcome<&'static Json> {
    Ok(object.get(name).ok_or(format!("`{name}` is missing"))?)
}

pub fn text(object: &'static Json, name: &str) -> Outcome<&'static str> {
    Ok(key(object, name)?.as_str().ok_or(format!("`{name}` must be a string"))?)
}

pub fn list(object: &'static Json, name: &str) -> Outcome<&'static [Json]> {
    Ok(key(object, name)?.as_array().ok_or(format!("`{name}` must be an array"))?)
}

pub fn bytes(object: &'static Json, name: &str) -> Outcome<&'static [u8]> {
    Ok(hex::decode(text(object, name)?).map_err(|error| format!("`{name}`: {error}"))?.leak())
}

/// A number, or a string that holds one.
pub fn integer<T: FromStr>(object: &'static Json, name: &str) -> Outcome<T> {
    let value = key(object, name)?;
    let parsed = value.to_string().trim_matches('"').parse();
    Ok(parsed.map_err(|_| format!("`{name}` is {value}, which is no {}", std::any::type_name::<T>()))?)
}

pub fn id(line: &'static Json) -> Outcome<u32> {
    integer(line, "id").or_else(|_| integer(line, "id").map(i32::cast_unsigned))
}

/// A type that a vector's `{"type": .., "value": ..}`, or an array of them, can spell.
pub trait FromJson: Sized {
    fn from_json(value: &'static Json) -> Outcome<Self>;
}

macro_rules! values {
    ($($ty:ty, $name:literal: |$value:ident| $make:expr;)*) => {$(
        impl FromJson for $ty {
            fn from_json($value: &'static Json) -> Outcome<Self> {
                same("the type", text($value, "type")?, $name)?;
                $make
            }
        }
    )*};
}

values! {
    bool, "bool": |v| integer(v, "value");
    i8, "i8": |v| integer(v, "value");
    u8, "u8": |v| integer(v, "value");
    i16, "i16": |v| integer(v, "value");
    u16, "u16": |v| integer(v, "value");
    i32, "i32": |v| integer(v, "value");
    u32, "u32": |v| integer(v, "value");
    i64, "i64": |v| integer(v, "value");
    u64, "u64": |v| integer(v, "value");
    Char, "char": |v| integer(v, "value").map(Char);
    f32, "f32": |v| Ok(f32::from_be_bytes(bytes(v, "bits")?.try_into().map_err(|_| "`bits` must have 8 digits")?));
    f64, "f64": |v| Ok(f64::from_be_bytes(bytes(v, "bits")?.try_into().map_err(|_| "`bits` must have 16 digits")?));
    &'static str, "string": |v| text(v, "value");
    String, "string": |v| text(v, "value").map(String::from);
}

impl<T: FromJson> FromJson for Option<T> {
    fn from_json(value: &'static Json) -> Outcome<Self> {
        T::from_json(value).map(Some)
    }
}

impl<T: FromJson> FromJson for Vec<T> {
    fn from_json(value: &'static Json) -> Outcome<Self> {
        value.as_array().ok_or("a repeated field must be an array")?.iter().map(T::from_json).collect()
    }
}

impl<T: FromJson> FromJson for Repeated<'static, T> {
    fn from_json(value: &'static Json) -> Outcome<Self> {
        Ok(Self::from(&*Vec::from_json(value)?.leak()))
    }
}

/// The `fields` of a message, which are taken one by one.
pub struct Fields(Vec<(&'static String, &'static Json)>);

impl Fields {
    pub fn new(fields: &'static Json) -> Outcome<Self> {
        Ok(Self(fields.as_object().ok_or("`fields` must be an object")?.iter().collect()))
    }

    /// The field that Rust calls `name`, or its default.
    pub fn take<T: FromJson + Default>(&mut self, name: &str) -> Outcome<T> {
        let name = name.trim_start_matches("r#").replace('_', "");
        let Some(place) = self.0.iter().position(|field| field.0.eq_ignore_ascii_case(&name)) else {
            return Ok(T::default());
        };
        let (name, value) = self.0.swap_remove(place);
        Ok(T::from_json(value).map_err(|error| format!("field {name}: {error}"))?)
    }

    pub fn finish(&self) -> Outcome {
        self.0.first().map_or(Ok(()), |(name, _)| Err(format!("the message has no field {name:?}").into()))
    }
}
