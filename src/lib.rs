//! Counts failures in Kubernetes control-plane logs and serves them to Prometheus.
//!
//! Data flows one way: [`tail`] → [`record`] → [`matcher`] → [`metrics`] → [`server`].
//! [`pipeline`] joins the middle three for [`daemon`] and [`scan`]. The library exists for the
//! binary, its tests and its fuzz targets, and promises no stable interface.

mod base64_bytes;
pub mod cli;
pub mod config;
pub mod daemon;
mod logging;
pub mod matcher;
pub mod metrics;
pub mod pipeline;
pub mod record;
pub mod scan;
pub mod server;
pub mod state;
pub mod tail;
mod words;
