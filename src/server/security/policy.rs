//! One reading of the web configuration, and whom it lets in.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use rustls::pki_types::CertificateDer;

use super::passwords::Passwords;
use super::schema::{self, Fault, HttpConfig, TlsConfig, WebConfig};
use super::sources::Sources;
use super::tls::Tls;
use crate::config::yaml::Source;
use crate::server::connection::Connection;

/// The headers that the toolkit lets one set, with their allowed values if those are fixed.
const HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

/// How a request arrived.
pub enum Channel {
    Plain,
    Tls { client_chain: Vec<CertificateDer<'static>> },
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    NeedsTls,
    Certificate,
    Password,
}

/// The default lets everyone in.
#[derive(Default)]
pub struct Policy {
    tls: Option<Tls>,
    passwords: Passwords,
    /// Added to every response.
    pub headers: HeaderMap,
}

impl Policy {
    pub(super) fn load(file: &Path, sources: &mut Sources, current: &Self) -> anyhow::Result<Self> {
        sources.watch(file);
        let source = Source::read(file)?;
        let folder = file.parent().unwrap_or(file);
        let policy = Self::build(schema::parse(&source)?, folder, sources, current)
            .map_err(|fault| fault.in_file(&source))?;
        // A file caught half-written is often valid, and must not open the door.
        if let Some(protection) = policy.dropped_protection(current) {
            bail!("{}: turning off {protection} takes a restart", file.display());
        }
        Ok(policy)
    }

    fn build(
        config: WebConfig,
        folder: &Path,
        sources: &mut Sources,
        current: &Self,
    ) -> Result<Self, Fault> {
        let tls = config.tls_server_config.filter(|tls| *tls != TlsConfig::default());
        Ok(Self {
            tls: tls.map(|tls| Tls::new(&tls, folder, sources)).transpose()?,
            passwords: current.passwords.renew(config.basic_auth_users.unwrap_or_default())?,
            headers: headers(config.http_server_config.unwrap_or_default())?,
        })
    }

    fn dropped_protection(&self, current: &Self) -> Option<&'static str> {
        let mut pairs = current.protections().into_iter().zip(self.protections());
        pairs.find_map(|((name, before), (_, now))| (before && !now).then_some(name))
    }

    fn protections(&self) -> [(&'static str, bool); 4] {
        let tls = self.tls.as_ref();
        [
            ("TLS", tls.is_some()),
            ("client certificates", tls.is_some_and(Tls::requires_certificate)),
            ("client_allowed_sans", tls.is_some_and(Tls::restricts_names)),
            ("basic authentication", self.passwords.are_required()),
        ]
    }

    pub fn tls_config(&self) -> Option<Arc<rustls::ServerConfig>> {
        self.tls.as_ref().map(|tls| Arc::clone(&tls.config))
    }

    /// Asked for each request, since a connection can outlive the rules it was accepted under.
    pub async fn admit(
        &self,
        channel: &Channel,
        headers: &HeaderMap,
        connection: &Connection,
    ) -> Result<(), Refusal> {
        if let Some(tls) = &self.tls {
            let Channel::Tls { client_chain } = channel else {
                return Err(Refusal::NeedsTls);
            };
            if let Err(cause) = tls.check_client(client_chain) {
                log::debug!("refusing the certificate from {}: {cause}", connection.address);
                return Err(Refusal::Certificate);
            }
        }
        let accepted = self.passwords.accept(headers, &connection.address_gate).await;
        accepted.then_some(()).ok_or(Refusal::Password)
    }
}

fn headers(config: HttpConfig) -> Result<HeaderMap, Fault> {
    if config.http2 == Some(true) {
        return Err(Fault::at(&["http_server_config", "http2"], "HTTP/2 is not supported"));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in config.headers.unwrap_or_default() {
        let parsed = header(&name, &value)
            .map_err(|cause| Fault::at(&["http_server_config", "headers", &name], cause))?;
        headers.extend(parsed);
    }
    Ok(headers)
}

/// A blank value sets nothing.
fn header(name: &str, value: &str) -> anyhow::Result<Option<(HeaderName, HeaderValue)>> {
    let (_, allowed) = HEADERS.iter().find(|(known, _)| *known == name).with_context(|| {
        format!("expected one of {}", HEADERS.map(|(known, _)| known).join(", "))
    })?;
    match value.trim() {
        "" => Ok(None),
        value if allowed.is_empty() || allowed.contains(&value) => {
            Ok(Some((name.parse()?, value.parse()?)))
        }
        _ => bail!("expected {}", allowed.join(" or ")),
    }
}
