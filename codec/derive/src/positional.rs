//! Plain and tagged bodies: fields in declaration order.

use crate::attrs::{Attrs, Format};
use crate::item::{Field, Item, Variant, pattern, without_lifetimes};
use crate::message::{self, Route};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Result};

const PLAIN: [&str; 3] = ["big_endian", "little_endian", "prefix"];
const METHOD: [&str; 5] = ["to_server", "to_client", "nonstandard", "id", "name"];

/// The code for one list of fields. `write` and `read` are statements over the fields' bindings, a `w` and an `r`.
#[derive(Default)]
struct Code {
    write: TokenStream,
    read: TokenStream,
    /// As `read`, where nothing comes after the last field.
    read_last: TokenStream,
    min_lens: Vec<TokenStream>,
    max_lens: Vec<TokenStream>,
    /// Items that fail to compile on a mistake.
    checks: TokenStream,
    needs_role: bool,
}

/// The plain format of `item`, with the prefix of `field` if that has its own.
fn plain_format(item: &Item, field: Option<&Field>) -> TokenStream {
    let order = if item.attrs.format == Some(Format::LittleEndian) { quote!(LittleEndian) } else { quote!(BigEndian) };
    match field.and_then(|field| field.attrs.prefix.as_ref()).or(item.attrs.prefix.as_ref()) {
        Some(prefix) => quote!(::framewire::Plain<::framewire::#order, #prefix>),
        None => quote!(::framewire::Plain<::framewire::#order, i32>),
    }
}

fn plain(item: &Item, fields: &[Field]) -> Result<Code> {
    let (mut code, lifetime) = (Code::default(), &item.lifetime);
    for (index, field) in fields.iter().enumerate() {
        field.attrs.allow("a plain field (for protobuf, add `#[wire(proto)]` to the type)", &["prefix"])?;
        let (Field { binding, ty, .. }, format) = (field, plain_format(item, Some(field)));
        let value = quote_spanned!(ty.span()=> <#ty as ::framewire::plain::Value<#lifetime, #format>>);
        let last = if index + 1 == fields.len() { quote!(read_last) } else { quote!(read) };
        code.write.extend(quote!(#value::write(#binding, w)?;));
        code.read.extend(quote!(let #binding = #value::read(r)?;));
        code.read_last.extend(quote!(let #binding = #value::#last(r)?;));
        code.min_lens.push(quote!(#value::MIN_LEN));
        code.max_lens.push(quote!(#value::MAX_LEN));
    }
    Ok(code)
}

/// `attrs` are those of the struct or variant `name`, and the item's hold where they are silent.
fn tagged(item: &Item, name: &Ident, attrs: &Attrs, fields: &[Field]) -> Result<Code> {
    let Some(needs_role) = attrs.to_server.or(item.attrs.to_server) else {
        let cause = format!("`{name}` needs a direction, which decides whether a role id goes first");
        return Err(Error::new(name.span(), cause + ": add `#[wire(to_server)]` or `#[wire(to_client)]`"));
    };
    let (mut code, lifetime) = (Code { needs_role, ..Code::default() }, &item.lifetime);
    if needs_role {
        code.read_last.extend(quote!(::framewire::tagged::read::<&str>(r)?;));
    }
    for (index, field) in fields.iter().enumerate() {
        field.attrs.allow("a tagged field", &[])?;
        let Field { binding, ty, .. } = field;
        let (write, read) = (quote!(#binding), quote!(r));
        code.write.extend(quote_spanned!(ty.span()=> ::framewire::tagged::write::<#ty>));
        code.write.extend(quote!((w, #write)?;));
        code.read_last.extend(quote_spanned!(ty.span()=> let #binding = ::framewire::tagged::read::<#ty>(#read)?;));
        code.max_lens.push(quote_spanned!(ty.span()=> <#ty as ::framewire::tagged::Arg<#lifetime>>::MAX_LEN));
        if attrs.nonstandard || item.attrs.nonstandard {
            continue;
        }
        let (ty, label, is_last) = (without_lifetimes(ty), field.label(), index + 1 == fields.len());
        let fix = "use an i16, or add `#[wire(nonstandard)]` if the peer is not stock";
        let no_i8 = format!("{label} of `{name}` is an i8, which stock SimpleRPC cannot read: {fix}");
        let last_u8 =
            format!("{label} of `{name}` is a u8, which stock SimpleRPC misreads unless it is last: move it, {fix}");
        code.checks.extend(quote_spanned! {field.span()=>
            const _: () = {
                let tag = <#ty as ::framewire::tagged::Arg>::TAG;
                ::core::assert!(tag != <i8 as ::framewire::tagged::Arg>::TAG, #no_i8);
                ::core::assert!(#is_last || tag != <u8 as ::framewire::tagged::Arg>::TAG, #last_u8);
            };
        });
    }
    Ok(code)
}

pub fn structure(item: &Item, fields: &[Field]) -> Result<TokenStream> {
    let is_tagged = item.attrs.format == Some(Format::Tagged);
    let code = if is_tagged {
        item.attrs.allow("a tagged struct", &[&METHOD[..], &["tagged", "reply"]].concat())?;
        tagged(item, &item.name, &item.attrs, fields)?
    } else {
        item.attrs.allow("a plain struct", &[&PLAIN[..], &["id", "name", "reply"]].concat())?;
        plain(item, fields)?
    };
    let Code { write, read, read_last, min_lens, max_lens, checks, needs_role } = code;
    let (lifetime, pattern) = (&item.lifetime, pattern(&quote!(Self), fields));
    let mut max_len = quote!(__derived::sum(&[#(#max_lens),*]));
    let mut write = quote!(let #pattern = self; #write __Result::Ok(()));
    let mut read_body = quote!(#read_last __Result::Ok(#pattern));
    let mut impls = checks;
    if !is_tagged {
        let format = plain_format(item, None);
        let value = quote!(::framewire::plain::Value<#lifetime, #format>);
        let check = quote!(__derived::check_struct::<Self, #format>(r)?;);
        let items = quote! {
            const MIN_LEN: usize = 0 #(+ #min_lens)*;
            const MAX_LEN: __Option<usize> = #max_len;
            #[inline]
            #[allow(unused_variables)]
            fn write(&self, w: &mut __Writer<'_>) -> __Result<()> {
                __derived::write_struct::<Self, #format>(w, |w| { #write })
            }
            #[inline]
            fn read(r: &mut ::framewire::Reader<#lifetime>) -> __Result<Self> { #check #read __Result::Ok(#pattern) }
            #[inline]
            fn read_last(r: &mut ::framewire::Reader<#lifetime>) -> __Result<Self> { #check #read_body }
        };
        impls.extend(item.implement(value.clone(), items));
        max_len = quote!(<Self as #value>::MAX_LEN);
        (write, read_body) = (quote!(<Self as #value>::write(self, w)), quote!(<Self as #value>::read_last(r)));
    }
    let encode = quote! {
        const MAX_LEN: __Option<usize> = #max_len;
        const NEEDS_ROLE: bool = #needs_role;
        #[inline]
        #[allow(unused_variables)]
        fn write(&self, w: &mut __Writer<'_>) -> __Result<()> { #write }
    };
    let decode = quote! {
        #[inline]
        #[allow(unused_variables)]
        fn from_body(body: &#lifetime [u8]) -> __Result<Self> {
            let r = &mut ::framewire::Reader::new(body);
            #read_body
        }
    };
    impls.extend(item.implement(quote!(::framewire::Encode), encode));
    impls.extend(item.implement(quote!(::framewire::Decode<#lifetime>), decode));
    impls.extend(message::identify(item, is_tagged, message::CallCode::default())?);
    Ok(impls)
}

/// An enum whose variants are messages.
pub fn messages(item: &Item, variants: &[Variant]) -> Result<TokenStream> {
    let is_tagged = item.attrs.format == Some(Format::Tagged);
    if is_tagged {
        item.attrs.allow("a tagged enum", &["tagged", "to_server", "to_client", "nonstandard"])?;
    } else {
        item.attrs.allow("a plain enum", &PLAIN)?;
    }
    let (mut impls, mut routes) = (TokenStream::new(), Vec::new());
    for variant in variants {
        let Variant { name, attrs, fields } = variant;
        attrs.allow("this variant", if is_tagged { &METHOD } else { &["id", "name"] })?;
        let Some(id) = message::id(attrs, name, is_tagged) else {
            return Err(Error::new(name.span(), format!("variant `{name}` needs an id: add `#[wire(id = 1)]`")));
        };
        let Code { write, read_last, checks, needs_role, .. } =
            if is_tagged { tagged(item, name, attrs, fields)? } else { plain(item, fields)? };
        let pattern = variant.pattern();
        impls.extend(checks);
        routes.push(Route {
            variant,
            header: quote!(::framewire::Header::new(const { #id })),
            id,
            needs_role: quote!(#needs_role),
            write: quote!({ #write __Result::Ok(()) }),
            read: quote!({
                #[allow(unused_variables)]
                let r = &mut ::framewire::Reader::new(frame.body);
                #read_last
                __Result::Ok(#pattern)
            }),
        });
    }
    impls.extend(message::route(item, &routes));
    Ok(impls)
}

/// An enum without fields, as a plain value of its `repr`.
pub fn numbered(item: &Item, repr: &Ident, variants: &[Variant]) -> Result<TokenStream> {
    item.attrs.allow("a numbered enum", &[])?;
    variants.iter().try_for_each(|variant| variant.attrs.allow("a numbered variant", &[]))?;
    let (name, names): (_, Vec<_>) = (&item.name, variants.iter().map(|variant| &variant.name).collect());
    let number = quote!(<#repr as ::framewire::plain::Value<'frame, __Format>>);
    Ok(quote! {
        #[automatically_derived]
        impl<'frame, __Format> ::framewire::plain::Value<'frame, __Format> for #name
        where
            #repr: ::framewire::plain::Value<'frame, __Format>,
        {
            const MIN_LEN: usize = #number::MIN_LEN;
            const MAX_LEN: __Option<usize> = #number::MAX_LEN;
            #[inline]
            fn write(&self, w: &mut __Writer<'_>) -> __Result<()> {
                #number::write(&match self { #(Self::#names => Self::#names as #repr,)* }, w)
            }
            #[inline]
            fn read(r: &mut ::framewire::Reader<'frame>) -> __Result<Self> {
                match #number::read(r)? {
                    #(number if number == Self::#names as #repr => __Result::Ok(Self::#names),)*
                    number => __Result::Err(::framewire::Error::UnknownVariant(number as i32)),
                }
            }
        }
    })
}
