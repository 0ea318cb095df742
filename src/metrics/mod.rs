//! Bounded series and their encoding.

mod family;
pub mod own;
mod page;
mod registry;
#[cfg(test)]
mod tests;

pub use family::{Family, Series};
pub use page::{Format, Gauge};
pub use registry::{Counts, Registry, label_value};
