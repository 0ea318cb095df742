//! Counts failures in Kubernetes control-plane logs and serves them to Prometheus.

pub mod metrics;
pub mod server;
pub mod tail;
