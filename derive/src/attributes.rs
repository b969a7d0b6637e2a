//! Reads the attributes on a struct's fields.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Field, Fields, Ident, Meta, RangeLimits, Result, Token,
};

/// Of an angle, and of each component of a rotation.
const DEFAULT_BITS: u8 = 10;

/// Who is sent a field, from the widest audience to the narrowest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    Team,
    Owner,
}

impl ToTokens for Audience {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Everyone => quote!(::tickwire_sim::Visibility::Everyone),
            Self::Team => quote!(::tickwire_sim::Visibility::Team),
            Self::Owner => quote!(::tickwire_sim::Visibility::Owner),
        });
    }
}

/// What a `#[field]` holds on the wire.
pub enum Form {
    Integer {
        range: Expr,
    },
    Number {
        range: Expr,
        step: Expr,
    },
    Angle {
        bits: TokenStream,
    },
    Vector {
        max: Expr,
        step: Expr,
    },
    Rotation {
        bits: TokenStream,
    },
    Text {
        max_bytes: Expr,
    },
    /// It follows from the type.
    Plain,
}

pub struct FieldAttribute {
    pub form: Form,
    pub audience: Audience,
    pub rate: Option<Expr>,
    pub tolerance: Option<Expr>,
}

/// One of the things between an attribute's brackets.
pub enum Argument {
    Word(String),
    Setting(String, Expr),
    Call(String, Vec<(Argument, Span)>),
    Range(Expr),
}

pub fn arguments(attribute: &Attribute) -> Result<Vec<(Argument, Span)>> {
    if let Meta::Path(_) = attribute.meta {
        return Ok(Vec::new());
    }
    attribute
        .parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
        .into_iter()
        .map(argument)
        .collect()
}

fn argument(expression: Expr) -> Result<(Argument, Span)> {
    let span = syn::spanned::Spanned::span(&expression);
    let word = |expression: &Expr| expression.to_token_stream().to_string();
    let argument = match expression {
        Expr::Range(ref range) if matches!(range.limits, RangeLimits::Closed(_)) && range.start.is_some() => {
            Argument::Range(expression)
        }
        Expr::Range(_) => {
            return Err(Error::new(span, "a range includes both of its ends: write `LOW..=HIGH`"));
        }
        Expr::Assign(setting) => Argument::Setting(word(&setting.left), *setting.right),
        Expr::Call(call) => {
            Argument::Call(word(&call.func), call.args.into_iter().map(argument).collect::<Result<_>>()?)
        }
        other => Argument::Word(word(&other)),
    };
    Ok((argument, span))
}

fn audience_named(word: &str) -> Option<Audience> {
    match word {
        "owner" => Some(Audience::Owner),
        "team" => Some(Audience::Team),
        _ => None,
    }
}

/// The audience of a `#[predict]`.
pub fn predict_audience(attribute: &Attribute) -> Result<Audience> {
    let wrong = || Error::new_spanned(attribute, "`#[predict]` takes nothing, `owner` or `team`");
    match &arguments(attribute)?[..] {
        [] => Ok(Audience::Everyone),
        [(Argument::Word(word), _)] => audience_named(word).ok_or_else(wrong),
        _ => Err(wrong()),
    }
}

impl FieldAttribute {
    pub fn parse(attribute: &Attribute) -> Result<Self> {
        let mut field = Self { form: Form::Plain, audience: Audience::Everyone, rate: None, tolerance: None };
        let mut forms = Vec::new();
        let mut vector = None;
        let mut step = None;
        for (argument, span) in arguments(attribute)? {
            match argument {
                Argument::Range(range) => forms.push(Form::Integer { range }),
                Argument::Word(word) => match word.as_str() {
                    "angle" => forms.push(Form::Angle { bits: quote!(#DEFAULT_BITS) }),
                    "rotation" => forms.push(Form::Rotation { bits: quote!(#DEFAULT_BITS) }),
                    _ => field.audience = audience_named(&word).ok_or_else(|| unknown(span))?,
                },
                Argument::Setting(name, value) => match name.as_str() {
                    "step" => step = Some(value),
                    "angle" => forms.push(Form::Angle { bits: quote!(#value) }),
                    "rotation" => forms.push(Form::Rotation { bits: quote!(#value) }),
                    "vector" => vector = Some(value),
                    "max_bytes" => forms.push(Form::Text { max_bytes: value }),
                    "rate" => field.rate = Some(value),
                    "tolerance" => field.tolerance = Some(value),
                    _ => return Err(unknown(span)),
                },
                Argument::Call(..) => return Err(unknown(span)),
            }
        }
        field.form = match (forms.pop(), vector, step) {
            (None, None, None) => Form::Plain,
            (None, Some(max), Some(step)) => Form::Vector { max, step },
            (Some(Form::Integer { range }), None, Some(step)) if forms.is_empty() => {
                Form::Number { range, step }
            }
            (Some(form), None, None) if forms.is_empty() => form,
            _ => {
                let why = "a field has one of: a range; a range and a `step`; `vector` and a `step`; `angle`; \
                           `rotation`; `max_bytes`";
                return Err(Error::new_spanned(attribute, why));
            }
        };
        Ok(field)
    }
}

fn unknown(span: Span) -> Error {
    let known = "a range, `step = …`, `angle`, `angle = BITS`, `vector = MAX`, `rotation`, `rotation = BITS`, \
         `max_bytes = …`, `rate = FIELD`, `tolerance = …`";
    Error::new(span, format!("`#[field]` takes {known}, `owner` and `team`"))
}

/// The fields of a struct that has names for them and no type parameters.
pub fn named_fields(item: &DeriveInput) -> Result<Vec<(&Ident, &Field)>> {
    let fields = match &item.data {
        Data::Struct(data)
            if item.generics.params.is_empty() && !matches!(data.fields, Fields::Unnamed(_)) =>
        {
            &data.fields
        }
        _ => {
            return Err(Error::new_spanned(
                &item.ident,
                "this needs a struct with named fields and no generics",
            ));
        }
    };
    Ok(fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field))).collect())
}

/// The one attribute of a field that has one of these names.
pub fn only_attribute<'a>(field: &'a Field, names: &[&str]) -> Result<Option<&'a Attribute>> {
    let mut found =
        field.attrs.iter().filter(|attribute| names.iter().any(|name| attribute.path().is_ident(name)));
    let first = found.next();
    match found.next() {
        Some(second) => Err(Error::new_spanned(second, format!("a field takes only one of {names:?}"))),
        None => Ok(first),
    }
}

/// A field's name on the wire, which lacks any `r#`.
pub fn wire_name(ident: &Ident) -> String {
    ident.unraw().to_string()
}
