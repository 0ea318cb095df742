//! The exporter toolkit's file format, and the line that a fault in it is on.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebConfig {
    pub tls_server_config: Option<TlsConfig>,
    pub http_server_config: Option<HttpConfig>,
    pub basic_auth_users: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub cert: Option<String>,
    pub cert_file: Option<String>,
    pub key: Option<String>,
    pub key_file: Option<String>,
    pub client_ca: Option<String>,
    pub client_ca_file: Option<String>,
    pub client_auth_type: Option<String>,
    pub client_allowed_sans: Option<Vec<String>>,
    pub min_version: Option<Version>,
    pub max_version: Option<Version>,
    pub cipher_suites: Option<Vec<String>>,
    pub prefer_server_cipher_suites: Option<bool>,
    pub curve_preferences: Option<Vec<Curve>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, PartialOrd)]
#[serde(rename_all = "UPPERCASE")]
pub enum Version {
    Tls12,
    Tls13,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Curve {
    CurveP256,
    CurveP384,
    X25519,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpConfig {
    pub http2: Option<bool>,
    pub headers: Option<BTreeMap<String, String>>,
}

pub fn parse(text: &str) -> serde_yaml::Result<WebConfig> {
    // Only `Value` objects to a repeated key; a map would silently keep the last.
    serde_yaml::from_str::<serde_yaml::Value>(text)?;
    serde_yaml::from_str::<Option<WebConfig>>(text).map(Option::unwrap_or_default)
}

/// A value that parsed but cannot be used.
pub struct Fault {
    keys: Vec<String>,
    cause: String,
}

impl Fault {
    pub fn at(keys: &[&str], cause: impl Display) -> Self {
        Self {
            keys: keys.iter().map(ToString::to_string).collect(),
            cause: cause.to_string(),
        }
    }

    /// Words the fault as the parser words its own, with the place in `text`.
    pub fn describe(&self, text: &str) -> String {
        let stopped = StopAt(&self.keys).deserialize(serde_yaml::Deserializer::from_str(text));
        let place = stopped.err().and_then(|error| error.location());
        let place = place.map(|at| format!(" at line {} column {}", at.line(), at.column()));
        format!(
            "{}: {}{}",
            self.keys.join("."),
            self.cause,
            place.unwrap_or_default()
        )
    }
}

/// Follows keys down a document and fails at their value, since only errors carry a location.
struct StopAt<'a>(&'a [String]);

impl<'de> DeserializeSeed<'de> for StopAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for StopAt<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (wanted, rest) = self.0.split_first().ok_or_else(|| Error::custom("found"))?;
        while let Some(key) = map.next_key::<String>()? {
            if key == *wanted {
                return map.next_value_seed(StopAt(rest));
            }
            map.next_value::<IgnoredAny>()?;
        }
        Err(Error::custom("absent"))
    }
}
