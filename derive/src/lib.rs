//! The derives `Replicate`, `State` and `Input`. `tickwire-sim` exports and documents them.

mod attributes;
mod dimension;
mod input;
mod replicate;
mod state;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use syn::DeriveInput;

use self::dimension::Dimension;

fn derive(
    item: TokenStream,
    expand: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(item).and_then(|item| expand(&item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct a kind of entity.
#[proc_macro_derive(Replicate, attributes(replicate, field, predict, server))]
pub fn derive_replicate(item: TokenStream) -> TokenStream {
    derive(item, |item| replicate::expand(item, Dimension::Two))
}

/// The same in 3D.
#[proc_macro_derive(Replicate3d, attributes(replicate, field, predict, server))]
pub fn derive_replicate_3d(item: TokenStream) -> TokenStream {
    derive(item, |item| replicate::expand(item, Dimension::Three))
}

/// Makes a game's state one that clients predict with its own `step`.
#[proc_macro_derive(State, attributes(predict, level, server))]
pub fn derive_state(item: TokenStream) -> TokenStream {
    derive(item, |item| state::expand(item, Dimension::Two))
}

/// The same in 3D.
#[proc_macro_derive(State3d, attributes(predict, level, server))]
pub fn derive_state_3d(item: TokenStream) -> TokenStream {
    derive(item, |item| state::expand(item, Dimension::Three))
}

/// Makes a struct what a player holds.
#[proc_macro_derive(Input, attributes(field))]
pub fn derive_input(item: TokenStream) -> TokenStream {
    derive(item, input::expand)
}
