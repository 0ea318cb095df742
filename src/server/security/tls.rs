//! `tls_server_config`, on rustls.

use std::fmt::Display;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::{RootCertStore, ServerConfig, SupportedCipherSuite};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::{SubjectAltName, name::GeneralName};

use super::schema::{Curve, Fault, TlsConfig, Version};
use super::sources::Sources;

pub struct Tls {
    pub config: Arc<ServerConfig>,
    verifier: Arc<dyn ClientCertVerifier>,
    allowed_names: Option<Vec<String>>,
}

impl Tls {
    pub fn new(config: &TlsConfig, folder: &Path, sources: &mut Sources) -> Result<Self, Fault> {
        let mut read = |name, inline, file| Pem::read(name, inline, file, folder, sources);
        let missing = |name| fault(name, format!("one of {name} and {name}_file is needed"));
        let cert = read("cert", &config.cert, &config.cert_file)?.ok_or_else(|| missing("cert"))?;
        let key = read("key", &config.key, &config.key_file)?.ok_or_else(|| missing("key"))?;
        let client_ca = read("client_ca", &config.client_ca, &config.client_ca_file)?;

        let provider = Arc::new(provider(config)?);
        let verifier = verifier(config, client_ca, &provider)?;
        let allowed = config.min_version.unwrap_or(Version::Tls12)
            ..=config.max_version.unwrap_or(Version::Tls13);
        let versions: Vec<_> =
            [(Version::Tls13, &rustls::version::TLS13), (Version::Tls12, &rustls::version::TLS12)]
                .into_iter()
                .filter_map(|(name, version)| allowed.contains(&name).then_some(version))
                .collect();
        let mut server = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions)
            .map_err(|_| fault("min_version", "is above max_version"))?
            .with_client_cert_verifier(Arc::clone(&verifier))
            .with_single_cert(cert.certificates()?, key.private_key()?)
            .map_err(|error| match error {
                rustls::Error::InvalidCertificate(_) => cert.fault(error),
                rustls::Error::InconsistentKeys(_) => key.fault("is not the certificate's key"),
                _ => key.fault(error),
            })?;
        server.ignore_client_order = config.prefer_server_cipher_suites.unwrap_or(true);
        server.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
        // Scrapers keep their connections, so resumption would only cost memory.
        server.session_storage = Arc::new(NoServerSessionStorage {});
        server.send_tls13_tickets = 0;
        let allowed_names = config.client_allowed_sans.clone();
        Ok(Self { config: Arc::new(server), verifier, allowed_names })
    }

    pub fn requires_certificate(&self) -> bool {
        self.verifier.client_auth_mandatory() || self.restricts_names()
    }

    pub fn restricts_names(&self) -> bool {
        self.allowed_names.is_some()
    }

    /// Judges a chain whose key the handshake has already proven.
    pub fn check_client(&self, chain: &[CertificateDer]) -> anyhow::Result<()> {
        let Some((leaf, intermediates)) = chain.split_first() else {
            ensure!(!self.requires_certificate(), "none was sent");
            return Ok(());
        };
        if self.verifier.offer_client_auth() {
            self.verifier.verify_client_cert(leaf, intermediates, UnixTime::now())?;
        }
        if let Some(allowed) = &self.allowed_names {
            let names = alternative_names(leaf)?;
            let is_allowed = names.iter().any(|name| allowed.contains(name));
            ensure!(is_allowed, "none of {names:?} is in client_allowed_sans");
        }
        Ok(())
    }
}

fn fault(key: &str, cause: impl Display) -> Fault {
    Fault::at(&["tls_server_config", key], cause)
}

/// PEM text, given inline under some key or in the file under that key with `_file`.
struct Pem {
    key: String,
    text: String,
}

impl Pem {
    fn read(
        name: &str,
        inline: &Option<String>,
        file: &Option<String>,
        folder: &Path,
        sources: &mut Sources,
    ) -> Result<Option<Self>, Fault> {
        // To the toolkit an empty string is no value.
        let given = |value: &Option<String>| value.clone().filter(|text| !text.is_empty());
        match (given(inline), given(file)) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) => Err(fault(name, format!("cannot be used with {name}_file"))),
            (Some(text), None) => Ok(Some(Self { key: name.into(), text })),
            (None, Some(file)) => {
                let (key, path) = (format!("{name}_file"), folder.join(file));
                match sources.read(&path) {
                    Ok(text) => Ok(Some(Self { key, text })),
                    Err(error) => Err(fault(&key, format!("{}: {error}", path.display()))),
                }
            }
        }
    }

    fn fault(&self, cause: impl Display) -> Fault {
        fault(&self.key, cause)
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, Fault> {
        let parsed: Result<Vec<_>, _> =
            CertificateDer::pem_slice_iter(self.text.as_bytes()).collect();
        let certificates = parsed.ok().filter(|certificates| !certificates.is_empty());
        certificates.ok_or_else(|| self.fault("expected certificates in PEM"))
    }

    /// The parser's error is left out because it may quote the key.
    fn private_key(&self) -> Result<PrivateKeyDer<'static>, Fault> {
        PrivateKeyDer::from_pem_slice(self.text.as_bytes())
            .map_err(|_| self.fault("expected an unencrypted private key in PEM"))
    }
}

fn provider(config: &TlsConfig) -> Result<CryptoProvider, Fault> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, as docs/security.md says"
    )]
    let mut provider = ring::default_provider();
    if let Some(names) = config.cipher_suites.as_ref().filter(|names| !names.is_empty()) {
        // As in Go, the suites of TLS 1.3 are always on.
        provider.cipher_suites.retain(|suite| suite.tls13().is_some());
        for name in names {
            provider.cipher_suites.push(tls12_suite(name)?);
        }
    }
    if let Some(curves) = config.curve_preferences.as_ref().filter(|curves| !curves.is_empty()) {
        let group = |curve: &Curve| match curve {
            Curve::CurveP256 => ring::kx_group::SECP256R1,
            Curve::CurveP384 => ring::kx_group::SECP384R1,
            Curve::X25519 => ring::kx_group::X25519,
        };
        provider.kx_groups = curves.iter().map(group).collect();
    }
    Ok(provider)
}

fn tls12_suite(name: &str) -> Result<SupportedCipherSuite, Fault> {
    let suites = ring::ALL_CIPHER_SUITES.iter().filter(|suite| suite.tls13().is_none());
    suites.clone().find(|suite| suite.suite().as_str() == Some(name)).copied().ok_or_else(|| {
        let known: Vec<_> = suites.filter_map(|suite| suite.suite().as_str()).collect();
        fault("cipher_suites", format!("{name:?} is not one of {}", known.join(", ")))
    })
}

fn verifier(
    config: &TlsConfig,
    client_ca: Option<Pem>,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, Fault> {
    const NEEDS_POLICY: &str = "has no effect without a client_auth_type that verifies";
    if config.client_allowed_sans.as_ref().is_some_and(Vec::is_empty) {
        return Err(fault("client_allowed_sans", "an empty list would refuse every client"));
    }
    let is_optional = match config.client_auth_type.as_deref().unwrap_or_default() {
        "RequireAndVerifyClientCert" => false,
        "VerifyClientCertIfGiven" => true,
        "" | "NoClientCert" => {
            return match (client_ca, &config.client_allowed_sans) {
                (Some(client_ca), _) => Err(client_ca.fault(NEEDS_POLICY)),
                (None, Some(_)) => Err(fault("client_allowed_sans", NEEDS_POLICY)),
                (None, None) => Ok(WebPkiClientVerifier::no_client_auth()),
            };
        }
        other => {
            let known = "NoClientCert, VerifyClientCertIfGiven, RequireAndVerifyClientCert";
            return Err(fault("client_auth_type", format!("{other:?} is not one of {known}")));
        }
    };
    let client_ca =
        client_ca.ok_or_else(|| fault("client_auth_type", "needs client_ca or client_ca_file"))?;
    let mut roots = RootCertStore::empty();
    for certificate in client_ca.certificates()? {
        roots.add(certificate).map_err(|error| client_ca.fault(error))?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
    let builder = if is_optional { builder.allow_unauthenticated() } else { builder };
    builder.build().map_err(|error| client_ca.fault(error))
}

/// The DNS, e-mail, URI and IP names, as text.
fn alternative_names(certificate: &CertificateDer) -> anyhow::Result<Vec<String>> {
    let certificate = x509_cert::Certificate::from_der(certificate)?;
    let extension = certificate.tbs_certificate().get_extension::<SubjectAltName>()?;
    let (_critical, names) = extension.context("it has no subject alternative names")?;
    let text = |name: &GeneralName| match name {
        GeneralName::DnsName(text)
        | GeneralName::Rfc822Name(text)
        | GeneralName::UniformResourceIdentifier(text) => Some(text.to_string()),
        GeneralName::IpAddress(octets) => {
            let v4 = <[u8; 4]>::try_from(octets.as_bytes()).map(IpAddr::from);
            let address = v4.or_else(|_| <[u8; 16]>::try_from(octets.as_bytes()).map(IpAddr::from));
            address.ok().map(|address| address.to_canonical().to_string())
        }
        _ => None,
    };
    Ok(names.0.iter().filter_map(text).collect())
}
