//! `#[derive(Replicate)]`.

mod model;
mod published;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Result};

use self::model::{Entity, EntityField, Motion, Sending};
use crate::attributes::{Audience, wire_name};
use crate::dimension::Dimension;

pub fn expand(item: &DeriveInput, dimension: Dimension) -> Result<TokenStream> {
    let entity = Entity::parse(item, dimension)?;
    let name = &item.ident;
    let kind = &entity.kind;
    let by_hand = entity.by_hand;
    let motion = match &entity.motion {
        Some(Motion { turns, gravity, .. }) => {
            let gravity = gravity.as_ref().map_or(quote!(None), |gravity| quote!(Some(#gravity)));
            quote!(Some(#dimension::typed::Motion { turns: #turns, gravity: #gravity }))
        }
        None => quote!(None),
    };
    let build_body = if entity.has_body { quote!(Some(#dimension::Body::build(self))) } else { quote!(None) };
    let unsent: Vec<_> =
        entity.fields.iter().filter(|field| matches!(field.sending, Sending::Never)).collect();
    let unsent_names = unsent.iter().map(|field| wire_name(field.ident));
    let unsent_idents = unsent.iter().map(|field| field.ident);
    let unsent_indices = 0..unsent.len();
    let writes = entity.fields.iter().map(write);
    let reads = entity.fields.iter().map(read);
    let published::Published { describe, view_struct, view_type, view, publish } =
        published::expand(item, &entity);

    Ok(quote! {
        #view_struct
        #describe

        #[automatically_derived]
        impl ::tickwire_sim::Viewed for #name {
            type View = #view_type;

            fn view(entity: &::tickwire_sim::Entity) -> Option<Self::View> {
                if entity.kind().name() != #kind {
                    return None;
                }
                #view
            }
        }

        #[automatically_derived]
        impl #dimension::typed::Replicate for #name {
            const KIND: &'static str = #kind;
            const MOTION: Option<#dimension::typed::Motion> = #motion;
            const IS_PUBLISHED_BY_HAND: bool = #by_hand;
            const UNSENT: &'static [&'static str] = &[#(#unsent_names),*];

            fn build_body(
                &self,
            ) -> Option<(
                #dimension::prelude::RigidBodyBuilder,
                #dimension::prelude::ColliderBuilder,
            )> {
                #build_body
            }

            fn publish(&self, entity: &mut ::tickwire_sim::Entity) {
                #publish
            }

            fn write(&self, audience: ::tickwire_sim::Visibility, member: &mut ::tickwire_sim::MemberWriter<'_>) {
                #(#writes)*
            }

            fn read(
                audience: ::tickwire_sim::Visibility,
                member: &mut ::tickwire_sim::MemberReader<'_>,
            ) -> ::core::result::Result<Self, ::tickwire_sim::ProtocolError> {
                Ok(Self { #(#reads),* })
            }

            fn forget(&mut self, index: usize) {
                #(if index == #unsent_indices {
                    self.#unsent_idents = ::core::default::Default::default();
                })*
            }
        }
    })
}

/// Whether the client, whose narrowest audience is `audience`, is in a field's.
fn is_in(field: Audience) -> Option<TokenStream> {
    match field {
        Audience::Everyone => None,
        Audience::Team => Some(quote!(audience != ::tickwire_sim::Visibility::Everyone)),
        Audience::Owner => Some(quote!(audience == ::tickwire_sim::Visibility::Owner)),
    }
}

fn write(field: &EntityField<'_>) -> TokenStream {
    let ident = field.ident;
    let put = quote_spanned!(field.ty.span()=> member.put(&self.#ident););
    match field.audience().map(is_in) {
        Some(Some(is_in)) => quote!(if #is_in { #put }),
        Some(None) => put,
        None => TokenStream::new(),
    }
}

fn read(field: &EntityField<'_>) -> TokenStream {
    let ident = field.ident;
    let take = quote_spanned!(field.ty.span()=> member.take()?);
    let default = quote_spanned!(field.ty.span()=> ::core::default::Default::default());
    match field.audience().map(is_in) {
        Some(Some(is_in)) => quote!(#ident: if #is_in { #take } else { #default }),
        Some(None) => quote!(#ident: #take),
        None => quote!(#ident: #default),
    }
}
