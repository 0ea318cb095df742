//! A real Prometheus server on loopback.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{Client, Process, Sample, wait_for};

pub struct Prometheus {
    pub process: Process,
    pub address: SocketAddr,
    _scratch: TempDir,
}

impl Prometheus {
    /// The names on PATH of Prometheus 2 and 3.
    pub const PROGRAMS: [&str; 2] = ["prometheus", "prometheus3"];

    /// Scrapes `target` every second as the job `kubelog`. `extra` is more keys of that job.
    pub fn scraping(program: &str, target: SocketAddr, extra: &str) -> Self {
        Self::with_jobs(program, target, &[("kubelog", extra)])
    }

    /// As [`Prometheus::scraping`], with a job for each name and its extra keys.
    pub fn with_jobs(program: &str, target: SocketAddr, jobs: &[(&str, &str)]) -> Self {
        let mut config = String::from("global: {scrape_interval: 1s}\nscrape_configs:\n");
        for (name, extra) in jobs {
            config += &format!("- job_name: {name}\n  static_configs: [targets: ['{target}']]\n");
            config.extend(extra.lines().map(|line| format!("  {line}\n")));
        }
        Self::start(program, &config, None)
    }

    /// Runs with a whole configuration file, on existing `data` if given, and waits until ready.
    pub fn start(program: &str, config: &str, data: Option<&Path>) -> Self {
        let scratch = TempDir::new().unwrap();
        let config_file = scratch.path().join("prometheus.yml");
        std::fs::write(&config_file, config).unwrap();
        let process = Process::spawn(
            Command::new(program)
                .arg("--web.listen-address=127.0.0.1:0")
                // Blocks made from recordings are older than the default retention.
                .arg("--storage.tsdb.retention.time=100y")
                .arg("--config.file")
                .arg(config_file)
                .arg("--storage.tsdb.path")
                .arg(data.unwrap_or(&scratch.path().join("data"))),
        );
        let address = process.logged_address("Listening on");
        process.wait_for_log("Server is ready to receive web requests");
        Self { process, address, _scratch: scratch }
    }

    /// The `data` of a successful call to `/api/v1/<endpoint>`.
    pub fn api(&self, endpoint: &str, parameters: &[(&str, &str)]) -> Value {
        let mut path = format!("/api/v1/{endpoint}?");
        for (name, value) in parameters {
            let encoded: String = value.bytes().map(|byte| format!("%{byte:02X}")).collect();
            path += &format!("{name}={encoded}&");
        }
        let response = Client::connect(self.address).get(&path, &[]);
        assert_eq!(response.status, 200, "{parameters:?}: {}", response.text());
        serde_json::from_slice::<Value>(&response.body).unwrap()["data"].take()
    }

    /// An instant query that gives a vector.
    pub fn query(&self, query: &str) -> Vec<Sample> {
        vector(&self.api("query", &[("query", query)]))
    }

    pub fn query_at(&self, query: &str, unix_seconds: f64) -> Vec<Sample> {
        vector(&self.api("query", &[("query", query), ("time", &unix_seconds.to_string())]))
    }

    /// Waits until `job` has succeeded `count` more times.
    pub fn wait_for_scrapes(&self, job: &str, count: u32) {
        let query = format!("sum_over_time(up{{job='{job}'}}[1h])");
        let successes = || self.value(&query).unwrap_or(0.0);
        let wanted = successes() + f64::from(count);
        wait_for(&format!("scrapes of {job}"), || successes() >= wanted);
    }

    /// The value of a query that gives at most one series.
    pub fn value(&self, query: &str) -> Option<f64> {
        let samples = self.query(query);
        assert!(samples.len() <= 1, "{query} gave {samples:?}");
        samples.first().map(|sample| sample.value)
    }
}

fn vector(data: &Value) -> Vec<Sample> {
    assert_eq!(data["resultType"], "vector");
    let sample = |series: &Value| {
        let mut sample = Sample {
            name: String::new(),
            labels: serde_json::from_value(series["metric"].clone()).unwrap(),
            value: series["value"][1].as_str().unwrap().parse().unwrap(),
        };
        sample.name = sample.labels.remove("__name__").unwrap_or_default();
        sample
    };
    data["result"].as_array().unwrap().iter().map(sample).collect()
}
