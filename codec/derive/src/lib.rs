//! The `Wire` derive of framewire. Use it through the `framewire` crate.

mod attrs;
mod item;
mod message;
mod positional;
mod proto;

use attrs::Format;
use item::{Item, Shape};
use proc_macro2::TokenStream;

/// Derives the wire form of a struct or an enum. A field's type picks its storage: `&str` borrows from the frame,
/// `heapless::String` and `String` own.
///
/// ```
/// use framewire::Wire;
///
/// #[derive(Wire)]
/// #[wire(little_endian, prefix = u16, id = 1)]
/// struct Hello<'a> { name: &'a str, scores: [u32; 3] }
///
/// #[derive(Default, Wire)]
/// #[wire(proto, id = 2)]
/// struct Move { #[wire(1, sint)] x: i32, #[wire(2)] speed: Option<f32> }
///
/// #[derive(Wire)]
/// enum Any<'a> { Hello(Hello<'a>), Move(Move) }
/// ```
///
/// # On the type
///
/// | Attribute | Meaning |
/// |---|---|
/// | none, `big_endian`, `little_endian` | A plain body. `prefix = u16` sets the type of its counts, by default `i32`. |
/// | `tagged`, with `to_server` or `to_client` | A SimpleRPC call. Its id is the hash of its name, or of `name = ".."`. |
/// | `proto` | A protobuf message, which must also be `Default`. |
/// | `prost` | A prost message, which keeps prost's encoding. |
/// | `oneof` | On an enum: a protobuf oneof, whose variants are numbered as fields are. |
/// | `open_enum` | On `struct Name(i32)`: a protobuf enum that keeps unknown values. |
/// | `id = 7` | Makes it a `Message`. Any constant expression will do. |
/// | `reply = Type` | Makes it a `Request`. |
/// | `call_id = 90`, `error = 91`, `error_text = 92` | The protobuf fields that hold the parts of a call. |
/// | `nonstandard` | Allows a tagged `i8`, or a `u8` that is not last, which stock SimpleRPC peers misread. |
///
/// # On an enum
///
/// With a plain or tagged format, each variant is a message, and takes `id`, `name`, a direction and `nonstandard`.
/// With no attribute, each variant wraps one message. Two equal ids fail to compile. An enum with `#[repr(u8)]` or
/// another integer type, and no fields, is a plain value of that type.
///
/// # On a field
///
/// | Attribute | Meaning |
/// |---|---|
/// | `prefix = u8` | Plain: the type of this field's count. |
/// | `1` | Protobuf: the field's number. A bare type has implicit presence, and an `Option` explicit presence. |
/// | `sint`, `fixed` | The integer encodings other than the plain varint. |
/// | `map`, `map(sint, natural)` | A map, with the encodings of its key and its value. |
/// | `unpacked` | Writes each number of a list under its own key. Both forms are always read. |
/// | `required` | Writes a bare value even if it is zero. A missing one reads as in the type's `Default`; any other missing field reads as zero or empty. |
/// | `oneof(3, 4)` | An `Option` of a oneof with these members. |
#[proc_macro_derive(Wire, attributes(wire))]
pub fn derive_wire(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input);
    expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(input: &syn::DeriveInput) -> syn::Result<TokenStream> {
    let item = Item::parse(input)?;
    let misplaced = |cause| Err(syn::Error::new(input.ident.span(), cause));
    let impls = match (&item.shape, item.attrs.format) {
        (Shape::Struct(fields), Some(Format::Proto)) => proto::message(&item, fields)?,
        (Shape::Struct(_), Some(Format::Prost)) => proto::prost(&item)?,
        (Shape::Struct(fields), Some(Format::OpenEnum)) => proto::open_enum(&item, fields)?,
        (Shape::Struct(_), Some(Format::Oneof)) => return misplaced("a oneof is an enum: use `proto` for a message"),
        (Shape::Struct(fields), _) => positional::structure(&item, fields)?,
        (Shape::Enum(variants), Some(Format::Oneof)) => proto::oneof(&item, variants)?,
        (Shape::Enum(_), Some(Format::Proto | Format::Prost | Format::OpenEnum)) => {
            return misplaced(
                "for a protobuf enum use `oneof`, `open_enum` on `struct Name(i32)`, or no attribute to route",
            );
        }
        (Shape::Enum(variants), Some(_)) => positional::messages(&item, variants)?,
        (Shape::Enum(variants), None) => match &item.repr {
            Some(repr) if variants.iter().all(|variant| variant.fields.is_empty()) => {
                positional::numbered(&item, repr, variants)?
            }
            _ => message::wrapper(&item, variants)?,
        },
    };
    Ok(quote::quote! {
        #[allow(deprecated, unused_imports)]
        const _: () = {
            use ::core::option::Option as __Option;
            use ::framewire::{Result as __Result, Writer as __Writer, derived as __derived};
            #impls
        };
    })
}
