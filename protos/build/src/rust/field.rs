//! A field's Rust type, its `#[wire(..)]` attribute and its default.

use prost_reflect::{Cardinality, FieldDescriptor, Kind as Type, MessageDescriptor, Value};

use super::{
    module::Module,
    names,
    plan::{Plan, value_type},
};
use crate::Storage;

/// Writes types as they are spelled in one module.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub plan: &'a Plan,
    pub module: &'a Module,
    /// The package modules that all input files share, which are left out.
    pub root: &'a [String],
}

/// The modules around a type in the generated file.
pub fn modules(root: &[String], full_name: &str) -> Vec<String> {
    let path = names::modules(full_name);
    path.strip_prefix(root).unwrap_or(&path).to_vec()
}

impl Scope<'_> {
    pub fn path(&self, full_name: &str) -> String {
        let name = names::type_name(full_name.rsplit('.').next().unwrap_or(full_name));
        names::relative(&self.module.path, &modules(self.root, full_name), &name)
    }

    pub fn message(&self, message: &MessageDescriptor, lifetime: &str) -> String {
        let path = self.path(message.full_name());
        if self.plan.has_lifetime(message) { format!("{path}<{lifetime}>") } else { path }
    }

    pub fn option(&self, inner: &str) -> String {
        format!("{}<{inner}>", self.module.import("::core::option::Option"))
    }

    /// Whether the field is a bare value that is always written.
    pub fn is_required(&self, field: &FieldDescriptor) -> bool {
        field.cardinality() == Cardinality::Required && !self.plan.is_indirect(field)
    }

    /// The type of a struct's field.
    pub fn field(&self, field: &FieldDescriptor) -> String {
        let (value, storage) = (self.single(field), self.plan.storage(field));
        let import = |path| self.module.import(path);
        if let Some(key) = map_key(field) {
            let (key_type, encodings) = (self.value(&key, storage), [&key, &value_type(field)].map(encoding));
            match storage {
                Storage::Borrowed => {
                    let mut entry = import("::framewire::proto::Entry").to_owned();
                    if encodings != [NATURAL; 2] {
                        entry += &format!("<{}, {}>", import(encodings[0].1), import(encodings[1].1));
                    }
                    format!("{}<'a, ({key_type}, {value}), {entry}>", import("::framewire::proto::Repeated"))
                }
                Storage::Owned => format!("{}<{key_type}, {value}>", import("alloc::collections::BTreeMap")),
                Storage::Heapless { items, .. } => {
                    format!("{}::LinearMap<{key_type}, {value}, {items}>", import(HEAPLESS))
                }
            }
        } else if field.is_list() {
            match (storage, encoding(&field.kind())) {
                (Storage::Borrowed, NATURAL) => format!("{}<'a, {value}>", import("::framewire::proto::Repeated")),
                (Storage::Borrowed, (_, marker)) => {
                    format!("{}<'a, {value}, {}>", import("::framewire::proto::Repeated"), import(marker))
                }
                (Storage::Owned, _) => format!("{}<{value}>", import("alloc::vec::Vec")),
                (Storage::Heapless { items, .. }, _) => format!("{}::Vec<{value}, {items}>", import(HEAPLESS)),
            }
        } else if field.supports_presence() && !self.is_required(field) {
            self.option(&value)
        } else {
            value
        }
    }

    /// The type of one of a field's values.
    pub fn single(&self, field: &FieldDescriptor) -> String {
        let storage = self.plan.storage(field);
        let value = self.value(&value_type(field), storage);
        match storage {
            _ if !self.plan.is_indirect(field) => value,
            Storage::Borrowed => format!("{}<'a, {value}>", self.module.import("::framewire::proto::Lazy")),
            _ => format!("{}<{value}>", self.module.import("alloc::boxed::Box")),
        }
    }

    pub fn value(&self, kind: &Type, storage: Storage) -> String {
        let import = |path| self.module.import(path);
        match (kind, storage) {
            (Type::Double, _) => "f64".into(),
            (Type::Float, _) => "f32".into(),
            (Type::Int32 | Type::Sint32 | Type::Sfixed32, _) => "i32".into(),
            (Type::Int64 | Type::Sint64 | Type::Sfixed64, _) => "i64".into(),
            (Type::Uint32 | Type::Fixed32, _) => "u32".into(),
            (Type::Uint64 | Type::Fixed64, _) => "u64".into(),
            (Type::Bool, _) => "bool".into(),
            (Type::String, Storage::Borrowed) => "&'a str".into(),
            (Type::String, Storage::Owned) => import("alloc::string::String").into(),
            (Type::String, Storage::Heapless { bytes, .. }) => format!("{}::String<{bytes}>", import(HEAPLESS)),
            (Type::Bytes, Storage::Borrowed) => "&'a [u8]".into(),
            (Type::Bytes, Storage::Owned) => format!("{}<u8>", import("alloc::vec::Vec")),
            (Type::Bytes, Storage::Heapless { bytes, .. }) => format!("{}::Vec<u8, {bytes}>", import(HEAPLESS)),
            (Type::Enum(it), _) => self.path(it.full_name()),
            (Type::Message(it), _) => self.message(it, "'a"),
        }
    }

    pub fn attribute(&self, field: &FieldDescriptor) -> String {
        let (mut words, kind) = (vec![field.number().to_string()], value_type(field));
        match map_key(field).map(|key| [&key, &kind].map(encoding)) {
            Some([NATURAL, NATURAL]) => words.push("map".into()),
            Some([(key, _), (value, _)]) => words.push(format!("map({key}, {value})")),
            None if encoding(&kind) != NATURAL => words.push(encoding(&kind).0.into()),
            None => {}
        }
        if field.is_list() && !field.is_packed() && !matches!(kind, Type::String | Type::Bytes | Type::Message(_)) {
            words.push("unpacked".into());
        }
        if self.is_required(field) {
            words.push("required".into());
        }
        format!("#[wire({})]", words.join(", "))
    }

    /// The field's `[default = ..]` as a Rust literal: for strings and bytes, a borrowed one.
    pub fn default(&self, field: &FieldDescriptor) -> Option<String> {
        let written = field.field_descriptor_proto().default_value.as_ref()?;
        let float = |kind: &str, debug: String| match debug.as_str() {
            "inf" => format!("{kind}::INFINITY"),
            "-inf" => format!("{kind}::NEG_INFINITY"),
            "NaN" => format!("{kind}::NAN"),
            _ => debug,
        };
        Some(match field.default_value() {
            Value::Bool(value) => value.to_string(),
            Value::I32(value) => value.to_string(),
            Value::I64(value) => value.to_string(),
            Value::U32(value) => value.to_string(),
            Value::U64(value) => value.to_string(),
            Value::F32(value) => float("f32", format!("{value:?}")),
            Value::F64(value) => float("f64", format!("{value:?}")),
            Value::String(value) => format!("{value:?}"),
            Value::Bytes(value) => format!("b\"{}\"", value.escape_ascii()),
            Value::EnumNumber(_) => format!("{}::{}", self.single(field), names::const_name(written)),
            Value::Message(_) | Value::List(_) | Value::Map(_) => return None,
        })
    }
}

const HEAPLESS: &str = "::framewire::heapless";

/// The attribute's word for a way to write integers, and its marker type.
type Encoding = (&'static str, &'static str);

const NATURAL: Encoding = ("natural", "::framewire::proto::Natural");

fn encoding(kind: &Type) -> Encoding {
    match kind {
        Type::Sint32 | Type::Sint64 => ("sint", "::framewire::proto::Sint"),
        Type::Fixed32 | Type::Fixed64 | Type::Sfixed32 | Type::Sfixed64 => ("fixed", "::framewire::proto::Fixed"),
        _ => NATURAL,
    }
}

fn map_key(field: &FieldDescriptor) -> Option<Type> {
    Some(field.kind().as_message().filter(|_| field.is_map())?.map_entry_key_field().kind())
}
