//! End-to-end tests that need nothing but Rust.

#![allow(clippy::unwrap_used)]

mod journal;
#[path = "../support/mod.rs"]
mod support;

mod http;
mod web_config;
