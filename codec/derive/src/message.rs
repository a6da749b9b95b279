//! Ids: what makes a body a message, and an enum a router.

use crate::attrs::Attrs;
use crate::item::{Item, Variant, without_lifetimes};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Ident, Lifetime, Result};

/// The id that `attrs` give. A `tagged` type without one takes the hash of its `name`.
pub fn id(attrs: &Attrs, name: &Ident, tagged: bool) -> Option<TokenStream> {
    let hash = |name: String| quote!(::framewire::simple_rpc::hash(#name));
    match (&attrs.id, &attrs.name) {
        (Some(id), _) => {
            let wide = quote!((#id) as i64);
            Some(quote_spanned!(id.span()=> ::framewire::derived::id(#wide)))
        }
        (_, Some(name)) => Some(hash(name.value())),
        _ => tagged.then(|| hash(name.unraw().to_string())),
    }
}

/// More items for the `Message` and the `Request` of a struct that has a call id.
#[derive(Default)]
pub struct CallCode {
    pub message: TokenStream,
    pub request: TokenStream,
}

/// `Message`, `Response` and `Request` for a struct, as far as its attributes call for them.
pub fn identify(item: &Item, tagged: bool, CallCode { message, request }: CallCode) -> Result<TokenStream> {
    let attrs = &item.attrs;
    let Some(id) = id(attrs, &item.name, tagged) else {
        return match &attrs.reply {
            Some(reply) => Err(Error::new(reply.span(), "a request needs an id: add `id = ..`")),
            None => Ok(TokenStream::new()),
        };
    };
    let [call_id, error, error_text] = [attrs.call_id, attrs.error, attrs.error_text].map(Option::unwrap_or_default);
    let mut impls = item.implement(
        quote!(::framewire::Message),
        quote! {
            const ID: u32 = #id;
            const CALL: ::framewire::CallFields =
                ::framewire::CallFields { id: #call_id, error: #error, error_text: #error_text };
            #message
        },
    );
    let at = item.at(&Lifetime::new("'__at", Span::call_site()));
    impls.extend(item.implement(quote!(::framewire::Response), quote!(type At<'__at> = #at;)));
    if let Some(reply) = attrs.reply.as_ref().map(without_lifetimes) {
        let items = quote! {
            type Reply = #reply;
            const CALL_ID: u32 = #call_id;
            #request
        };
        impls.extend(item.implement(quote!(::framewire::Request), items));
    }
    Ok(impls)
}

/// One variant of a routing enum. The expressions see its fields under their bindings, a writer `w` and a `frame`.
pub struct Route<'a> {
    pub variant: &'a Variant,
    pub id: TokenStream,
    pub header: TokenStream,
    pub needs_role: TokenStream,
    pub write: TokenStream,
    pub read: TokenStream,
}

/// `ToFrame` and `FromFrame` for an enum.
pub fn route(item: &Item, routes: &[Route]) -> TokenStream {
    let patterns: Vec<_> = routes.iter().map(|route| route.variant.pattern()).collect();
    let consts: Vec<_> = (0..routes.len()).map(|index| format_ident!("__ID{index}")).collect();
    let names = routes.iter().map(|route| route.variant.name.to_string());
    let ids = routes.iter().map(|route| &route.id);
    let reads = routes.iter().map(|route| &route.read);
    let on_variant = |arm: for<'r> fn(&'r Route) -> &'r TokenStream| {
        let arms = routes.iter().map(arm);
        if routes.is_empty() { quote!(match *self {}) } else { quote!(match self { #(#patterns => #arms,)* }) }
    };
    let (header, write, needs_role) =
        (on_variant(|r| &r.header), on_variant(|r| &r.write), on_variant(|r| &r.needs_role));
    let to_frame = item.implement(
        quote!(::framewire::ToFrame),
        quote! {
            #[inline]
            fn header(&self) -> ::framewire::Header { #header }
            #[inline]
            #[allow(unused_variables)]
            fn write_body(&self, w: &mut __Writer<'_>) -> __Result<()> { #write }
            #[inline]
            fn needs_role(&self) -> bool { #needs_role }
        },
    );
    let lifetime = &item.lifetime;
    let from_frame = item.implement(
        quote!(::framewire::FromFrame<#lifetime>),
        quote! {
            #[inline]
            #[allow(unreachable_patterns)]
            fn from_frame(frame: ::framewire::Frame<#lifetime>) -> __Result<Self> {
                match frame.header.id {
                    #(#consts => #reads,)*
                    id => __Result::Err(::framewire::Error::UnknownId(id)),
                }
            }
        },
    );
    let distinct = quote_spanned!(item.name.span()=> ::framewire::derived::distinct_ids([#((#consts, #names)),*]));
    quote! {
        #(const #consts: u32 = #ids;)*
        const _: () = #distinct;
        #to_frame
        #from_frame
    }
}

/// An enum whose variants each wrap a message.
pub fn wrapper(item: &Item, variants: &[Variant]) -> Result<TokenStream> {
    item.attrs.allow("an enum without a format", &["big_endian", "little_endian", "tagged", "oneof"])?;
    let fix = "message; for variants that are messages themselves, name a format such as `#[wire(big_endian)]`";
    let routes = variants.iter().map(|variant| {
        let field = variant.only_field(fix)?;
        variant.attrs.allow("a variant of an enum without a format, such as `#[wire(big_endian)]`", &[])?;
        field.attrs.allow("a wrapped message", &[])?;
        let (binding, pattern, ty) = (&field.binding, variant.pattern(), without_lifetimes(&field.ty));
        Ok(Route {
            variant,
            id: quote_spanned!(ty.span()=> <#ty as ::framewire::Message>::ID),
            header: quote!(::framewire::ToFrame::header(#binding)),
            needs_role: quote!(::framewire::ToFrame::needs_role(#binding)),
            write: quote!(::framewire::Encode::write(#binding, w)),
            read: quote!(match ::framewire::Decode::from_body(frame.body) {
                __Result::Ok(#binding) => __Result::Ok(#pattern),
                __Result::Err(error) => __Result::Err(error),
            }),
        })
    });
    Ok(route(item, &routes.collect::<Result<Vec<_>>>()?))
}
