//! Which of the two physics engines a derive is for.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// As tokens, it is the module that has this dimension's `Physics`, `typed` and `prelude`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Two,
    Three,
}

impl Dimension {
    /// The names that a body takes in its entity's JSON and in its view.
    pub fn body_names(self) -> &'static [&'static str] {
        match self {
            Self::Two => &["x", "y", "vx", "vy", "ay", "angle", "spin", "position", "velocity"],
            Self::Three => {
                &["x", "y", "z", "vx", "vy", "vz", "ay", "rotation", "spin", "position", "velocity"]
            }
        }
    }
}

impl ToTokens for Dimension {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Two => quote!(::tickwire_sim),
            Self::Three => quote!(::tickwire_sim::three_d),
        });
    }
}
