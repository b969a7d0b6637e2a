//! Maths that gives the same bits on every platform.
//!
//! `+`, `-`, `*`, `/` and `sqrt` are exact everywhere. The standard library's `sin`, `atan2`, `powf`
//! and the like call the platform, and must not reach a game's state.

pub use libm::{
    atan2f as atan2, cosf as cos, expf as exp, logf as ln, powf as pow, sincosf as sin_cos, sinf as sin,
};
pub use tickwire_proto::snapshot::wrap_angle;
