//! What a request's headers ask for. Anything malformed falls back to the default.

use std::time::Duration;

use hyper::HeaderMap;
use hyper::header::{ACCEPT, ACCEPT_ENCODING, HeaderName};

use crate::metrics::Format;

const SCRAPE_TIMEOUT: &str = "x-prometheus-scrape-timeout-seconds";
/// Prometheus's own default.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MIN_TIMEOUT_SECONDS: f64 = 0.1;
const MAX_TIMEOUT_SECONDS: f64 = 30.0;

/// OpenMetrics has to be asked for by name; every client reads the classic format.
pub fn format(headers: &HeaderMap) -> Format {
    let classic = quality(headers, &ACCEPT, &["text/plain", "text/*", "*/*"]);
    let open_metrics = quality(headers, &ACCEPT, &["application/openmetrics-text"]);
    if open_metrics > 0.0 && open_metrics >= classic {
        Format::OpenMetrics
    } else {
        Format::Classic
    }
}

pub fn content_type(format: Format) -> &'static str {
    match format {
        Format::Classic => "text/plain; version=0.0.4; charset=utf-8",
        Format::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
    }
}

pub fn wants_gzip(headers: &HeaderMap) -> bool {
    let gzip = quality(headers, &ACCEPT_ENCODING, &["gzip", "*"]);
    gzip > 0.0 && gzip >= quality(headers, &ACCEPT_ENCODING, &["identity"])
}

/// How long the client will wait, if it is a scraper.
pub fn scrape_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(SCRAPE_TIMEOUT)?.to_str().unwrap_or_default();
    Some(match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => {
            Duration::from_secs_f64(seconds.clamp(MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS))
        }
        _ => DEFAULT_TIMEOUT,
    })
}

/// The q-value of the first of `names` that the header lists, so the most specific goes first.
fn quality(headers: &HeaderMap, header: &HeaderName, names: &[&str]) -> f32 {
    let best_for = |name: &&str| {
        let values = headers.get_all(header).iter().filter_map(|value| value.to_str().ok());
        values
            .flat_map(|value| value.split(','))
            .filter_map(|item| item_quality(item, name))
            .reduce(f32::max)
    };
    names.iter().find_map(best_for).unwrap_or(0.0)
}

fn item_quality(item: &str, name: &str) -> Option<f32> {
    let mut parts = item.split(';').map(str::trim);
    if !parts.next()?.eq_ignore_ascii_case(name) {
        return None;
    }
    match parts.find_map(|part| part.strip_prefix("q=").or_else(|| part.strip_prefix("Q="))) {
        Some(text) => text.parse().ok().filter(|quality| (0.0..=1.0).contains(quality)),
        None => Some(1.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(name: &'static str, value: &str) -> HeaderMap {
        HeaderMap::from_iter([(
            HeaderName::from_static(name),
            value.as_bytes().try_into().unwrap(),
        )])
    }

    #[test]
    fn the_format_follows_q_values() {
        use Format::{Classic, OpenMetrics};
        for (accept, expected) in [
            ("*/*", Classic),
            ("text/html,application/xml;q=0.9,*/*;q=0.8", Classic),
            ("application/json", Classic),
            ("Application/OpenMetrics-Text", OpenMetrics),
            ("application/openmetrics-text;q=0", Classic),
            ("application/openmetrics-text;q=NaN", Classic),
            ("application/openmetrics-text; q=0.3, text/plain; q=0.4", Classic),
            ("application/openmetrics-text;q=0.3,text/plain;q=0.1,*/*", OpenMetrics),
            (
                "application/vnd.google.protobuf;q=0.7,\
                 application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,\
                 text/plain;version=0.0.4;q=0.3,*/*;q=0.2",
                OpenMetrics,
            ),
        ] {
            assert_eq!(format(&headers("accept", accept)), expected, "{accept}");
        }
        assert_eq!(format(&HeaderMap::new()), Classic);
    }

    #[test]
    fn gzip_follows_q_values() {
        for (accept, expected) in [
            ("gzip", true),
            ("br, GZIP;q=0.5", true),
            ("*", true),
            ("", false),
            ("identity", false),
            ("gzip;q=0, *", false),
            ("gzip;q=0.5, identity", false),
        ] {
            assert_eq!(wants_gzip(&headers("accept-encoding", accept)), expected, "{accept}");
        }
    }

    #[test]
    fn any_timeout_gives_a_sane_duration() {
        let millis = |text| scrape_timeout(&headers(SCRAPE_TIMEOUT, text)).unwrap().as_millis();
        assert_eq!(["2.5", "1e-300", "1e300", "inf"].map(millis), [2500, 100, 30_000, 30_000]);
        assert_eq!(["NaN", "-1", "0", "", "soon", "é"].map(millis), [10_000; 6]);
        assert_eq!(scrape_timeout(&HeaderMap::new()), None);
    }
}
