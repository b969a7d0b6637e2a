//! The wasm module of the page's real-time games. They share one, so that Rapier loads once.

tickwire_web::export_games!(tickwire_drones::Drones, tickwire_fruit::FruitMerge);
