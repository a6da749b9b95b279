//! Protobuf bodies: numbered fields, oneofs, open enums and prost's messages.

use crate::attrs::Attrs;
use crate::item::{Field, Item, Variant, without_lifetimes};
use crate::message::{self, CallCode};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;
use syn::spanned::Spanned;
use syn::{Error, Result, Type};

const MESSAGE: [&str; 8] = ["proto", "prost", "id", "name", "reply", "call_id", "error", "error_text"];

/// The type that names the encoding in `attrs`.
fn encoding(attrs: &Attrs) -> TokenStream {
    match attrs.encodings.as_slice() {
        [] => quote!(::framewire::proto::Natural),
        [key, value] => quote!(::framewire::proto::Entry<::framewire::proto::#key, ::framewire::proto::#value>),
        [one, ..] => quote!(::framewire::proto::#one),
    }
}

/// The numbers taken so far, and by whom.
#[derive(Default)]
struct Numbers(BTreeMap<u32, String>);

impl Numbers {
    /// Takes the numbers in `attrs`, and returns the lowest.
    fn take(&mut self, attrs: &Attrs, label: &str, span: Span) -> Result<u32> {
        for &number in &attrs.numbers {
            if let Some(other) = self.0.insert(number, label.into()) {
                return Err(Error::new(span, format!("{label} and {other} both have number {number}: change one")));
            }
        }
        let free = self.0.last_key_value().map_or(1, |(last, _)| last + 1);
        let missing = || Error::new(span, format!("{label} needs a number: add `#[wire({free})]`"));
        attrs.numbers.iter().copied().min().ok_or_else(missing)
    }

    fn all(&self) -> TokenStream {
        let numbers = self.0.keys();
        quote!(&[#(#numbers),*])
    }
}

pub fn message(item: &Item, fields: &[Field]) -> Result<TokenStream> {
    let (mut numbers, mut sorted) = (Numbers::default(), BTreeMap::new());
    for field in fields {
        let oneof = field.attrs.has("oneof");
        let allowed: &[_] = if oneof { &["oneof"] } else { &["N", "sint", "fixed", "map", "unpacked", "required"] };
        field.attrs.allow(if oneof { "a oneof" } else { "a protobuf field" }, allowed)?;
        if oneof && field.attrs.numbers.is_empty() {
            return Err(Error::new(field.span(), "list the numbers of the oneof's members: `#[wire(oneof(3, 4))]`"));
        }
        sorted.insert(numbers.take(&field.attrs, &field.label(), field.span())?, field);
    }
    let lifetime = &item.lifetime;
    let (mut writes, mut merges, mut lens, mut checks) = (BTreeMap::new(), Vec::new(), Vec::new(), TokenStream::new());
    let (mut blanks, mut has_short_keys) = (Vec::new(), false);
    for (number, field @ Field { member, ty, attrs, .. }) in sorted {
        // The fields below 16 leave a longer key unread.
        let is_long = attrs.numbers.iter().any(|&number| number >= 16);
        if std::mem::replace(&mut has_short_keys, !is_long) && is_long {
            merges.push(quote!(let key = input.whole(key);));
        }
        if attrs.has("oneof") {
            let oneof = quote_spanned!(ty.span()=> <#ty as __derived::OneofField<#lifetime>>);
            writes.insert(number, quote!(#oneof::write(&self.#member, w)));
            merges.push(quote!(let key = #oneof::merge(&mut self.#member, key, input);));
            lens.push(quote!(#oneof::MAX_LEN));
            blanks.push(quote!(#member: __Option::None));
            let (ty, mut listed) = (without_lifetimes(ty), attrs.numbers.clone());
            listed.sort_unstable();
            let cause = format!("{} must list exactly the numbers of its oneof's members", field.label());
            checks.extend(quote_spanned! {field.span()=>
                const _: () = ::core::assert!(
                    ::framewire::derived::same_numbers(&[#(#listed),*], <#ty as ::framewire::derived::OneofField>::NUMBERS),
                    #cause
                );
            });
        } else {
            if [item.attrs.call_id, item.attrs.error].contains(&Some(number)) {
                let ty = without_lifetimes(ty);
                checks.extend(quote_spanned!(ty.span()=> const _: () = <#ty as ::framewire::derived::CallNumber>::IS;));
                attrs.allow("a call id or an error code, which is a plain varint", &["N", "required"])?;
            }
            let (encoding, style) =
                (encoding(attrs), attrs.style.as_ref().map_or(quote!(Usual), |style| quote!(#style)));
            let field = quote_spanned!(ty.span()=> <#ty as __derived::Field<#lifetime, #encoding, _>>);
            writes.insert(number, quote!(#field::write(&self.#member, #number, __derived::Style::#style, w)));
            merges.push(quote!(let key = #field::merge(&mut self.#member, #number, key, input);));
            lens.push(quote!(__derived::field_len(#number, #field::BOUND)));
            blanks.push(if attrs.has("required") {
                quote!(#member: ::core::mem::take(&mut <Self as ::core::default::Default>::default().#member))
            } else {
                quote!(#member: #field::blank())
            });
        }
    }
    let known = numbers.all();
    let max_len = quote!(__derived::sum(&[#(#lens),*]));
    let (inline, forced) = (inline_hint(fields), force_inline());
    let reading = quote! {
        #[inline]
        fn blank() -> Self { Self { #(#blanks),* } }
        #inline
        #[allow(unused_variables)]
        fn merge(&mut self, input: &mut __derived::Input<#lifetime, '_>) {
            input.fields(#known, #forced |input, key| { #(#merges)* key });
        }
    };
    let (write, call) = with_call_id(item, fields, writes);
    checks.extend(body(item, &max_len, (&inline, &write), reading)?);
    checks.extend(message::identify(item, false, call)?);
    Ok(checks)
}

/// Joins the `writes` of a message's fields. One with a call id gets code that puts a given id in its place, so that a
/// call need not search the bytes for it.
fn with_call_id(item: &Item, fields: &[Field], mut writes: BTreeMap<u32, TokenStream>) -> (TokenStream, CallCode) {
    let join = |writes: BTreeMap<_, TokenStream>| {
        let writes = writes.values();
        quote!(#(#writes?;)* __Result::Ok(()))
    };
    let number = item.attrs.call_id.unwrap_or_default();
    let own = fields.iter().find(|field| field.attrs.numbers.contains(&number));
    let is_message = message::id(&item.attrs, &item.name, false).is_some();
    if number == 0 || !is_message || own.is_some_and(|field| field.attrs.has("oneof")) {
        return (join(writes), CallCode::default());
    }
    let style = own.and_then(|field| field.attrs.style.as_ref()).map_or(quote!(Usual), |style| quote!(#style));
    let given = quote!(<u64 as __derived::Field<'_, ::framewire::proto::Natural, _>>::write);
    let otherwise = writes.remove(&number).unwrap_or(quote!(__Result::Ok(())));
    let either = quote!((match call_id {
        __Option::Some(id) => #given(&id, #number, __derived::Style::#style, w),
        __Option::None => #otherwise,
    }));
    writes.insert(number, either);
    let write = join(writes);
    let message = quote! {
        const WRITES_CALL_ID: bool = true;
        #[inline]
        fn write_with(&self, call_id: __Option<u64>, w: &mut __Writer<'_>) -> __Result<()> { #write }
    };
    let request = own.map_or_else(TokenStream::new, |Field { member, ty, .. }| {
        let bits = quote_spanned!(ty.span()=> __derived::CallNumber::bits(&self.#member));
        quote!(#[inline] fn call_id(&self) -> u64 { #bits })
    });
    (quote!(::framewire::Message::write_with(self, __Option::None, w)), CallCode { message, request })
}

/// A few scalars and strings are read and written within the loop of a list that holds them, in registers. `Inventory` earns this.
/// Forcing that on messages that hold others would multiply their code at each level.
fn inline_hint(fields: &[Field]) -> TokenStream {
    const SCALARS: [&str; 8] = ["bool", "i32", "i64", "u32", "u64", "f32", "f64", "String"];
    let is_scalar = |field: &Field| match &field.ty {
        Type::Path(ty) => ty.path.segments.last().is_some_and(|last| SCALARS.iter().any(|name| last.ident == name)),
        ty => matches!(ty, Type::Reference(_)),
    };
    if fields.len() > 8 || !fields.iter().all(is_scalar) {
        return quote!(#[inline]);
    }
    force_inline()
}

/// As the core's `cfg(speed)`, which derived code cannot see. It would cost a small target its stack.
fn force_inline() -> TokenStream {
    let fast = quote!(all(target_pointer_width = "64", not(debug_assertions)));
    quote!(#[cfg_attr(#fast, inline(always))] #[cfg_attr(not(#fast), inline)])
}

pub fn prost(item: &Item) -> Result<TokenStream> {
    let lifetime = &item.lifetime;
    let reading = quote! {
        #[inline]
        fn merge(&mut self, input: &mut __derived::Input<#lifetime, '_>) { __derived::merge_prost(self, input) }
    };
    let mut impls =
        body(item, &quote!(__Option::None), (&quote!(#[inline]), &quote!(__derived::write_prost(self, w))), reading)?;
    impls.extend(message::identify(item, false, CallCode::default())?);
    Ok(impls)
}

/// The impls of a protobuf message, given the code that writes to `w` with its inline hint, and the items of its `Body`.
fn body(
    item: &Item,
    max_len: &TokenStream,
    (inline, write): (&TokenStream, &TokenStream),
    reading: TokenStream,
) -> Result<TokenStream> {
    item.attrs.allow("a protobuf message", &MESSAGE)?;
    let lifetime = &item.lifetime;
    let encode = quote! {
        const MAX_LEN: __Option<usize> = #max_len;
        #inline
        #[allow(unused_variables)]
        fn write(&self, w: &mut __Writer<'_>) -> __Result<()> { #write }
    };
    // A wrapper that is optimised on its own optimises the whole message once more, which slows the build.
    let forced = force_inline();
    let decode = quote! {
        #forced
        fn from_body(body: &#lifetime [u8]) -> __Result<Self> { __derived::decode(body) }
    };
    let mut impls = item.implement(quote!(::framewire::Encode), encode);
    impls.extend(item.implement(quote!(::framewire::proto::Body<#lifetime>), reading));
    impls.extend(item.implement(quote!(::framewire::Decode<#lifetime>), decode));
    Ok(impls)
}

pub fn oneof(item: &Item, variants: &[Variant]) -> Result<TokenStream> {
    item.attrs.allow("a oneof", &["oneof"])?;
    let (mut numbers, lifetime) = (Numbers::default(), &item.lifetime);
    let (mut writes, mut merges, mut lens) = (Vec::new(), Vec::new(), Vec::new());
    for variant @ Variant { name, attrs, .. } in variants {
        attrs.allow("a oneof's member", &["N", "sint", "fixed"])?;
        let Field { ty, binding, attrs: inner, .. } = variant.only_field("value, as in `Name(i32)`")?;
        inner.allow("a member's value (its attributes go on the variant)", &[])?;
        let number = numbers.take(attrs, &format!("variant `{name}`"), name.span())?;
        let (encoding, pattern) = (encoding(attrs), variant.pattern());
        let value = quote_spanned!(ty.span()=> <#ty as __derived::Value<#lifetime, #encoding>>);
        let key = quote!(__derived::key(#number, #value::WIRE_TYPE));
        writes.push(quote!(#pattern => #value::write(#binding, #key, w),));
        merges.push(quote! {
            #number if key == #key => {
                if !::core::matches!(slot, __Option::Some(Self::#name { .. })) {
                    let #binding = #value::blank();
                    *slot = __Option::Some(#pattern);
                }
                if let __Option::Some(#pattern) = slot {
                    #value::merge(#binding, input);
                }
            }
        });
        lens.push(quote!(__derived::sum(&[__derived::field_len(#number, __Option::Some((1, 0))), #value::MAX_LEN])));
    }
    let known = numbers.all();
    let items = quote! {
        const NUMBERS: &'static [u32] = #known;
        const MAX_LEN: __Option<usize> = __derived::max(&[#(#lens),*]);
        #[inline]
        fn write(&self, w: &mut __Writer<'_>) -> __Result<()> {
            match self { #(#writes)* }
        }
        #[inline]
        fn merge(slot: &mut __Option<Self>, key: u32, input: &mut __derived::Input<#lifetime, '_>) -> u32 {
            match key >> 3 {
                #(#merges)*
                _ => return key,
            }
            input.key()
        }
    };
    Ok(item.implement(quote!(__derived::Oneof<#lifetime>), items))
}

pub fn open_enum(item: &Item, fields: &[Field]) -> Result<TokenStream> {
    item.attrs.allow("an open enum", &["open_enum"])?;
    let [Field { member, ty, .. }] = fields else {
        return Err(Error::new(item.name.span(), "an open enum holds one number: write `struct Name(pub i32);`"));
    };
    let lifetime = &item.lifetime;
    let value = quote!(__derived::Value<#lifetime, ::framewire::proto::Natural>);
    let number = quote_spanned!(ty.span()=> <i32 as #value>);
    let items = quote! {
        const WIRE_TYPE: u32 = #number::WIRE_TYPE;
        const MAX_LEN: __Option<usize> = #number::MAX_LEN;
        #[inline]
        fn blank() -> Self { Self { #member: 0 } }
        #[inline]
        fn is_zero(&self) -> bool { #number::is_zero(&self.#member) }
        #[inline]
        fn write(&self, key: u32, w: &mut __Writer<'_>) -> __Result<()> { #number::write(&self.#member, key, w) }
        #[inline]
        fn merge(&mut self, input: &mut __derived::Input<#lifetime, '_>) { #number::merge(&mut self.#member, input) }
    };
    let bits = quote!(#[inline] fn bits(&self) -> u64 { __derived::CallNumber::bits(&self.#member) });
    let mut impls = item.implement(value, items);
    impls.extend(item.implement(quote!(__derived::CallNumber), bits));
    Ok(impls)
}
