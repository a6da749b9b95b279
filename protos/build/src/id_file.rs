//! Id files: lines of `Name = id -> Reply`, where either of the last two parts may be left out.

use std::{collections::HashMap, path::Path};

use prost_reflect::EnumDescriptor;

use crate::{
    Error, Schema,
    error::{Result, bail},
    ids::{Scheme, narrow, parse_number},
    source::read_text,
};

pub(crate) fn apply(path: &Path, schemes: &[Scheme], schema: &mut Schema) -> Result<()> {
    let enums: Vec<_> = schemes.iter().filter_map(|scheme| scheme.id_enum(schema)).collect();
    let mut seen = HashMap::new();
    for (line, number) in read_text(path)?.lines().zip(1..) {
        let line = line.split('#').next().and_then(|line| line.split("//").next()).unwrap_or_default();
        if words(line).is_empty() {
            continue;
        }
        let at = format!("{}:{number}", path.display());
        let index = apply_line(line, &enums, schema).map_err(|cause| Error::new(format!("{at}: {cause}")))?;
        if let Some(first) = seen.insert(index, number) {
            bail!("{at}: `{}` is already on line {first}", schema.messages[index].descriptor.full_name());
        }
    }
    if seen.is_empty() {
        bail!("{}: the id file names no message", path.display());
    }
    Ok(())
}

/// Splits at all that people put between a name and a number, so that a table or an enum's body can be pasted.
fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || "=:,;\"".contains(c)).filter(|word| !word.is_empty()).collect()
}

/// Returns the index of the message that the line is about.
fn apply_line(line: &str, enums: &[EnumDescriptor], schema: &mut Schema) -> std::result::Result<usize, String> {
    let (left, right) = line.split_once("->").map_or((line, None), |(left, right)| (left, Some(words(right))));
    let (name, id, reply) = match (&words(left)[..], right.as_deref()) {
        (&[name, id], None) => (name, Some(id), None),
        (&[name, id], Some(&[reply])) => (name, Some(id), Some(reply)),
        (&[name], Some(&[reply])) => (name, None, Some(reply)),
        _ => {
            let found: String = line.trim().chars().take(100).collect();
            return Err(format!("expected `Name = id` or `Name = id -> Reply`, found `{found}`"));
        }
    };
    let index = schema.find(name)?;
    if let Some(id) = id {
        schema.messages[index].id = parse_id(id, enums)?;
    }
    if let Some(reply) = reply {
        schema.messages[index].reply = Some(schema.messages[schema.find(reply)?].descriptor.clone());
    }
    Ok(index)
}

fn parse_id(text: &str, enums: &[EnumDescriptor]) -> std::result::Result<Option<u32>, String> {
    let value = || enums.iter().find_map(|ids| ids.get_value_by_name(text)).map(|value| value.number().into());
    match parse_number(text).or_else(value) {
        Some(number) => narrow(number).map(Some).ok_or_else(|| format!("the id {text} does not fit in 32 bits")),
        None if text == "none" => Ok(None),
        None => Err(format!("`{text}` is not a number, a value of the id enum or `none`")),
    }
}
