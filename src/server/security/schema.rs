//! The exporter toolkit's file format.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Deserialize;

use crate::config::yaml::Source;
use crate::matcher::Step;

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

pub fn parse(source: &Source) -> anyhow::Result<WebConfig> {
    // Only `Value` objects to a repeated key; a map would silently keep the last.
    source.parse::<serde_yaml::Value>()?;
    source.parse::<Option<WebConfig>>().map(Option::unwrap_or_default)
}

/// A value that parsed but cannot be used.
pub struct Fault {
    path: Vec<Step>,
    cause: String,
}

impl Fault {
    pub fn at(keys: &[&str], cause: impl Display) -> Self {
        Self {
            path: keys.iter().map(|key| Step::Key(key.to_string())).collect(),
            cause: format!("{}: {cause}", keys.join(".")),
        }
    }

    pub fn in_file(&self, source: &Source) -> anyhow::Error {
        source.error_at(&self.path, &self.cause)
    }
}
