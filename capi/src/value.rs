//! One value of any type, as C holds it and as the codec does.

use crate::pointer::{fw_bytes, utf8};
use crate::status::{Failed, Result, fail, fw_status::FW_ERROR_ARGUMENT};
use framewire::tagged::{Char, Value};

/// The type of an `fw_value`. Where SimpleRPC has a tag for it, the number is that tag.
pub type fw_type = u32;

/// For `fw_read_tagged`: whichever type comes next.
pub const FW_ANY: fw_type = 0;
/// In `as.boolean`.
pub const FW_BOOL: fw_type = 3;
/// A C# `char`, which is one UTF-16 unit, in `as.u16`.
pub const FW_CHAR: fw_type = 4;
/// In `as.i8`.
pub const FW_I8: fw_type = 5;
/// In `as.u8`.
pub const FW_U8: fw_type = 6;
/// In `as.i16`.
pub const FW_I16: fw_type = 7;
/// In `as.u16`.
pub const FW_U16: fw_type = 8;
/// In `as.i32`.
pub const FW_I32: fw_type = 9;
/// In `as.u32`.
pub const FW_U32: fw_type = 10;
/// In `as.i64`.
pub const FW_I64: fw_type = 11;
/// In `as.u64`.
pub const FW_U64: fw_type = 12;
/// In `as.f32`.
pub const FW_F32: fw_type = 13;
/// In `as.f64`.
pub const FW_F64: fw_type = 14;
/// UTF-8, in `as.bytes`. It is checked both ways.
pub const FW_STRING: fw_type = 18;
/// Any bytes, in `as.bytes`. In a tagged body they are a protobuf message.
pub const FW_BYTES: fw_type = 19;
/// A base-128 varint, in `as.u64`. Tagged bodies have none.
pub const FW_VARINT: fw_type = 32;

/// The contents of an `fw_value`.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each `fw_type` names its member")]
pub union fw_contents {
    pub boolean: bool,
    pub i8: i8,
    pub u8: u8,
    pub i16: i16,
    pub u16: u16,
    pub i32: i32,
    pub u32: u32,
    pub i64: i64,
    pub u64: u64,
    pub f32: f32,
    pub f64: f64,
    pub bytes: fw_bytes,
}

/// One value in a body. `fw_i32`, `fw_string` and their kin make one. Strings and bytes are borrowed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct fw_value {
    /// Which member of `as` is set.
    pub r#type: fw_type,
    /// The value itself.
    pub r#as: fw_contents,
}

macro_rules! conversions {
    ($($ty:ident: $variant:ident in $member:ident,)*) => {
        impl From<Value<'_>> for fw_value {
            fn from(value: Value<'_>) -> Self {
                let (r#type, r#as) = match value {
                    $(Value::$variant($member) => ($ty, fw_contents { $member }),)*
                    Value::Char(Char(u16)) => (FW_CHAR, fw_contents { u16 }),
                    Value::String(text) => (FW_STRING, fw_contents { bytes: text.as_bytes().into() }),
                    Value::Message(bytes) => (FW_BYTES, fw_contents { bytes: bytes.into() }),
                };
                Self { r#type, r#as }
            }
        }

        impl fw_value {
            /// The codec's form of it. A varint becomes a `U64`.
            ///
            /// # Safety
            /// The member that `type` names is set, and is as [`fw_bytes::get`] needs it.
            pub(crate) unsafe fn get(&self) -> Result<Value<'_>> {
                // SAFETY: each arm reads the member that its type names.
                Ok(unsafe {
                    match self.r#type {
                        $($ty => Value::$variant(self.r#as.$member),)*
                        FW_CHAR => Value::Char(Char(self.r#as.u16)),
                        FW_VARINT => Value::U64(self.r#as.u64),
                        FW_STRING => Value::String(utf8(self.r#as.bytes.get("as.bytes.data")?)?),
                        FW_BYTES => Value::Message(self.r#as.bytes.get("as.bytes.data")?),
                        other => return Err(no_such_type(other)),
                    }
                })
            }
        }
    };
}

conversions! {
    FW_BOOL: Bool in boolean,
    FW_I8: I8 in i8,
    FW_U8: U8 in u8,
    FW_I16: I16 in i16,
    FW_U16: U16 in u16,
    FW_I32: I32 in i32,
    FW_U32: U32 in u32,
    FW_I64: I64 in i64,
    FW_U64: U64 in u64,
    FW_F32: F32 in f32,
    FW_F64: F64 in f64,
}

impl fw_value {
    pub(crate) fn varint(u64: u64) -> Self {
        Self { r#type: FW_VARINT, r#as: fw_contents { u64 } }
    }
}

pub(crate) fn no_such_type(number: fw_type) -> Failed {
    fail(FW_ERROR_ARGUMENT, format_args!("this format has no values of type {number}"))
}
