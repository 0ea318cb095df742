//! Loading and reloading the web configuration.

use std::fs;

use tempfile::TempDir;

use super::*;

const TLS: &str = "tls_server_config:\n  cert_file: a.crt\n  key_file: a.key\n";
const VERIFY: &str = "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: b.crt\n";

/// A folder with two unrelated pairs, a.crt with a.key and b.crt with b.key.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for name in ["a", "b"] {
            let pair = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
            folder.write(&format!("{name}.crt"), &pair.cert.pem());
            folder.write(&format!("{name}.key"), &pair.signing_key.serialize_pem());
        }
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn load(&self, yaml: &str) -> anyhow::Result<Security> {
        self.write("web.yml", yaml);
        Security::load(Some(self.0.path().join("web.yml")))
    }
}

fn users() -> String {
    format!("basic_auth_users:\n  ann: {}\n", bcrypt::hash_with_salt("x", 4, [0; 16]).unwrap())
}

#[test]
fn every_fault_names_its_file_line_and_cause() {
    let tls = |more: &str| format!("{TLS}{more}");
    let header = |line: &str| format!("http_server_config:\n  headers:\n    {line}");
    let folder = Folder::new();
    for (yaml, line, cause) in [
        ("\nrate_limit: {burst: 1}".into(), 2, "unknown field `rate_limit`"),
        (tls("  certfile: x"), 4, "unknown field `certfile`"),
        (tls("  min_version: TLS10"), 4, "expected `TLS12` or `TLS13`"),
        (tls("  min_version: TLS13\n  max_version: TLS12"), 4, "is above max_version"),
        (tls("  curve_preferences: [CurveP521]"), 4, "unknown variant `CurveP521`"),
        (tls("  cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"), 4, "is not one of TLS_ECDHE_"),
        (tls("  cert: inline"), 4, "cannot be used with cert_file"),
        (tls("  client_ca_file: b.crt"), 4, "has no effect"),
        (tls("  client_allowed_sans: [b]"), 4, "has no effect"),
        (tls("  client_auth_type: RequireAnyClientCert"), 4, "is not one of NoClientCert"),
        (tls("  client_auth_type: VerifyClientCertIfGiven"), 4, "needs client_ca"),
        (tls(VERIFY) + "  client_allowed_sans: []", 6, "would refuse every client"),
        (tls(VERIFY).replace("b.crt", "b.key"), 5, "expected certificates in PEM"),
        (TLS.replace("a.key", "b.key"), 3, "is not the certificate's key"),
        (TLS.replace("a.key", "a.crt"), 3, "expected an unencrypted private key"),
        (TLS.replace("a.crt", "gone.crt"), 2, "gone.crt: No such file"),
        ("tls_server_config:\n  min_version: TLS13".into(), 2, "one of cert and cert_file"),
        ("http_server_config:\n  http2: true".into(), 2, "HTTP/2 is not supported"),
        (header("Server: x"), 3, "expected one of Content-Security-Policy"),
        (header("X-Frame-Options: always"), 3, "expected deny or sameorigin"),
        (header(r#"X-XSS-Protection: "1\r\nSet-Cookie: x""#), 3, "header value"),
        (users() + "  bob: hunter2", 3, "basic_auth_users.bob: not a bcrypt hash"),
        (users().replace("$04$", "$99$"), 2, "not a bcrypt hash"),
        (users().replace("ann", "a:n"), 2, "cannot contain a colon"),
        (users() + "  ann: again", 2, "duplicate entry"),
    ] {
        let error = format!("{:#}", folder.load(&yaml).err().expect(&yaml));
        for part in [&format!("web.yml:{line}: "), cause] {
            assert!(error.contains(part), "no {part:?} in {error:?}");
        }
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn empty_files_and_sections_protect_nothing() {
    let folder = Folder::new();
    for yaml in ["", "# later\n", "{}", "tls_server_config: {}\nbasic_auth_users:\n"] {
        assert!(folder.load(yaml).unwrap().policy().tls_config().is_none(), "{yaml}");
    }
}

#[test]
fn files_may_have_a_bom_and_crlf_and_pem_may_be_inline() {
    let folder = Folder::new();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    folder.write("a.crt", &as_on_windows(&folder.read("a.crt")));
    let key = folder.read("a.key").replace('\n', "\n    ");
    let yaml = format!("tls_server_config:\n  cert_file: a.crt\n  key: |\n    {key}\n{}", users());
    assert!(folder.load(&as_on_windows(&yaml)).unwrap().policy().tls_config().is_some());
}

#[test]
fn a_reload_never_drops_a_protection() {
    let folder = Folder::new();
    let (users, names) = (users(), "  client_allowed_sans: [b]\n");
    for (before, after) in [
        (TLS.to_owned(), String::new()),
        (format!("{TLS}{VERIFY}"), TLS.to_owned()),
        (format!("{TLS}{VERIFY}{names}"), format!("{TLS}{VERIFY}")),
        (format!("{TLS}{users}"), TLS.to_owned()),
    ] {
        let security = folder.load(&before).unwrap();
        let strict = security.policy();
        folder.write("web.yml", &after);
        assert!(Arc::ptr_eq(&security.policy(), &strict), "{before}");

        let security = folder.load(&after).unwrap();
        let lax = security.policy();
        folder.write("web.yml", &before);
        assert!(!Arc::ptr_eq(&security.policy(), &lax), "{before}");
    }
}
