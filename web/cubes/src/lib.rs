//! The wasm module of cubes. It is apart from the 2D games', so that neither loads the other's Rapier.

tickwire_web::export_games!(tickwire_cubes::Cubes);
