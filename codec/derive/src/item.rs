//! The struct or enum under the derive, as the emitters need it.

use crate::attrs::Attrs;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Data, DeriveInput, Error, GenericParam, Ident, Lifetime, Member, Result, Type};

pub struct Item {
    pub name: Ident,
    pub attrs: Attrs,
    pub shape: Shape,
    /// The integer type in `#[repr(..)]`.
    pub repr: Option<Ident>,
    /// The lifetime of the frame: the type's own, or a new one.
    pub lifetime: Lifetime,
    borrows: bool,
}

pub enum Shape {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
}

pub struct Variant {
    pub name: Ident,
    pub attrs: Attrs,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub member: Member,
    /// A name for it in patterns.
    pub binding: Ident,
    pub ty: Type,
    pub attrs: Attrs,
}

impl Item {
    pub fn parse(input: &DeriveInput) -> Result<Self> {
        let mut params = input.generics.params.iter();
        let own = match (params.next(), params.next()) {
            (None, _) => None,
            (Some(GenericParam::Lifetime(param)), None) => Some(param.lifetime.clone()),
            (Some(GenericParam::Lifetime(_)), Some(param)) | (Some(param), _) => {
                return Err(Error::new(param.span(), "`Wire` takes one lifetime and no other parameter: remove this"));
            }
        };
        let shape = match &input.data {
            Data::Struct(data) => Shape::Struct(fields(&data.fields)?),
            Data::Enum(data) => Shape::Enum(data.variants.iter().map(variant).collect::<Result<_>>()?),
            Data::Union(_) => return Err(Error::new(input.ident.span(), "a union has no wire form: use an enum")),
        };
        let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
        let repr = reprs.filter_map(|attribute| attribute.parse_args().ok()).find(|repr: &Ident| repr != "C");
        Ok(Self {
            name: input.ident.clone(),
            attrs: Attrs::parse(&input.attrs)?,
            shape,
            repr,
            borrows: own.is_some(),
            lifetime: own.unwrap_or_else(|| Lifetime::new("'frame", Span::call_site())),
        })
    }

    /// The type, borrowing for `lifetime`.
    pub fn at(&self, lifetime: &Lifetime) -> TokenStream {
        let name = &self.name;
        if self.borrows { quote!(#name<#lifetime>) } else { quote!(#name) }
    }

    /// An impl of `path` for the type, in which its lifetime can be named.
    pub fn implement(&self, path: TokenStream, items: TokenStream) -> TokenStream {
        let (lifetime, ty) = (&self.lifetime, self.at(&self.lifetime));
        quote! {
            #[automatically_derived]
            impl<#lifetime> #path for #ty { #items }
        }
    }
}

impl Field {
    /// How an error names it.
    pub fn label(&self) -> String {
        match &self.member {
            Member::Named(name) => format!("field `{name}`"),
            Member::Unnamed(index) => format!("field {}", index.index),
        }
    }

    pub fn span(&self) -> Span {
        match &self.member {
            Member::Named(name) => name.span(),
            Member::Unnamed(_) => self.ty.span(),
        }
    }
}

impl Variant {
    /// Its one field, or an error that ends with `fix`.
    pub fn only_field(&self, fix: &str) -> Result<&Field> {
        match self.fields.as_slice() {
            [field] => Ok(field),
            _ => Err(Error::new(self.name.span(), format!("variant `{}` must hold one {fix}", self.name))),
        }
    }

    /// The pattern, and the expression, that has each field under its binding.
    pub fn pattern(&self) -> TokenStream {
        let name = &self.name;
        pattern(&quote!(Self::#name), &self.fields)
    }
}

/// The pattern, and the expression, for `path` with each field under its binding.
pub fn pattern(path: &TokenStream, fields: &[Field]) -> TokenStream {
    let pairs = fields.iter().map(|Field { member, binding, .. }| quote!(#member: #binding));
    quote!(#path { #(#pairs),* })
}

/// `ty` with `'static` for each lifetime, so that a `const` outside any impl can name it.
pub fn without_lifetimes(ty: &Type) -> Type {
    struct Static;
    impl VisitMut for Static {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }
    let mut ty = ty.clone();
    Static.visit_type_mut(&mut ty);
    ty
}

fn variant(variant: &syn::Variant) -> Result<Variant> {
    Ok(Variant { name: variant.ident.clone(), attrs: Attrs::parse(&variant.attrs)?, fields: fields(&variant.fields)? })
}

fn fields(fields: &syn::Fields) -> Result<Vec<Field>> {
    let parse = |(index, (field, member)): (usize, (&syn::Field, Member))| {
        let binding = format_ident!("__field{index}");
        Ok(Field { member, binding, ty: field.ty.clone(), attrs: Attrs::parse(&field.attrs)? })
    };
    fields.iter().zip(fields.members()).enumerate().map(parse).collect()
}
