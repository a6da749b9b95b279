//! Rust names for protobuf names. The case rules are prost's, so that both give a type the same name.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

/// The strict and reserved keywords of every edition, but for those that cannot be raw identifiers.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";

/// The private module around all generated items.
pub const WRAPPER: &str = "generated";

pub fn type_name(name: &str) -> String {
    escape(name.to_upper_camel_case())
}

pub fn field_name(name: &str) -> String {
    escape(name.to_snake_case())
}

pub fn const_name(name: &str) -> String {
    escape(name.to_shouty_snake_case())
}

/// The modules around a type: one for each part of its package, and one for each message that it is nested in.
pub fn modules(full_name: &str) -> Vec<String> {
    let scope = full_name.rsplit_once('.').map_or("", |(scope, _)| scope);
    scope.split_terminator('.').map(module_name).collect()
}

fn module_name(name: &str) -> String {
    let name = field_name(name);
    // Generated code has its own use for these.
    if [WRAPPER, "alloc", "heapless"].contains(&name.as_str()) { name + "_" } else { name }
}

/// The path, from the module `from`, of `name` in the module `to`.
pub fn relative(from: &[String], to: &[String], name: &str) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from[shared..].iter().map(|_| "super");
    up.chain(to[shared..].iter().map(String::as_str)).chain([name]).collect::<Vec<_>>().join("::")
}

fn escape(name: String) -> String {
    match name.as_str() {
        "" => "__".into(),
        "self" | "Self" | "super" | "crate" => name + "_",
        _ if name.starts_with(|c: char| c.is_ascii_digit()) => format!("_{name}"),
        _ if name.len() <= 8 && KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("r#{name}"),
        _ => name,
    }
}
