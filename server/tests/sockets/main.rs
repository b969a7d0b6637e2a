//! A real server and real clients on loopback sockets. Tests wait for outcomes, and never time them.

mod backend;
mod games;
mod harness;
mod isolation;
mod nat;
mod protocol;
mod rooms;
mod sessions;
mod stranger;
mod web;
