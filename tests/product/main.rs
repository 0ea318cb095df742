//! End-to-end tests that need nothing but Rust.

#![allow(clippy::unwrap_used)]

mod journal;
#[path = "../support/mod.rs"]
mod support;

mod following;
mod http;
mod model;
mod recordings;
mod reload;
mod scan;
mod state;
mod status;
mod web_config;
