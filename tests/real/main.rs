//! End-to-end tests against other programs, which `.ci/install` provides.

#![allow(clippy::unwrap_used)]

mod journal;
#[path = "../support/mod.rs"]
mod support;

mod backfill;
mod faults;
mod first_burst;
mod limits;
mod soak;
mod status_page;
mod web_config;
