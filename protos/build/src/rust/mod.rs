//! From a schema to Rust: `plan` decides how each type is held, `names` what it is called, and `emit` writes it.

mod docs;
mod emit;
mod field;
mod module;
mod names;
mod plan;

use prost_reflect::{FieldDescriptor, OneofDescriptor};

use crate::{
    Builder, Kind, Message, Schema,
    error::{Result, bail},
};

pub(crate) fn generate(schema: &mut Schema, settings: &Builder) -> Result<String> {
    let plan = plan::Plan::new(schema, settings)?;
    if plan.messages.is_empty() && plan.enums.is_empty() {
        bail!("the input files declare no message or enum");
    }
    emit::file(schema, &plan, settings.enum_name.as_deref().unwrap_or("AnyMessage"))
}

/// The oneof that a field was declared in. Descriptors also put each proto3 `optional` field in one.
pub(crate) fn oneof_of(field: &FieldDescriptor) -> Option<OneofDescriptor> {
    field.containing_oneof().filter(|_| !field.field_descriptor_proto().proto3_optional())
}

/// A path for prost-build, and the attributes for the type there.
pub(crate) fn prost_attribute(schema: &Schema, message: &Message) -> (String, String) {
    let descriptor = &message.descriptor;
    let here = names::modules(descriptor.full_name());
    let arguments = id_arguments(schema, message, |reply| {
        let reply = &reply.descriptor;
        names::relative(&here, &names::modules(reply.full_name()), &names::type_name(reply.name()))
    });
    // With a leading dot, prost-build applies a path to the types nested in it as well.
    let dot = if descriptor.child_messages().all(|child| child.is_map_entry()) { "." } else { "" };
    (format!("{dot}{}", descriptor.full_name()), format!("#[derive(::framewire::Wire)]\n#[wire(prost{arguments})]"))
}

/// What follows the format in a message's `#[wire(..)]`.
fn id_arguments(schema: &Schema, message: &Message, reply_type: impl FnOnce(&Message) -> String) -> String {
    let Some(id) = message.id else { return String::new() };
    let mut arguments = format!(", id = {id}");
    let call_id = message.call_id.filter(|_| message.kind != Kind::OneWay);
    for (name, number) in
        [("call_id", call_id), ("error", message.error), ("error_text", message.error.and(message.error_text))]
    {
        arguments.extend(number.map(|number| format!(", {name} = {number}")));
    }
    let reply = message.reply.as_ref().and_then(|reply| schema.get(reply)).filter(|reply| reply.id.is_some());
    arguments.extend(reply.map(|reply| format!(", reply = {}", reply_type(reply))));
    arguments
}
