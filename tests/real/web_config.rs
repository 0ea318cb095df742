//! Prometheus 2 and 3 against mutual TLS and basic authentication.

use crate::support::{Authority, Prometheus, Secured, wait_for, wait_for_some};

const PASSWORD: &str = "basic_auth: {username: prometheus, password: secret}";

fn start_server() -> Secured {
    let user = Secured::user("prometheus", "secret");
    let server = Secured::start(&format!("{}{}{user}", Secured::TLS, Secured::MUTUAL));
    server.authority.issue("prometheus").save(&server.path("client"));
    server
}

/// The keys of a job that trusts the file `ca` and shows the pair `client`, if any.
fn job(server: &Secured, ca: &str, client: Option<&str>, password: &str) -> String {
    let mut job =
        format!("{password}\nscheme: https\ntls_config:\n  ca_file: {:?}\n", server.path(ca));
    if let Some(stem) = client.map(|name| server.path(name)) {
        let [certificate, key] = ["crt", "key"].map(|extension| stem.with_extension(extension));
        job += &format!("  cert_file: {certificate:?}\n  key_file: {key:?}\n");
    }
    job
}

fn wait_for_scrape(prometheus: &Prometheus, job: &str) {
    let query = format!("kubelog_build_info{{job='{job}'}}");
    wait_for(&query, || prometheus.value(&query) == Some(1.0));
}

/// Waits for the job to fail, and checks that it has never succeeded.
fn refusal(prometheus: &Prometheus, job: &str) -> String {
    let query = format!("max_over_time(up{{job='{job}'}}[1h])");
    assert_eq!(wait_for_some(&query, || prometheus.value(&query)), 0.0, "{job}");
    let targets = prometheus.api("targets", &[]);
    let mut targets = targets["activeTargets"].as_array().unwrap().iter();
    targets.find(|target| target["scrapePool"] == job).unwrap()["lastError"].to_string()
}

#[test]
fn a_scrape_needs_both_the_certificate_and_the_password() {
    let server = start_server();
    Authority::new("first").issue("prometheus").save(&server.path("forged"));
    let job = |client, password| job(&server, "ca.crt", client, password);
    let wrong_password = PASSWORD.replace("secret", "guess");
    let jobs: [(_, &str); _] = [
        ("both", &job(Some("client"), PASSWORD)),
        ("plain", PASSWORD),
        ("no-password", &job(Some("client"), "")),
        ("wrong-password", &job(Some("client"), &wrong_password)),
        ("no-certificate", &job(None, PASSWORD)),
        ("forged-certificate", &job(Some("forged"), PASSWORD)),
    ];
    let target = server.daemon.address;
    for prometheus in Prometheus::PROGRAMS.map(|name| Prometheus::with_jobs(name, target, &jobs)) {
        wait_for_scrape(&prometheus, "both");
        for (job, status) in [("plain", 400), ("no-password", 401), ("wrong-password", 401)] {
            let error = refusal(&prometheus, job);
            assert!(error.contains(&format!("HTTP status {status}")), "{job}: {error}");
        }
        for job in ["no-certificate", "forged-certificate"] {
            // In TLS 1.3 the refusal races the request, so Go words it as an alert or as a reset.
            let error = refusal(&prometheus, job);
            assert!(!error.contains("HTTP status") && !error.contains("x509"), "{job}: {error}");
        }
    }
}

#[test]
fn a_renewed_certificate_is_served_without_a_restart_or_a_failed_scrape() {
    let server = start_server();
    let second = Authority::new("second");
    server.write("second.crt", &second.pem());
    let [old, new] = ["ca.crt", "second.crt"].map(|ca| job(&server, ca, Some("client"), PASSWORD));
    let jobs = [("old", old.as_str()), ("new", new.as_str())];
    let servers =
        Prometheus::PROGRAMS.map(|name| Prometheus::with_jobs(name, server.daemon.address, &jobs));
    for prometheus in &servers {
        wait_for_scrape(prometheus, "old");
        let error = refusal(prometheus, "new");
        assert!(error.contains("unknown authority"), "{error}");
    }

    second.issue("127.0.0.1").save(&server.path("server"));
    for prometheus in &servers {
        wait_for_scrape(prometheus, "new");
        prometheus.wait_for_scrapes("old", 2);
        // This job trusts only the old certificate, so its connection has lasted.
        assert_eq!(prometheus.value("min_over_time(up{job='old'}[1h])"), Some(1.0));
    }
}
