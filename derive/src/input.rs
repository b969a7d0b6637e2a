//! `#[derive(Input)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Result};

use crate::attributes::{Audience, FieldAttribute, Form, named_fields, only_attribute, wire_name};

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let mut visits = Vec::new();
    let mut private = Vec::new();
    for (ident, field) in named_fields(item)? {
        let name = wire_name(ident);
        let ty = &field.ty;
        let Some(attribute) = only_attribute(field, &["field"])? else {
            let why =
                format!("`{name}` needs `#[field]` if it is a button, or else `#[field(…)]` with its range");
            return Err(Error::new_spanned(ident, why));
        };
        let FieldAttribute { form, audience, rate, tolerance } = FieldAttribute::parse(attribute)?;
        if rate.is_some() || tolerance.is_some() || audience == Audience::Team {
            return Err(Error::new_spanned(
                attribute,
                "an input's field has no `rate`, `tolerance` or `team`",
            ));
        }
        if audience == Audience::Owner {
            private.push(ident);
        }
        visits.push(match form {
            Form::Number { range, step } => {
                quote_spanned!(ty.span()=> fields.number(#name, &mut self.#ident, #range, #step);)
            }
            Form::Angle { bits } => quote_spanned!(ty.span()=> fields.angle(#name, &mut self.#ident, #bits);),
            Form::Integer { range } => {
                quote_spanned!(ty.span()=> fields.whole_number::<#ty>(#name, &mut self.#ident, #range);)
            }
            Form::Plain => quote_spanned!(ty.span()=> fields.button(#name, &mut self.#ident);),
            Form::Vector { .. } | Form::Rotation { .. } => {
                return Err(Error::new_spanned(
                    attribute,
                    "an input holds single numbers and angles; give each a field",
                ));
            }
            Form::Text { .. } => {
                return Err(Error::new_spanned(attribute, "text cannot be held; send it in a command"));
            }
        });
    }

    let name = &item.ident;
    Ok(quote! {
        #[automatically_derived]
        impl ::tickwire_sim::Input for #name {
            fn fields(&mut self, fields: &mut ::tickwire_sim::Fields<'_>) {
                #(#visits)*
            }

            fn public(&self) -> Self {
                let mut public = ::core::clone::Clone::clone(self);
                #(public.#private = <Self as ::core::default::Default>::default().#private;)*
                public
            }
        }
    })
}
