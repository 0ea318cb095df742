//! The page at `/`.

use super::VERSION;
use super::engine::Engine;

pub fn page(engine: &Engine) -> String {
    let state = if engine.is_ready() {
        "ready"
    } else {
        "reading history"
    };
    let sources = engine
        .inputs
        .sources()
        .filter(|source| !source.name.is_empty())
        .count();
    format!(
        "<!doctype html><title>kubelog-exporter</title><p>{VERSION}, {state}, {sources} sources. <a href=\"metrics\">Metrics</a>"
    )
}
