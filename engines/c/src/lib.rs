//! Tickwire's client behind a C API. `tickwire.h` is written from this crate's functions and their comments.
//!
//! The crate is no library by itself: [`export_games!`] makes one of it.

#![allow(unsafe_code, reason = "a C API exports symbols, and reads its callers' memory")]

#[cfg(all(panic = "abort", not(doc)))]
compile_error!("Tickwire's C API turns panics into errors, so its profile cannot have `panic = \"abort\"`");

mod events;
mod handles;
mod join;
mod memory;
mod queries;
mod requests;
mod room;
mod scene;
mod stats;
mod status;

pub use tickwire_sim::Games;

/// Changes whenever a program that was compiled with the old header would misread the library.
pub const TICKWIRE_ABI_VERSION: u32 = 1;

/// The `TICKWIRE_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_abi_version() -> u32 {
    TICKWIRE_ABI_VERSION
}

/// Makes a `cdylib` or `staticlib` crate Tickwire's native library, with the rules of these games in it. It
/// predicts them, and plays them offline. Any other game it follows by the server's schema.
///
/// ```ignore
/// tickwire_c::export_games!(my_game::Race);
/// ```
#[macro_export]
macro_rules! export_games {
    ($($game:ty),* $(,)?) => {
        // SAFETY: the name is Tickwire's own, and `tickwire_c` declares it with this signature.
        #[unsafe(no_mangle)]
        fn tickwire_exported_games() -> $crate::Games {
            $crate::Games::new()$(.with::<$game>())*
        }
    };
}
