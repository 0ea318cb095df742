//! Infers which component a name belongs to.

use std::path::Path;

pub const UNKNOWN: &str = "unknown";

/// Inferred components come from this list alone, which keeps the label bounded.
const KNOWN: [&str; 13] = [
    "kube-apiserver",
    "kube-scheduler",
    "kube-controller-manager",
    "cloud-controller-manager",
    "etcd",
    "kube-vip",
    "kubelet",
    "k3s",
    "rke2",
    "k0s",
    "kubelite",
    "k8s-dqlite",
    "microshift",
];

/// The component that `name` starts with, as a pod's does, or else the last that it mentions.
pub fn named_in(name: &str) -> Option<&'static str> {
    // k0s names one on every line.
    if let Some(known) = KNOWN.into_iter().find(|known| *known == name) {
        return Some(known);
    }
    let is_edge = |neighbour: Option<char>| !neighbour.is_some_and(char::is_alphanumeric);
    let position = |known: &str| {
        let mut mentions = name.rmatch_indices(known).map(|(at, _)| at);
        mentions.find(|&at| {
            is_edge(name[..at].chars().next_back())
                && is_edge(name[at + known.len()..].chars().next())
        })
    };
    let contained = KNOWN.into_iter().filter(|known| name.contains(known));
    let mentions = contained.filter_map(|known| Some((position(known)?, known)));
    // A distribution's name often stands in a node's name, after the component's.
    mentions
        .max_by_key(|&(at, known)| (!matches!(known, "k3s" | "rke2" | "k0s"), at == 0, at))
        .map(|(_, known)| known)
}

/// Judges by the file's name, then by its folder's.
pub fn of_path(path: &Path) -> &'static str {
    let mut names = path.iter().rev().take(2);
    names.find_map(|name| named_in(name.to_str()?)).unwrap_or(UNKNOWN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infers_from_file_then_folder() {
        for (path, component) in [
            ("/var/log/kube-apiserver.log", "kube-apiserver"),
            ("/pods/kube-system_etcd-cp1_1/etcd/0.log", "etcd"),
            ("kube-scheduler-etcd-1_kube-system_kube-scheduler-3f.log", "kube-scheduler"),
            ("kube-apiserver-rke2-server-1.log", "kube-apiserver"),
            ("kube-scheduler-prod-etcd-1.log", "kube-scheduler"),
            ("/var/log/k3s.log", "k3s"),
            ("/etcd/backups/fetcdump.log", UNKNOWN),
        ] {
            assert_eq!(of_path(Path::new(path)), component, "{path}");
        }
    }
}
