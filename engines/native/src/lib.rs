//! The stock native library. It has no game's rules, and follows any game by its schema.

tickwire_c::export_games!();
