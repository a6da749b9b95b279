//! The words of `#[wire(..)]`, wherever it stands.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, LitInt, LitStr, Result, Token, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    BigEndian,
    LittleEndian,
    Tagged,
    Proto,
    Prost,
    Oneof,
    OpenEnum,
}

#[derive(Default)]
pub struct Attrs {
    pub format: Option<Format>,
    pub prefix: Option<Type>,
    pub id: Option<Expr>,
    pub name: Option<LitStr>,
    pub to_server: Option<bool>,
    pub nonstandard: bool,
    pub reply: Option<Type>,
    pub call_id: Option<u32>,
    pub error: Option<u32>,
    pub error_text: Option<u32>,
    /// A protobuf field's number, or those of a oneof's members.
    pub numbers: Vec<u32>,
    /// The name of an encoding's type, or those of a map's key and value.
    pub encodings: Vec<Ident>,
    pub style: Option<Ident>,
    /// Every word met, for [`allow`](Self::allow). A number is the word `N`.
    words: Vec<(String, Span)>,
}

impl Attrs {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut attrs = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("wire")) {
            attribute.parse_args_with(|input: ParseStream| {
                while !input.is_empty() {
                    attrs.parse_word(input)?;
                    if !input.is_empty() {
                        input.parse::<Token![,]>()?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(attrs)
    }

    /// Fails on the first word that is not among `allowed`, which are those of `place`.
    pub fn allow(&self, place: &str, allowed: &[&str]) -> Result<()> {
        let Some((word, span)) = self.words.iter().find(|(word, _)| !allowed.contains(&word.as_str())) else {
            return Ok(());
        };
        let fix = match allowed {
            [] => "remove it".into(),
            _ => format!("use one of `{}`", allowed.join("`, `").replace('N', "1")),
        };
        let word = if word == "N" { "a field number".into() } else { format!("`{word}`") };
        Err(Error::new(*span, format!("{word} means nothing on {place}: {fix}")))
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|(found, _)| found == word)
    }

    fn parse_word(&mut self, input: ParseStream) -> Result<()> {
        let span = input.span();
        let word = if input.peek(LitInt) { "N".into() } else { input.call(Ident::parse_any)?.to_string() };
        let clash = match word.as_str() {
            "N" => extend(&mut self.numbers, [input.parse::<Number>()?.0]),
            "oneof" if input.peek(syn::token::Paren) => extend(&mut self.numbers, list(input)?.map(|n: Number| n.0)),
            "big_endian" => set(&mut self.format, Format::BigEndian),
            "little_endian" => set(&mut self.format, Format::LittleEndian),
            "tagged" => set(&mut self.format, Format::Tagged),
            "proto" => set(&mut self.format, Format::Proto),
            "prost" => set(&mut self.format, Format::Prost),
            "oneof" => set(&mut self.format, Format::Oneof),
            "open_enum" => set(&mut self.format, Format::OpenEnum),
            "to_server" | "to_client" => set(&mut self.to_server, word == "to_server"),
            "nonstandard" => std::mem::replace(&mut self.nonstandard, true),
            "prefix" => set(&mut self.prefix, value(input)?),
            "id" => set(&mut self.id, value(input)?) || self.name.is_some(),
            "name" => set(&mut self.name, value(input)?) || self.id.is_some(),
            "reply" => set(&mut self.reply, value(input)?),
            "call_id" => set(&mut self.call_id, value::<Number>(input)?.0),
            "error" => set(&mut self.error, value::<Number>(input)?.0),
            "error_text" => set(&mut self.error_text, value::<Number>(input)?.0),
            "sint" | "fixed" => extend(&mut self.encodings, [encoding(&Ident::new(&word, span))?]),
            "map" if input.peek(syn::token::Paren) => {
                let pair = list(input)?.map(|name| encoding(&name)).collect::<Result<Vec<_>>>()?;
                if pair.len() != 2 {
                    return Err(Error::new(span, "name the key's encoding and the value's: `map(sint, natural)`"));
                }
                extend(&mut self.encodings, pair)
            }
            "map" => extend(&mut self.encodings, [Ident::new("Natural", span), Ident::new("Natural", span)]),
            "required" => set(&mut self.style, Ident::new("Required", span)),
            "unpacked" => set(&mut self.style, Ident::new("Unpacked", span)),
            _ => return Err(Error::new(span, format!("`{word}` is no attribute of `Wire`: its docs list them"))),
        };
        if clash {
            return Err(Error::new(span, "this contradicts an earlier attribute: remove one of them"));
        }
        self.words.push((word, span));
        Ok(())
    }
}

/// Sets `slot`, and returns whether it was set before.
fn set<T>(slot: &mut Option<T>, value: T) -> bool {
    slot.replace(value).is_some()
}

/// Fills `list`, and returns whether it was filled before.
fn extend<T>(list: &mut Vec<T>, values: impl IntoIterator<Item = T>) -> bool {
    !std::mem::replace(list, values.into_iter().collect()).is_empty()
}

fn value<T: Parse>(input: ParseStream) -> Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

fn list<T: Parse>(input: ParseStream) -> Result<impl Iterator<Item = T>> {
    let inner;
    syn::parenthesized!(inner in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated(&inner)?.into_iter())
}

fn encoding(word: &Ident) -> Result<Ident> {
    match word.to_string().as_str() {
        "natural" => Ok(Ident::new("Natural", word.span())),
        "sint" => Ok(Ident::new("Sint", word.span())),
        "fixed" => Ok(Ident::new("Fixed", word.span())),
        _ => Err(Error::new(word.span(), "use `natural`, `sint` or `fixed`")),
    }
}

/// A protobuf field number.
struct Number(u32);

impl Parse for Number {
    fn parse(input: ParseStream) -> Result<Self> {
        let literal: LitInt = input.parse()?;
        match literal.base10_parse() {
            Ok(number @ 1..=0x1fff_ffff) => Ok(Self(number)),
            _ => Err(Error::new(literal.span(), "use a field number from 1 to 536870911")),
        }
    }
}
