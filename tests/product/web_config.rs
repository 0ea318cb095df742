//! TLS and passwords, as a client meets them.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, ProtocolVersion, RootCertStore, StreamOwned};

use crate::support::{Authority, Client, Identity, Process, Secured};

const TLS: &str = Secured::TLS;
const MUTUAL: &str = Secured::MUTUAL;

type TlsClient = Client<StreamOwned<ClientConnection, TcpStream>>;

fn connect(server: &Secured, trusted: &Authority, identity: Option<&Identity>) -> TlsClient {
    let certificate = |pem: &str| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certificate(&trusted.pem())).unwrap();
    #[expect(deprecated, reason = "ring is the only provider that is built")]
    let builder = ClientConfig::builder().with_root_certificates(roots);
    let config = match identity {
        Some(identity) => {
            let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
            builder.with_client_auth_cert(vec![certificate(&identity.certificate)], key).unwrap()
        }
        None => builder.with_no_client_auth(),
    };
    let session = ClientConnection::new(config.into(), server.daemon.address.ip().into()).unwrap();
    Client::over(StreamOwned::new(session, server.daemon.connect().into_stream()))
}

fn connect_as(server: &Secured, name: &str) -> TlsClient {
    connect(server, &server.authority, Some(&server.authority.issue(name)))
}

/// The status of /metrics, or `None` if the handshake fails.
fn status(client: &mut Client<impl Read + Write>) -> Option<u16> {
    client.request("GET", "/metrics", &[]).ok().map(|response| response.status)
}

fn log_in(client: &mut Client, credentials: &str) -> u16 {
    let value = format!("Basic {}", BASE64_STANDARD.encode(credentials));
    client.get("/metrics", &[("Authorization", &value)]).status
}

#[test]
fn only_probes_pass_without_credentials() {
    let users = Secured::user("ann", "secret");
    for (config, refusal) in [(format!("{TLS}{MUTUAL}{users}"), 400), (users, 401)] {
        let server = Secured::start(&config);
        let statuses = ["/-/healthy", "/-/ready", "/metrics", "/", "/missing"]
            .map(|path| server.daemon.get(path).status);
        assert_eq!(statuses, [200, 200, refusal, refusal, refusal]);
    }
}

#[test]
fn changed_users_apply_to_an_open_connection() {
    let server = Secured::start(&Secured::user("ann", "secret"));
    let mut client = server.daemon.connect();
    let challenge = client.get("/metrics", &[]);
    assert!(challenge.header("www-authenticate").unwrap().starts_with("Basic "));
    let mut attempts = || ["ann:secret", "ann:wrong", "bob:secret"].map(|c| log_in(&mut client, c));
    assert_eq!(attempts(), [200, 401, 401]);

    server.write("web.yml", &Secured::user("bob", "secret"));
    assert_eq!(attempts(), [401, 401, 200]);

    server.write("web.yml", "");
    assert_eq!(attempts(), [401, 401, 200]);
    server.daemon.wait_for_log("turning off basic authentication takes a restart");
}

#[test]
fn a_client_certificate_is_verified_whenever_it_is_given() {
    let forged = Authority::new("first").issue("prometheus");
    let optional = MUTUAL.replace("RequireAndVerifyClientCert", "VerifyClientCertIfGiven");
    for (policy, anonymous) in [(MUTUAL, None), (&optional, Some(200))] {
        let server = Secured::start(&format!("{TLS}{policy}"));
        assert_eq!(status(&mut connect_as(&server, "prometheus")), Some(200));
        assert_eq!(status(&mut connect(&server, &server.authority, Some(&forged))), None);
        assert_eq!(status(&mut connect(&server, &server.authority, None)), anonymous);
    }
}

#[test]
fn allowed_names_of_every_kind_match_exactly() {
    let names = ["a.example", "192.0.2.7", "2001:db8::7", "ann@a.example", "spiffe://a/prometheus"];
    let server = Secured::start(&format!("{TLS}{MUTUAL}  client_allowed_sans: {names:?}"));
    for name in names {
        assert_eq!(status(&mut connect_as(&server, name)), Some(200), "{name}");
    }
    for name in ["b.a.example", "*.example", "192.0.2.70", "spiffe://a/prometheus/2"] {
        assert_eq!(status(&mut connect_as(&server, name)), Some(403), "{name}");
    }
}

#[test]
fn a_withdrawn_client_ca_ends_open_connections() {
    let server = Secured::start(&format!("{TLS}{MUTUAL}"));
    let mut client = connect_as(&server, "prometheus");
    assert_eq!(status(&mut client), Some(200));
    server.write("ca.crt", &Authority::new("second").pem());
    assert_eq!(status(&mut client), Some(403));
    assert_eq!(status(&mut client), None);
}

#[test]
fn a_renewal_applies_once_it_is_whole() {
    let mut server = Secured::start(TLS);
    let second = Authority::new("second");
    let renewed = second.issue("127.0.0.1");
    let mut established = connect(&server, &server.authority, None);
    let trusting = |authority| status(&mut connect(&server, authority, None));
    assert_eq!(status(&mut established), Some(200));

    server.write("server.crt", &renewed.certificate);
    assert_eq!([&server.authority, &second].map(trusting), [Some(200), None]);
    server.write("server.key", &renewed.key);
    assert_eq!([&server.authority, &second].map(trusting), [None, Some(200)]);
    assert_eq!(status(&mut established), Some(200));

    server.daemon.terminate();
    assert_eq!(server.daemon.stderr().matches("is not the certificate's key").count(), 1);
}

#[test]
fn versions_suites_curves_and_headers_are_as_configured() {
    let suite = "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256";
    let server = Secured::start(&format!(
        "{TLS}  max_version: TLS12\n  cipher_suites: [{suite}]\n  curve_preferences: [CurveP384]\n\
         http_server_config: {{http2: false, headers: {{X-Frame-Options: deny}}}}"
    ));
    let mut client = connect(&server, &server.authority, None);
    assert_eq!(client.get("/metrics", &[]).header("x-frame-options"), Some("deny"));
    let session = client.into_stream().conn;
    assert_eq!(session.protocol_version(), Some(ProtocolVersion::TLSv1_2));
    assert_eq!(session.negotiated_cipher_suite().unwrap().suite().as_str(), Some(suite));
    assert_eq!(session.negotiated_key_exchange_group().unwrap().name().as_str(), Some("secp384r1"));
}

#[test]
fn a_bad_file_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("web.yml"), "\nbasic_auth: {}\n").unwrap();
    let mut daemon = Process::spawn(
        Command::new(env!("CARGO_BIN_EXE_kubelog-exporter"))
            .current_dir(&folder)
            .args(["--web.listen-address=127.0.0.1:0", "--web.config.file=web.yml"])
            .args(["--path.state=state", "--path.pod-logs=pods"]),
    );
    assert!(!daemon.wait().success());
    daemon.wait_for_log("web.yml:2: unknown field `basic_auth`");
}
