//! What a full node costs while its control plane writes nothing.

use std::fs::File;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::Bench;
use crate::corpus::counts::Counts;
use crate::corpus::{Kind, MB, Variation, generate};
use crate::follower::Follower;
use crate::node::Node;
use crate::report::{Report, Table};

const IDLE_MEGABYTES: f64 = 6.0;

/// Lets the work of starting, such as the first save, come to an end.
const SETTLING: Duration = Duration::from_secs(6);
const WATCHED: Duration = Duration::from_secs(30);

const COMPONENTS: [&str; 5] =
    ["kube-apiserver", "kube-scheduler", "kube-controller-manager", "etcd", "kube-vip"];
/// The namespace, container and number of the other 245 pods.
const WORKLOADS: [(&str, &str, usize); 10] = [
    ("kube-system", "coredns", 2),
    ("kube-system", "kube-proxy", 1),
    ("kube-system", "cilium-agent", 2),
    ("kube-system", "csi-node", 10),
    ("monitoring", "exporter", 15),
    ("ingress", "controller", 5),
    ("default", "web", 40),
    ("shop", "api", 60),
    ("payments", "worker", 40),
    ("ci", "runner", 70),
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (node, counts) = full_node(bench)?;
    let daemon = bench.exporter(&node, &[])?;
    if report.accept("idle daemon", daemon.usage_for(&counts)).is_none() {
        return Ok(());
    }
    let mut followers = vec![("Daemon", daemon)];
    for &peer in &bench.peers {
        followers.push((peer.program(), Follower::peer(peer, &node)?));
    }
    let cpu = || -> Result<Vec<f64>> {
        followers.iter().map(|(_, follower)| follower.cpu_seconds()).collect()
    };
    sleep(SETTLING);
    let before = cpu()?;
    sleep(WATCHED);
    let used = cpu()?.into_iter().zip(before);
    let millis: Vec<_> = used.map(|(after, before)| Some((after - before) * 1e3)).collect();

    let table = Table::start(
        "Idle",
        "30 s with no writes or scrapes. The daemon finds five control-plane logs, which it has \
         read, among 250 pod folders; the peers are given those five files.",
        ["Program", "CPU, ms", "Resident MB"],
    );
    for ((name, follower), &millis) in followers.iter().zip(&millis) {
        table.figures(name, [millis, Some(follower.megabytes("VmRSS")?)]);
    }
    let resident = followers[0].1.megabytes("VmRSS")?;
    report.at_most("Idle: resident MB", Some(resident), Some(IDLE_MEGABYTES));
    report.at_most("Idle: ms of CPU, against mtail", millis[0], millis[1]);
    Ok(())
}

fn full_node(bench: &Bench) -> Result<(Node, Counts)> {
    let (mut node, mut counts) = (bench.node()?, Counts::default());
    let mut variation = Variation::default();
    for component in COMPONENTS {
        let mut log = node.add_component(component)?;
        counts += generate(Kind::Quiet, MB, &mut variation, &mut log)?;
    }
    for (namespace, container, pods) in WORKLOADS {
        for _ in 0..pods {
            File::create(node.add_pod(namespace, container)?)?;
        }
    }
    Ok((node, counts))
}
