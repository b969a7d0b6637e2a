//! A real server and real clients on loopback sockets. Tests wait for outcomes, and never time them.

// The tests that signal processes and start Valkey need Unix, and alone use parts of the harness.
#![cfg_attr(not(unix), allow(dead_code))]

mod admin;
mod backend;
#[cfg(unix)]
mod cluster;
mod computers;
mod games;
mod harness;
mod inspector;
mod isolation;
mod keys;
mod large_states;
#[cfg(unix)]
mod ledger;
mod nat;
#[cfg(unix)]
mod node;
mod protocol;
mod proxy;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod restart;
mod roaming;
mod rooms;
#[cfg(unix)]
mod seats;
mod sessions;
#[cfg(unix)]
mod shards;
mod storage;
mod stranger;
#[cfg(unix)]
mod tables;
#[cfg(unix)]
mod valkey;
#[cfg(unix)]
mod watchdog;
mod web;
