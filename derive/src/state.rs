//! `#[derive(State)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, GenericArgument, Ident, PathArguments, Result, Type};

use crate::attributes::{arguments, named_fields, only_attribute, wire_name};
use crate::dimension::Dimension;

/// A table's number in a set is one byte.
const MAX_TABLES: usize = 256;

#[derive(Default)]
struct Parts<'a> {
    physics: Vec<&'a Ident>,
    /// Each with the type of its entities.
    tables: Vec<(&'a Ident, &'a Type)>,
    predicted: Vec<&'a Ident>,
    server: Vec<&'a Ident>,
}

/// The last name in a type's path, with its first argument.
fn type_name(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => match arguments.args.first() {
            Some(GenericArgument::Type(argument)) => Some(argument),
            _ => None,
        },
        _ => None,
    };
    Some((last.ident.to_string(), argument))
}

fn sort_fields(item: &DeriveInput) -> Result<Parts<'_>> {
    let mut parts = Parts::default();
    for (ident, field) in named_fields(item)? {
        match (only_attribute(field, &["predict", "level", "server"])?, type_name(&field.ty)) {
            (Some(attribute), _) if !arguments(attribute)?.is_empty() => {
                return Err(Error::new_spanned(
                    attribute,
                    "a state has no owner, so this takes no arguments",
                ));
            }
            (Some(attribute), _) if attribute.path().is_ident("predict") => parts.predicted.push(ident),
            (Some(attribute), _) if attribute.path().is_ident("server") => parts.server.push(ident),
            (Some(_), _) => {}
            (None, Some((name, None))) if name == "Physics" => parts.physics.push(ident),
            (None, Some((name, Some(kind)))) if name == "Table" || name == "Global" => {
                parts.tables.push((ident, kind));
            }
            (None, _) => {
                let why = format!(
                    "say who has `{ident}`: `#[predict]` sends it to every player, `#[level]` is for what `new` \
                     builds alike on both sides, and `#[server]` keeps it on the server"
                );
                return Err(Error::new_spanned(ident, why));
            }
        }
    }
    Ok(parts)
}

pub fn expand(item: &DeriveInput, dimension: Dimension) -> Result<TokenStream> {
    let name = &item.ident;
    let Parts { physics, tables, predicted, server } = sort_fields(item)?;
    let [physics] = physics[..] else {
        return Err(Error::new_spanned(name, "a state needs exactly one field of type `Physics`"));
    };
    if tables.len() > MAX_TABLES {
        return Err(Error::new_spanned(name, format!("a state has at most {MAX_TABLES} tables")));
    }
    let (table_fields, kinds): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
    let described = kinds.iter().map(|kind| {
        quote_spanned!(kind.span()=> <#kind as #dimension::typed::Describe<Self::Config>>::kind(config))
    });
    let server_names = server.iter().map(|ident| wire_name(ident));
    let server_indices = 0..server.len();

    let partial_world = partial_world(name, dimension);

    Ok(quote! {
        #partial_world

        #[automatically_derived]
        impl #dimension::typed::State for #name {
            type Config = <Self as ::tickwire_sim::Game>::Config;

            fn unsent_fields() -> (&'static [&'static str], ::std::vec::Vec<::std::string::String>) {
                let mut of_tables = ::std::vec::Vec::new();
                #(for field in <#kinds as #dimension::typed::Replicate>::UNSENT {
                    of_tables.push(::std::format!("{}.{field}", <#kinds as #dimension::typed::Replicate>::KIND));
                })*
                (&[#(#server_names),*], of_tables)
            }

            fn table_kinds(config: &Self::Config) -> ::std::vec::Vec<::tickwire_sim::Kind> {
                let mut kinds = ::std::vec::Vec::new();
                #(kinds.extend(#described);)*
                kinds
            }

            fn parts(&self) -> (&#dimension::Physics, ::std::vec::Vec<&dyn #dimension::typed::AnyTable>) {
                (&self.#physics, ::std::vec![#(&self.#table_fields),*])
            }

            fn parts_mut(
                &mut self,
            ) -> (&mut #dimension::Physics, ::std::vec::Vec<&mut dyn #dimension::typed::AnyTable>) {
                (&mut self.#physics, ::std::vec![#(&mut self.#table_fields),*])
            }

            fn write_fields(&self, member: &mut ::tickwire_sim::MemberWriter<'_>) {
                #(member.put(&self.#predicted);)*
            }

            fn read_fields(
                &mut self,
                member: &mut ::tickwire_sim::MemberReader<'_>,
            ) -> ::core::result::Result<(), ::tickwire_sim::ProtocolError> {
                #(self.#predicted = member.take()?;)*
                Ok(())
            }

            fn forget_field(&mut self, index: usize, level: &Self) {
                #(if index == #server_indices {
                    self.#server = ::core::clone::Clone::clone(&level.#server);
                })*
            }
        }
    })
}

fn partial_world(name: &Ident, dimension: Dimension) -> TokenStream {
    let typed = quote!(<Self as #dimension::typed::TypedWorld>);
    quote! {
        const _: () = {
            use ::std::option::Option;
            use ::std::string::String;
            use ::std::vec::Vec;
            use ::tickwire_sim as sim;

            #[automatically_derived]
            impl sim::PartialWorld for #name {
                type Config = <Self as sim::Game>::Config;

                fn kinds(config: &<Self as sim::Game>::Config) -> Vec<sim::Kind> {
                    #typed::kinds(config)
                }
                fn publish_kinds(
                    &self,
                    team: &dyn Fn(sim::Seat) -> Option<sim::Team>,
                    needs_values: bool,
                    entities: &mut sim::Entities,
                ) {
                    #typed::publish_kinds(self, team, needs_values, entities);
                }
                fn physics_fingerprint() -> u64 {
                    #typed::physics_fingerprint()
                }
                fn attach_level(&mut self, seed: Option<u64>, build: &dyn Fn(u64) -> Self) -> bool {
                    #typed::attach_level(self, seed, build)
                }
                fn after_step(&mut self, tick: sim::Tick) {
                    #typed::after_step(self, tick);
                }
                fn owners(&self) -> Vec<(sim::Seat, sim::EntityId)> {
                    #typed::owners(self)
                }
                fn write_set(&self, set: &mut sim::SetWriter<'_>) {
                    #typed::write_set(self, set);
                }
                fn clear(&mut self) {
                    #typed::clear(self);
                }
                fn level_hash(&self) -> u64 {
                    #typed::level_hash(self)
                }
                fn read_set(&mut self, set: &sim::SetReader<'_>) -> ::core::result::Result<(), sim::ProtocolError> {
                    #typed::read_set(self, set)
                }
                fn leads(&self, seats: &[sim::Seat]) -> Vec<(sim::EntityId, f32)> {
                    #typed::leads(self, seats)
                }
                fn gap_between(&self, first: &sim::Entity, second: &sim::Entity) -> Option<f32> {
                    #typed::gap_between(self, first, second)
                }
                fn unsent() -> Vec<String> {
                    #typed::unsent()
                }
                fn forget(&mut self, index: usize, level: &Self) {
                    #typed::forget(self, index, level);
                }
            }
        };
    }
}
