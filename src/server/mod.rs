//! The HTTP endpoint.

mod request;

pub use request::{Request, Scraper};
