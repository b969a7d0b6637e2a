//! What a struct's attributes say of its kind.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, Expr, Field, Ident, Result, Type};

use crate::attributes::{
    Argument, Audience, FieldAttribute, arguments, named_fields, only_attribute, predict_audience, wire_name,
};
use crate::dimension::Dimension;

/// An entity's JSON and its view have these beside its fields.
const RESERVED: [&str; 4] = ["id", "kind", "seat", "owner"];

pub enum Sending {
    /// To every client that draws it, and exactly to those that predict it.
    Published(Box<FieldAttribute>),
    /// Only to clients that predict it.
    Predicted(Audience),
    Never,
}

pub struct EntityField<'a> {
    pub ident: &'a Ident,
    pub ty: &'a Type,
    pub field: &'a Field,
    pub sending: Sending,
}

impl EntityField<'_> {
    pub fn audience(&self) -> Option<Audience> {
        match &self.sending {
            Sending::Published(attribute) => Some(attribute.audience),
            Sending::Predicted(audience) => Some(*audience),
            Sending::Never => None,
        }
    }
}

/// The ranges of a published body.
pub struct Motion {
    pub reach: Expr,
    pub speed: Expr,
    pub turns: bool,
    pub gravity: Option<Expr>,
}

pub struct Entity<'a> {
    pub dimension: Dimension,
    /// An expression for the kind's name.
    pub kind: TokenStream,
    pub config: Option<Expr>,
    pub by_hand: bool,
    pub has_body: bool,
    pub motion: Option<Motion>,
    /// Calls on the finished `Kind`.
    pub settings: Vec<TokenStream>,
    pub fields: Vec<EntityField<'a>>,
}

impl<'a> Entity<'a> {
    pub fn parse(item: &'a DeriveInput, dimension: Dimension) -> Result<Self> {
        let mut entity = Self {
            dimension,
            kind: snake_case(&wire_name(&item.ident)).to_token_stream(),
            config: None,
            by_hand: false,
            has_body: false,
            motion: None,
            settings: Vec::new(),
            fields: Vec::new(),
        };
        for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("replicate")) {
            for (argument, span) in arguments(attribute)? {
                entity.take_argument(argument, span)?;
            }
        }
        for (ident, field) in named_fields(item)? {
            let sending = entity.sending_of(ident, field)?;
            entity.fields.push(EntityField { ident, ty: &field.ty, field, sending });
        }
        entity.check(&item.ident)?;
        Ok(entity)
    }

    fn take_argument(&mut self, argument: Argument, span: Span) -> Result<()> {
        match argument {
            Argument::Word(word) if word == "by_hand" => self.by_hand = true,
            Argument::Word(word) if word == "body" => self.has_body = true,
            Argument::Word(word) if word == "predicted" => self.settings.push(quote!(.predicted())),
            Argument::Word(word) if word == "always_of_interest" => {
                self.settings.push(quote!(.always_of_interest()))
            }
            Argument::Call(name, ranges) if name == "body" => {
                self.has_body = true;
                self.motion = Some(Motion::parse(ranges, span)?);
            }
            Argument::Setting(name, value) if name == "name" => self.kind = quote!(#value),
            Argument::Setting(name, value) if name == "config" => self.config = Some(value),
            Argument::Setting(name, value) if name == "priority" => {
                self.settings.push(quote!(.priority(#value)))
            }
            Argument::Setting(name, value) if name == "snap_beyond" => {
                self.settings.push(quote!(.snap_beyond(#value)));
            }
            _ => {
                let known = "`body(…)`, `name = …`, `config = TYPE`, `priority = …`, `snap_beyond = …`, \
                             `always_of_interest`, `predicted` and `by_hand`";
                return Err(Error::new(span, format!("`#[replicate]` takes {known}")));
            }
        }
        Ok(())
    }

    fn sending_of(&self, ident: &Ident, field: &Field) -> Result<Sending> {
        let Some(attribute) = only_attribute(field, &["field", "predict", "server"])? else {
            let why = format!(
                "say who is sent `{ident}`: `#[field(…)]` for clients to draw it, `#[predict]` if only `step` needs \
                 it, or `#[server]` to keep it on the server"
            );
            return Err(Error::new_spanned(ident, why));
        };
        if attribute.path().is_ident("server") {
            return Ok(Sending::Never);
        }
        if attribute.path().is_ident("predict") {
            return predict_audience(attribute).map(Sending::Predicted);
        }
        if self.by_hand {
            return Err(Error::new_spanned(
                attribute,
                "the game publishes a `by_hand` kind itself; use `#[predict]`",
            ));
        }
        let name = wire_name(ident);
        let is_the_bodys = self.has_body && self.dimension.body_names().contains(&name.as_str());
        if RESERVED.contains(&name.as_str()) || is_the_bodys {
            return Err(Error::new_spanned(
                ident,
                format!("every such entity has a `{name}`; choose another name"),
            ));
        }
        Ok(Sending::Published(Box::new(FieldAttribute::parse(attribute)?)))
    }

    pub fn published(&self) -> impl Iterator<Item = (&EntityField<'a>, &FieldAttribute)> {
        self.fields.iter().filter_map(|field| match &field.sending {
            Sending::Published(attribute) => Some((field, &**attribute)),
            Sending::Predicted(_) | Sending::Never => None,
        })
    }

    fn check(&self, name: &Ident) -> Result<()> {
        if self.by_hand {
            return match self.motion {
                Some(_) => {
                    Err(Error::new_spanned(name, "the body of a `by_hand` kind has no ranges; write `body`"))
                }
                None => Ok(()),
            };
        }
        if self.has_body && self.motion.is_none() {
            return Err(Error::new_spanned(
                name,
                "a body needs its ranges: `body(reach = 100.0, speed = 50.0)`",
            ));
        }
        if !self.has_body && self.published().next().is_none() {
            return Err(Error::new_spanned(name, "a kind needs a body or a `#[field]`, or else `by_hand`"));
        }
        for (_, attribute) in self.published() {
            let Some(rate) = &attribute.rate else { continue };
            let is_the_rate = |(other, its): (&EntityField<'_>, &FieldAttribute)| {
                *other.ident == rate.to_token_stream().to_string() && its.audience == attribute.audience
            };
            if !self.published().any(is_the_rate) {
                return Err(Error::new_spanned(rate, "a rate is another `#[field]` with the same audience"));
            }
        }
        Ok(())
    }
}

impl Motion {
    fn parse(arguments: Vec<(Argument, Span)>, span: Span) -> Result<Self> {
        let wrong = |span| {
            Error::new(
                span,
                "write `body(reach = METRES, speed = TOP_SPEED)`, and perhaps `upright` or `gravity = …`",
            )
        };
        let mut reach = None;
        let mut speed = None;
        let mut turns = true;
        let mut gravity = None;
        for (argument, span) in arguments {
            match argument {
                Argument::Setting(name, value) if name == "reach" => reach = Some(value),
                Argument::Setting(name, value) if name == "speed" => speed = Some(value),
                Argument::Setting(name, value) if name == "gravity" => gravity = Some(value),
                Argument::Word(word) if word == "upright" => turns = false,
                _ => return Err(wrong(span)),
            }
        }
        Ok(Self {
            reach: reach.ok_or_else(|| wrong(span))?,
            speed: speed.ok_or_else(|| wrong(span))?,
            turns,
            gravity,
        })
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
